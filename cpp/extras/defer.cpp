// `scratch-hold-loops`: defers the unrolling of loops that we can do more with.
//
//   br i1 %more, label %loop, label %exit    =>    br i1 %more, label %loop, label %exit, !llvm.loop !{scratch.held,
//   ...}
//
// LLVM's vectoriser and unroller run before placement, and cut a loop of run-time length into several that start at
// run-time offsets. Loop metadata makes both leave it whole, and changes nothing else.

#include "extras/extras.h"
#include "place/analysis/analysis.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace scratch;

bool scratch_has_open_loops(scratch_placer *Placer, LLVMValueRef Handle) {
  Function &F = *unwrap<Function>(Handle);
  if (!Placer->summary(F).HasObjects || !canCountTrips(F, Placer->FAM))
    return false;
  auto UsesObject = [](Instruction &I) {
    const Value *Pointer = getLoadStorePointerOperand(&I);
    return Pointer && isa<AllocaInst>(getUnderlyingObjectAggressive(Pointer));
  };
  auto &LI = Placer->FAM.getResult<LoopAnalysis>(F);
  return any_of(F, [&](BasicBlock &Block) {
    Loop *L = LI.getLoopFor(&Block);
    return L && L->isInnermost() && any_of(Block, UsesObject) &&
           !Placer->FAM.getResult<ScalarEvolutionAnalysis>(F).getSmallConstantTripCount(L);
  });
}

bool scratch_defer_unrolling(scratch_analysis *Analysis, const bool *Chosen, bool ForBatches) {
  // The marks would be lost with a candidate.
  if (Analysis->Body != Analysis->Original)
    return false;
  Function &F = *Analysis->Body;
  scratch_placer &Placer = Analysis->Placer;
  TripCounts Trips(F, Analysis->Objects, /*Walks=*/true, Placer.Target.tuning, Placer.FAM);
  SmallVector<const Object *> Objects;
  Unrollings Resolving;
  for (auto [Index, Obj] : enumerate(Analysis->Objects))
    if (Chosen[Index] && Obj.isRewritable()) {
      Objects.push_back(&Obj);
      findUnrollings(Obj, Trips, Resolving);
    }
  bool Deferred = false;
  for (Loop *L : findOpenLoops(Objects, Trips.LI, Trips.SE)) {
    bool IsWanted = (Trips.unrollsToObjectsEnd(*L) && Resolving.contains(L)) ||
                    (ForBatches && !findStreams(*L, Placer.FAM, Placer.Target).empty());
    if (!IsWanted || !L->isInnermost() || !canCopy(*L) || hasVectorizeTransformation(L) != TM_Unspecified)
      continue;
    for (const char *Property : {DeferredMark, VectorizedMark})
      addStringMetadataToLoop(L, Property, 1);
    // The loops around it would look small enough to unroll in its place.
    for (; L; L = L->getParentLoop())
      addStringMetadataToLoop(L, "llvm.loop.unroll.runtime.disable", 1);
    Deferred = true;
  }
  return Deferred;
}
