// Starts together the loads of the trips that a batched loop leaves over.
//
//   x0 = in[i]; use; if (n > 1) { x1 = in[i+1]; use; }    =>    x0 = in[i]; if (n > 1) x1 = in[i+1];
//                                                               use; if (n > 1) use;
//
// Each load still runs only if its trip does. It only overtakes stores to objects whose address has not escaped, which
// it cannot alias.

#include "extras/extras.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;
using namespace scratch;

namespace {

/// Moves the computation of V before At, if it can run there whatever follows.
bool computeBefore(Value *V, Instruction &At, const SmallPtrSetImpl<BasicBlock *> &Later, unsigned Depth = 0) {
  constexpr unsigned MostDepth = 32;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Later.contains(I->getParent()))
    return true;
  if (Depth == MostDepth || isa<PHINode>(I) || I->mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(I) ||
      !all_of(I->operands(), [&](Value *Operand) { return computeBefore(Operand, At, Later, Depth + 1); }))
    return false;
  I->dropUBImplyingAttrsAndMetadata();
  I->moveBefore(At.getIterator());
  I->updateLocationAfterHoist();
  return true;
}

bool isStream(const Instruction &I) { return isa<LoadInst>(I) && I.getMetadata(StreamMark); }

bool isTrip(const BasicBlock &Block) {
  return any_of(Block, isStream) &&
         none_of(Block, [](const Instruction &I) { return I.mayHaveSideEffects() && !I.getMetadata(StreamMark); });
}

/// The next of the trips that are left over, which Trip alone leads to.
BasicBlock *nextTrip(BasicBlock &Trip, const LoopInfo &LI) {
  auto *Test = dyn_cast<BranchInst>(Trip.getTerminator());
  if (!Test || !Test->isConditional())
    return nullptr;
  for (BasicBlock *Next : Test->successors())
    if (Next->getSinglePredecessor() == &Trip && LI.getLoopFor(Next) == LI.getLoopFor(&Trip) && isTrip(*Next))
      return Next;
  return nullptr;
}

/// Starts the loads of all these trips before the first of them ends, each only if its trip will run.
void gather(ArrayRef<BasicBlock *> Trips) {
  auto Loads = make_filter_range(reverse(*Trips.front()), isStream);
  Instruction &At = *Loads.begin()->getNextNode();
  SmallVector<BranchInst *> Tests;
  for (BasicBlock *Trip : drop_end(Trips))
    Tests.push_back(cast<BranchInst>(Trip->getTerminator()));
  SmallPtrSet<BasicBlock *, 8> Later;
  insertAll(Later, drop_begin(Trips));
  Later.insert(SplitBlock(Trips.front(), &At));
  Instruction *End = Trips.front()->getTerminator();
  Value *Runs = nullptr;
  for (auto [Test, Trip] : zip(Tests, drop_begin(Trips))) {
    if (!computeBefore(Test->getCondition(), *End, Later))
      return;
    IRBuilder<> B(End);
    Value *Goes = Test->getSuccessor(0) == Trip ? Test->getCondition() : B.CreateNot(Test->getCondition());
    Runs = Runs ? B.CreateLogicalAnd(Runs, Goes) : Goes;
    SmallVector<LoadInst *> Movable;
    for (Instruction &I : make_early_inc_range(*Trip))
      if (isStream(I) && computeBefore(I.getOperand(0), *End, Later))
        Movable.push_back(cast<LoadInst>(&I));
    BasicBlock *Skipped = End->getParent();
    Instruction *Guarded = SplitBlockAndInsertIfThen(Runs, End, /*Unreachable=*/false);
    for (LoadInst *Load : Movable) {
      PHINode *Loaded = PHINode::Create(Load->getType(), 2, "", End->getParent()->begin());
      Load->replaceAllUsesWith(Loaded);
      Load->moveBefore(Guarded->getIterator());
      Loaded->addIncoming(Load, Guarded->getParent());
      Loaded->addIncoming(Constant::getNullValue(Load->getType()), Skipped);
    }
  }
}

} // namespace

void scratch::gatherLeftovers(Function &F, const LoopInfo &LI) {
  std::vector<SmallVector<BasicBlock *>> Chains;
  for (BasicBlock &Block : F) {
    BasicBlock *Before = Block.getSinglePredecessor();
    if (!isTrip(Block) || (Before && isTrip(*Before) && nextTrip(*Before, LI) == &Block))
      continue;
    Chains.emplace_back();
    for (BasicBlock *Trip = &Block; Trip; Trip = nextTrip(*Trip, LI))
      Chains.back().push_back(Trip);
  }
  for (ArrayRef<BasicBlock *> Trips : Chains)
    if (Trips.size() > 1)
      gather(Trips);
  for (Instruction &I : instructions(F))
    I.setMetadata(StreamMark, nullptr);
}
