// Finds loops in which a thread may wait for another block.
//
//   wait:  %seen = load volatile i32, ptr %arrived
//          %all  = icmp uge i32 %seen, %blocks
//          br i1 %all, label %on, label %wait
//
// Such a kernel only ends if the blocks that it waits for are resident too, so nothing may lower its occupancy. A wait
// looks at one global address on every trip, and has an exit that depends on memory. Counters that hand out work and
// compare-and-swap updates also do, but end whatever other blocks do. A doubtful loop counts as a wait.

#include "place/placer.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;
using namespace scratch;

namespace {

constexpr unsigned MostSteps = 64;

/// Whether V is the same on every trip, even if it is still computed inside the loop.
bool isInvariant(const Value *V, const Cycle &Loop, unsigned Depth = 0) {
  constexpr unsigned MostDepth = 4;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Loop.contains(I->getParent()))
    return true;
  // A pointer that is loaded again on each trip, as from a kernel's parameters, is most likely the same one.
  return Depth < MostDepth && !isa<PHINode>(I) && (isa<LoadInst>(I) || !I->mayReadOrWriteMemory()) &&
         all_of(I->operands(), [&](const Value *Operand) { return isInvariant(Operand, Loop, Depth + 1); });
}

bool isGlobal(const Value *Pointer, const scratch_target &Target) {
  const Value *Base = getUnderlyingObject(Pointer);
  return !isa<AllocaInst>(Base) && Base->getType()->getPointerAddressSpace() != Target.shared_space;
}

/// Inline assembly need not declare that it reads through a pointer, and clang's `__ldcg` does not.
bool mayRead(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return I.mayReadFromMemory() || (Call && Call->isInlineAsm() && any_of(Call->args(), [](const Value *Arg) {
                                     return Arg->getType()->isPointerTy();
                                   }));
}

/// Whether the instruction gives what another block has written since the kernel began.
bool observesBlocks(const Instruction &I, const scratch_target &Target) {
  if (I.use_empty())
    return false;
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return !Load->isSimple() && isGlobal(Load->getPointerOperand(), Target);
  if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    return isGlobal(Exchange->getPointerOperand(), Target);
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    auto *Operand = dyn_cast<Constant>(Update->getValOperand());
    bool HandsOutWork = is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub}, Update->getOperation()) &&
                        !(Operand && Operand->isNullValue());
    return !HandsOutWork && isGlobal(Update->getPointerOperand(), Target);
  }
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  auto IsGlobal = [&](const Value *Arg) { return Arg->getType()->isPointerTy() && isGlobal(Arg, Target); };
  if (Call->isInlineAsm())
    return Call->mayHaveSideEffects() || any_of(Call->args(), IsGlobal);
  const Function *Callee = Call->getCalledFunction();
  return Call->mayHaveSideEffects() && Callee && Callee->isDeclaration() && any_of(Call->args(), IsGlobal);
}

/// What the loop's exits are decided by, within the loop.
SmallSetVector<const Instruction *, 16> exitSlice(const Cycle &Loop) {
  SmallVector<BasicBlock *> Exiting;
  Loop.getExitingBlocks(Exiting);
  SmallSetVector<const Instruction *, 16> Slice;
  for (BasicBlock *Block : Exiting)
    Slice.insert(Block->getTerminator());
  for (size_t Next = 0; Next < Slice.size() && Next < MostSteps + Exiting.size(); ++Next) {
    for (const Value *Operand : Slice[Next]->operands())
      if (auto *I = dyn_cast<Instruction>(Operand); I && Loop.contains(I->getParent()))
        Slice.insert(I);
    // A phi also depends on the branches that lead to it.
    if (auto *Phi = dyn_cast<PHINode>(Slice[Next]))
      for (const BasicBlock *From : Phi->blocks())
        if (Loop.contains(From))
          Slice.insert(From->getTerminator());
  }
  return Slice;
}

void examine(const Cycle &Loop, const scratch_target &Target, Summary &Into) {
  auto Repeats = [&](const Instruction *I) {
    return all_of(I->operands(), [&](const Value *Operand) { return isInvariant(Operand, Loop); });
  };
  SmallSetVector<const Instruction *, 16> Slice = exitSlice(Loop);
  bool IsCounted = none_of(Slice, [](const Instruction *I) { return mayRead(*I); });
  if (IsCounted)
    return;
  bool Stores = false;
  for (const BasicBlock *Block : Loop.blocks())
    for (const Instruction &I : *Block) {
      Stores |= isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I);
      // What one thread sees may reach the exit through shared memory.
      Into.WaitsForBlocks |= (isa<LoadInst>(I) || Slice.contains(&I)) && observesBlocks(I, Target) && Repeats(&I);
    }
  bool HasState = Stores || any_of(Slice, IsaPred<PHINode>);
  for (const Instruction *I : Slice) {
    auto *Call = dyn_cast<CallBase>(I);
    Into.LoopsOnCall |=
        Call && Call->getIntrinsicID() == Intrinsic::not_intrinsic && !Call->isInlineAsm() && Repeats(I);
    // A loop that changes nothing itself can only be ended by another thread.
    Into.WaitsForBlocks |= !HasState && isa<LoadInst>(I) && isGlobal(I->getOperand(0), Target) && Repeats(I);
  }
}

} // namespace

void scratch::noteWaits(Function &F, const scratch_target &Target, Summary &Into) {
  for (BasicBlock &Block : F)
    Into.ObservesBlocks |= any_of(Block, [&](const Instruction &I) { return observesBlocks(I, Target); });
  CycleInfo Loops;
  Loops.compute(F);
  for (SmallVector<const Cycle *> Pending(Loops.toplevel_cycles()); !Pending.empty();) {
    const Cycle *Loop = Pending.pop_back_val();
    append_range(Pending, Loop->children());
    examine(*Loop, Target, Into);
  }
}
