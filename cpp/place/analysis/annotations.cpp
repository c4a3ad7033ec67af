// Reads the annotations by which users overrule the cost model.

#include "place/analysis/parts.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

using namespace llvm;
using namespace scratch;

scratch_annotation scratch::joinAnnotations(scratch_annotation A, scratch_annotation B) {
  if (A == SCRATCH_ANNOTATION_NONE || B == SCRATCH_ANNOTATION_NONE)
    return std::max(A, B);
  return A == B ? A : SCRATCH_ANNOTATION_CONFLICTING;
}

scratch_annotation scratch::annotationIn(const Value *Text) {
  StringRef Word;
  getConstantStringInfo(Text->stripPointerCasts(), Word);
  return StringSwitch<scratch_annotation>(Word)
      .Case("scratch.registers", SCRATCH_ANNOTATION_REGISTERS)
      .Case("scratch.shared", SCRATCH_ANNOTATION_SHARED)
      .Case("scratch.leave", SCRATCH_ANNOTATION_LEAVE)
      .Default(SCRATCH_ANNOTATION_NONE);
}

DenseMap<const Function *, scratch_annotation> scratch::functionAnnotations(Module &M) {
  DenseMap<const Function *, scratch_annotation> Annotations;
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List || !List->hasInitializer())
    return Annotations;
  for (Value *Operand : List->getInitializer()->operands()) {
    auto *Entry = dyn_cast<ConstantStruct>(Operand);
    if (!Entry || Entry->getNumOperands() < 2 || !Entry->getOperand(1)->getType()->isPointerTy())
      continue;
    if (auto *F = dyn_cast<Function>(Entry->getOperand(0)->stripPointerCasts()))
      Annotations[F] = joinAnnotations(Annotations.lookup(F), annotationIn(Entry->getOperand(1)));
  }
  return Annotations;
}
