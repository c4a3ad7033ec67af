// Gives an alloca whose run-time size has a small visible bound the size of that bound.
//
//   %n = and i32 %x, 7
//   %a = alloca i32, i32 %n    =>    %a = alloca [7 x i32]
//
// A defined program never touches the bytes that it did not ask for. Recursion would multiply them, so a function that
// may be recursive keeps its sizes.

#include "compat.h"
#include "support.h"

#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace scratch::repair {
namespace {

constexpr uint64_t SmallBytes = 1024;

bool mayRecurse(Function &F) {
  return !isKernel(F) && !F.doesNotRecurse() &&
         any_of(instructions(F), [](Instruction &I) { return isa<CallBase>(I) && !isa<IntrinsicInst>(I); });
}

} // namespace

bool fixBoundedSizes(Function &F, ArrayRef<AllocaInst *> Objects, FunctionAnalysisManager &FAM) {
  if (Objects.empty() || mayRecurse(F))
    return false;
  const DataLayout &DL = F.getDataLayout();
  FAM.clear(F, F.getName());
  auto &Values = FAM.getResult<LazyValueAnalysis>(F);
  bool Changed = false;
  for (AllocaInst *Object : Objects) {
    TypeSize Each = DL.getTypeAllocSize(Object->getAllocatedType());
    Value *Count = Object->getArraySize();
    ConstantRange Counts = Values.getConstantRangeAtUse(Object->getOperandUse(0), /*UndefAllowed=*/false);
    uint64_t Most = std::min(Counts.getUnsignedMax().getLimitedValue(),
                             computeKnownBits(Count, DL).getMaxValue().getLimitedValue());
    if (Each.isScalable() || Each.isZero() || Most > SmallBytes / Each.getFixedValue())
      continue;
    Object->setAllocatedType(ArrayType::get(Object->getAllocatedType(), std::max<uint64_t>(Most, 1)));
    Object->setOperand(0, ConstantInt::get(Type::getInt32Ty(F.getContext()), 1));
    Changed = true;
  }
  FAM.clear(F, F.getName());
  return Changed;
}

void dropNeedlessStackSaves(Function &F) {
  if (!all_of(instructionsOf<AllocaInst>(F), [](AllocaInst *Object) { return Object->isStaticAlloca(); }))
    return;
  SmallVector<WeakTrackingVH> Saved;
  for (IntrinsicInst *Call : instructionsOf<IntrinsicInst>(F))
    if (Call->getIntrinsicID() == Intrinsic::stacksave) {
      Saved.emplace_back(Call);
    } else if (Call->getIntrinsicID() == Intrinsic::stackrestore) {
      Saved.emplace_back(Call->getArgOperand(0));
      Call->eraseFromParent();
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Saved);
}

} // namespace scratch::repair
