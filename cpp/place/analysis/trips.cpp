// Bounds a loop's trips by the object that it steps through.
//
//   for (i = 0; i < n; i++) a[i] = ...;    ; with int a[8], the header runs at most 9 times
//
// A loop that accesses an object on every trip, at an offset that moves by a constant, cannot go on once it has left
// the object: the program would be undefined. That often bounds a loop whose own test is against a run-time length.

#include "place/analysis/parts.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace scratch;

bool scratch::canCountTrips(Function &F, FunctionAnalysisManager &FAM) {
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  if (LI.empty())
    return true;
  // For each loop it reads every assumption, and every test on the way back to where paths last joined.
  constexpr uint64_t Free = 1024;
  uint64_t Assumptions = FAM.getResult<AssumptionAnalysis>(F).assumptions().size(), Work = 0;
  DenseMap<const BasicBlock *, uint64_t> Tests;
  for (BasicBlock *Block : ReversePostOrderTraversal(&F)) {
    const BasicBlock *Before = Block->getSinglePredecessor();
    if (const Loop *L = LI.getLoopFor(Block); L && !Before)
      Before = L->getLoopPredecessor();
    uint64_t Passed = Before ? Tests.lookup(Before) + (Before->getTerminator()->getNumSuccessors() > 1) : 0;
    Tests[Block] = Passed;
    if (LI.isLoopHeader(Block))
      Work += Passed + Assumptions;
  }
  return Work <= Free + F.getInstructionCount();
}

TripCounts::TripCounts(Function &F, ArrayRef<Object> Objects, bool Walks, const scratch_tuning &Tuning,
                       FunctionAnalysisManager &FAM)
    : LI(FAM.getResult<LoopAnalysis>(F)), SE(FAM.getResult<ScalarEvolutionAnalysis>(F)), Tuning(Tuning) {
  if (Walks && !LI.empty())
    for (const Object &Obj : Objects)
      if (Obj.isRewritable())
        addWalks(Obj, FAM.getResult<DominatorTreeAnalysis>(F));
}

void TripCounts::addWalks(const Object &Obj, const DominatorTree &DT) {
  SmallDenseMap<const Loop *, bool> Writes;
  for (const Access &A : Obj.Accesses) {
    if (!A.isDynamic() || !isa<LoadInst, StoreInst>(A.Inst))
      continue;
    auto *Walk = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(A.pointer()));
    auto *Step = Walk ? dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE)) : nullptr;
    if (!Step || Step->isZero())
      continue;
    const Loop *L = Walk->getLoop();
    if (Writes.try_emplace(L, A.Writes).first->second != A.Writes)
      Updating.insert(L);
    if (!L->contains(A.Inst) || !L->getLoopLatch() || !DT.dominates(A.Inst->getParent(), L->getLoopLatch()))
      continue;
    // The header runs once more than the access can, since that last trip may end before it.
    unsigned Trips = (A.Offsets.Last - A.Offsets.First) / Step->getAPInt().abs().getLimitedValue() + 2;
    if (unsigned Known = most(*L); !Known || Trips < Known)
      ByObject[L] = Trips;
  }
}

unsigned TripCounts::most(const Loop &L) const {
  return ByObject.contains(&L) ? ByObject.lookup(&L) : SE.getSmallConstantMaxTripCount(&L);
}

bool TripCounts::unrollsToObjectsEnd(const Loop &L) const {
  // Each copy keeps its exit test, which long loops do not repay. And where old and new words of an object are live
  // together, the back end copies all of them before each exit.
  return ByObject.contains(&L) && most(L) <= Tuning.longest_walk && !Updating.contains(&L) &&
         hasUnrollTransformation(&L) == TM_Unspecified;
}

unsigned TripCounts::wholeCopies(const Loop &L) const {
  return unrollsToObjectsEnd(L) ? most(L) : SE.getSmallConstantMaxTripCount(&L);
}
