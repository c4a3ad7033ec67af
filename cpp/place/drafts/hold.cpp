// LLVM's vectoriser and unroller run before placement, and cut a loop of run-time length into several that start at
// run-time offsets. A loop that the drafts can do more with is marked so that both leave it whole.

#include "place/drafts/loops.h"
#include "place/study/study.h"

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

bool scratch_study_hold_loops(scratch_study *Study, const bool *Chosen) {
  // The marks would be lost with a draft.
  if (Study->Body != Study->Original)
    return false;
  Function &F = *Study->Body;
  scratch_placer &Placer = Study->Placer;
  TripCounts Trips(F, Study->Objects, /*Walks=*/true, Placer.FAM);
  SmallVector<const Object *> Objects;
  Unrollings Resolving;
  for (auto [Index, Obj] : enumerate(Study->Objects))
    if (Chosen[Index] && Obj.isRewritable()) {
      Objects.push_back(&Obj);
      findUnrollings(Obj, Trips, Resolving);
    }
  bool Held = false;
  for (Loop *L : findOpenLoops(Objects, Trips.LI, Trips.SE)) {
    bool IsWanted =
        (Trips.unrollsToObjectsEnd(*L) && Resolving.contains(L)) || !findStreams(*L, Placer.FAM, Placer.Target).empty();
    if (!IsWanted || !L->isInnermost() || !canCopy(*L) || hasVectorizeTransformation(L) != TM_Unspecified)
      continue;
    for (const char *Property : {HeldMark, VectorizedMark})
      addStringMetadataToLoop(L, Property, 1);
    // The loops around it would look small enough to unroll in its place.
    for (; L; L = L->getParentLoop())
      addStringMetadataToLoop(L, "llvm.loop.unroll.runtime.disable", 1);
    Held = true;
  }
  return Held;
}
