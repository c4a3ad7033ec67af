// A loop that steps through an object on every trip cannot go on once it has left the object. That often bounds a loop
// whose own test is against a run-time length.

#include "place/study/analyses.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace scratch;

namespace {

/// Each copy of such a loop keeps its exit test, which long ones do not repay.
constexpr uint64_t LongestWalk = 64;

} // namespace

TripCounts::TripCounts(Function &F, ArrayRef<Object> Objects, bool Walks, FunctionAnalysisManager &FAM)
    : LI(FAM.getResult<LoopAnalysis>(F)), SE(FAM.getResult<ScalarEvolutionAnalysis>(F)) {
  if (!Walks || LI.empty())
    return;
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  SmallPtrSet<const Loop *, 4> Updating;
  for (const Object &Obj : Objects) {
    SmallDenseMap<const Loop *, bool> Writes;
    for (const Access &A : Obj.Accesses) {
      if (!Obj.isRewritable() || !A.isDynamic() || !isa<LoadInst, StoreInst>(A.Inst))
        continue;
      auto *Walk = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(A.pointer()));
      auto *Step = Walk ? dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE)) : nullptr;
      if (!Step || Step->isZero())
        continue;
      const Loop *L = Walk->getLoop();
      if (Writes.try_emplace(L, A.Writes).first->second != A.Writes)
        Updating.insert(L);
      if (!L->contains(A.Inst) || !L->getLoopLatch() || !DT.dominates(A.Inst->getParent(), L->getLoopLatch()) ||
          hasUnrollTransformation(L) != TM_Unspecified)
        continue;
      // The header runs once more than the access can, since that last trip may end before it.
      uint64_t Trips = (A.Offsets.Last - A.Offsets.First) / Step->getAPInt().abs().getLimitedValue() + 2;
      if (unsigned Known = most(*L); Trips <= LongestWalk + 1 && (!Known || Trips < Known))
        ByObject[L] = Trips;
    }
  }
  // Where old and new words of an object are live together, the back end copies all of them before each exit.
  for (const Loop *L : Updating)
    ByObject.erase(L);
}

unsigned TripCounts::most(const Loop &L) const {
  return endsWithObject(L) ? ByObject.lookup(&L) : SE.getSmallConstantMaxTripCount(&L);
}
