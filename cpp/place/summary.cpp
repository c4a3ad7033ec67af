// What one function's own instructions do, as far as placement in it or in its callers depends on that.

#include "place/candidates/loops.h"
#include "place/object.h"
#include "place/placer.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>

using namespace llvm;
using namespace scratch;

namespace {

/// Whether V makes an address in shared memory from a number rather than from a variable.
bool numbersShared(const User &V, unsigned SharedSpace) {
  if (!V.getType()->isPointerTy() || V.getType()->getPointerAddressSpace() != SharedSpace)
    return false;
  return Operator::getOpcode(&V) == Instruction::IntToPtr ||
         (isa<GEPOperator>(V) && isa<ConstantPointerNull>(V.getOperand(0)));
}

/// Anything derived from a kernel's argument or a global is no private object, but a loaded or passed pointer may be.
bool isOutside(const Value *Base, const Function &F) {
  return isa<GlobalValue>(Base) || (isa<Argument>(Base) && isKernel(F));
}

/// Whether V may point into an object whose address has escaped.
bool mayHideObject(const Value *V, const Function &F, const scratch_target &Target) {
  if (!V->getType()->isPointerTy())
    return false;
  const Value *Base = getUnderlyingObject(V);
  return !isa<AllocaInst>(Base) && !isOutside(Base, F) &&
         is_contained({Target.generic_space, Target.alloca_space}, Base->getType()->getPointerAddressSpace());
}

void findSharedVariables(Constant &Root, unsigned SharedSpace, SmallPtrSetImpl<Constant *> &Seen, Summary &Into) {
  SmallVector<Constant *> Pending{&Root};
  while (!Pending.empty()) {
    Constant *C = Pending.pop_back_val();
    if (isa<ConstantData, Function, BlockAddress>(C) || !Seen.insert(C).second)
      continue;
    Into.NumbersShared |= numbersShared(*C, SharedSpace);
    auto *Global = dyn_cast<GlobalVariable>(C);
    if (Global && Global->getAddressSpace() == SharedSpace)
      Into.SharedVariables.insert(Global);
    for (Value *Operand : C->operands())
      Pending.push_back(cast<Constant>(Operand));
  }
}

/// Rust's `core` is linked as bitcode, so ptxas compiles its panics with the kernel and within the kernel's registers.
bool isRustPanic(const Function &Callee) {
  StringRef Name = Callee.getName();
  return Callee.doesNotReturn() && (Name.contains("4core") || Name.ends_with("rust_begin_unwind"));
}

void noteCall(CallBase &Call, const scratch_target &Target, Summary &Into) {
  Into.Convergent |= Call.isConvergent();
  if (Call.isInlineAsm())
    return noteAssembly(Call, Target, Into);
  auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  StringRef Name = Callee ? Callee->getName() : "";
  Into.WaitsForBlocks |= startsWithAny(Name, Target.grid_barriers);
  Into.LeavesCallGraph |= !Callee || (Callee->isDeclaration() && !Callee->hasFnAttribute(Attribute::NoCallback));
  if (Callee && Callee->isIntrinsic() && !startsWithAny(Name, Target.calling)) {
    Into.TestsSpaces |= startsWithAny(Name, Target.space_queries);
    return;
  }
  Into.HasCalls = true;
  Into.PassedBytes = SaturatingAdd(Into.PassedBytes, bytesPassedOn(Call));
  bool IsNew = Callee && !Callee->isDeclaration() && Into.Callees.insert(Callee);
  if (startsWithAny(Name, Target.library) || (Callee && (Callee->hasMetadata(LibraryMark) || isRustPanic(*Callee))))
    return;
  // ptxas holds a callee to its kernel's registers only if no other module can reach it.
  Into.HasOpenCallees |= IsNew && (!Callee->hasLocalLinkage() || Callee->hasAddressTaken());
  if (!Callee || Callee->isDeclaration() || Callee->isInterposable()) {
    Into.UnknownRegisters = true;
    // What never returns reports an error, and needs no shared memory for that.
    Into.UnknownShared |= !Call.doesNotAccessMemory() && !(Callee && Call.doesNotReturn());
    Into.Convergent |= !Call.doesNotAccessMemory();
  }
}

/// Whether the instruction can see what another thread does while both run.
bool mayPoll(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return isa<FenceInst>(I) || ((I.isAtomic() || I.isVolatile()) && !I.use_empty());
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || !Callee->isIntrinsic())
    return true;
  return I.isVolatile() || (Callee->isTargetIntrinsic() && !Call->onlyReadsMemory());
}

bool packsOddLanes(const Instruction &I) {
  auto IsOdd = [](const Value *V) {
    return V->getType()->isVectorTy() && V->getType()->isIntOrIntVectorTy() &&
           !isPowerOf2_32(V->getType()->getScalarSizeInBits());
  };
  return isa<BitCastInst, LoadInst, StoreInst>(I) && (IsOdd(&I) || IsOdd(I.getOperand(0)));
}

} // namespace

Summary scratch::summarize(Function &F, const scratch_target &Target) {
  Summary Result;
  SmallPtrSet<Constant *, 16> Seen;
  for (Instruction &I : instructions(F)) {
    ++Result.Size;
    for (Value *Operand : I.operands())
      if (auto *C = dyn_cast<Constant>(Operand))
        findSharedVariables(*C, Target.shared_space, Seen, Result);
    if (auto *Alloca = dyn_cast<AllocaInst>(&I)) {
      Result.HasObjects = true;
      Result.HasDynamicAllocas |= !Alloca->isStaticAlloca();
      if (auto Size = Alloca->getAllocationSize(F.getDataLayout()))
        Result.ObjectBytes = SaturatingAdd(Result.ObjectBytes, Size->getKnownMinValue());
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      noteCall(*Call, Target, Result);
    } else if (auto *Cast = dyn_cast<AddrSpaceCastInst>(&I)) {
      unsigned To = Cast->getDestAddressSpace();
      Result.TestsSpaces |= To != Target.generic_space && To != Target.shared_space &&
                            !isOutside(getUnderlyingObject(Cast), F) &&
                            (To == Target.alloca_space || Target.alloca_space == Target.generic_space);
    } else if (usesScratchForLane(I, Target)) {
      Result.HasObjects = Result.VectorsUseStack = true;
    }
    Result.CannotDuplicate |= I.getParent()->hasAddressTaken() || !canDuplicate(I);
    if (MDNode *Properties = I.isTerminator() ? I.getMetadata(LLVMContext::MD_loop) : nullptr)
      Result.HasDeferredLoops |= findOptionMDForLoopID(Properties, DeferredMark) != nullptr;
    Result.VectorsUseStack |= packsOddLanes(I);
    Result.MayPoll |= mayPoll(I);
    Result.NumbersShared |= numbersShared(I, Target.shared_space);
    Result.UntracedVolatile |=
        I.isVolatile() && any_of(I.operands(), [&](Value *Operand) { return mayHideObject(Operand, F, Target); });
  }
  if (Result.MayPoll)
    noteWaits(F, Target, Result);
  Result.HasObjects |= any_of(F.args(), isCopiedToScratch);
  return Result;
}
