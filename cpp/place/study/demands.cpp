// Reads the annotations by which users overrule the cost model.

#include "place/study/analyses.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

using namespace llvm;
using namespace scratch;

scratch_demand scratch::joinDemands(scratch_demand A, scratch_demand B) {
  if (A == SCRATCH_DEMAND_NONE || B == SCRATCH_DEMAND_NONE)
    return std::max(A, B);
  return A == B ? A : SCRATCH_DEMAND_CONFLICTING;
}

scratch_demand scratch::demandIn(const Value *Text) {
  StringRef Annotation;
  getConstantStringInfo(Text->stripPointerCasts(), Annotation);
  return StringSwitch<scratch_demand>(Annotation)
      .Case("scratch.registers", SCRATCH_DEMAND_REGISTERS)
      .Case("scratch.shared", SCRATCH_DEMAND_SHARED)
      .Case("scratch.leave", SCRATCH_DEMAND_LEAVE)
      .Default(SCRATCH_DEMAND_NONE);
}

DenseMap<const Function *, scratch_demand> scratch::functionDemands(Module &M) {
  DenseMap<const Function *, scratch_demand> Demands;
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List || !List->hasInitializer())
    return Demands;
  for (Value *Operand : List->getInitializer()->operands()) {
    auto *Entry = dyn_cast<ConstantStruct>(Operand);
    if (!Entry || Entry->getNumOperands() < 2 || !Entry->getOperand(1)->getType()->isPointerTy())
      continue;
    if (auto *F = dyn_cast<Function>(Entry->getOperand(0)->stripPointerCasts()))
      Demands[F] = joinDemands(Demands.lookup(F), demandIn(Entry->getOperand(1)));
  }
  return Demands;
}
