// `scratch-batch-loops`: makes a loop of run-time length do several trips at a time.
//
//   for (i = 0; i < n; i++)    =>    for (; i + 4 <= n; i += 4) { x0..x3 = in[i..i+3]; a[i..i+3] = x0..x3; }
//     a[i] = in[i];                  the trips that are left over
//
// Its loads from global memory then wait together, which matters more once shared memory has cost occupancy, and its
// narrow stores to objects join into words. LLVM's run-time unroller does the copying, so trips keep their order.

#include "extras/extras.h"
#include "place/analysis/analysis.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace scratch;

namespace {

struct Batch {
  Loop *L;
  unsigned Trips;
  uint64_t Growth;
  /// The loads to gather in the trips that are left over. With none, those trips stay a loop.
  SmallVector<LoadInst *> Gathered;
};

uint64_t tripsFor(ArrayRef<LoadInst *> Streams, const scratch_tuning &Tuning) {
  auto [ForBytes, ForWords, ForOthers] = Tuning.batch_trips;
  if (Streams.size() != 1)
    return ForOthers;
  uint64_t Bytes = Streams[0]->getDataLayout().getTypeStoreSize(Streams[0]->getType()).getKnownMinValue();
  return Bytes == 1 ? ForBytes : Bytes <= WordBytes ? ForWords : ForOthers;
}

std::vector<Batch> findBatches(Function &F, scratch_placer &Placer, ArrayRef<Object> Objects) {
  auto &SE = Placer.FAM.getResult<ScalarEvolutionAnalysis>(F);
  SmallVector<const Object *> Rewritable;
  DenseSet<const Value *> Private;
  for (const Object &Obj : Objects)
    if (Obj.isRewritable()) {
      Rewritable.push_back(&Obj);
      insertAll(Private, Obj.Pointers);
    }
  auto WritesElsewhere = [&](Instruction &I) {
    auto *Store = dyn_cast<StoreInst>(&I);
    return I.mayHaveSideEffects() && !(Store && Store->isSimple() && Private.contains(Store->getPointerOperand()));
  };

  TripCounts Counts(F, Objects, /*Walks=*/true, Placer.Target.tuning, Placer.FAM);
  std::vector<Batch> Batches;
  SmallPtrSet<Loop *, 8> Enclosing;
  SmallVector<Loop *> Open = findOpenLoops(Rewritable, Placer.FAM.getResult<LoopAnalysis>(F), SE);
  for (Loop *L : reverse(Open)) {
    if (Enclosing.contains(L) || L->getNumBlocks() > Placer.Target.batch_size)
      continue;
    uint64_t Size = 0;
    for (BasicBlock *Block : L->blocks())
      Size += Block->size();
    if (2 * Size > Placer.Target.batch_size || !canSetTripsAside(*L, SE))
      continue;
    SmallVector<LoadInst *> Streams = findStreams(*L, Placer.FAM, Placer.Target);
    if (!getBooleanLoopAttribute(L, DeferredMark) && (Streams.empty() || getBooleanLoopAttribute(L, VectorizedMark)))
      continue;
    uint64_t Trips = std::min(tripsFor(Streams, Placer.Target.tuning), Placer.Target.batch_size / Size);
    // Most trips should fall into whole batches.
    if (unsigned Most = Counts.most(*L))
      Trips = std::min<uint64_t>(Trips, Most / 4);
    if ((Trips = bit_floor(Trips)) < 2)
      continue;
    // Nothing but an object's own pointers can read what is stored in it.
    bool Gathers = L->getNumBlocks() == 1 && none_of(*L->getHeader(), WritesElsewhere) &&
                   none_of(Streams, [&](LoadInst *Load) { return Private.contains(Load->getPointerOperand()); });
    if (!Gathers)
      Streams.clear();
    Batches.push_back({L, unsigned(Trips), (Streams.empty() ? 1 : 2) * Trips * Size, std::move(Streams)});
    for (Loop *Outer = L->getParentLoop(); Outer && Enclosing.insert(Outer).second;)
      Outer = Outer->getParentLoop();
  }
  return Batches;
}

bool batchLoops(Function &F, scratch_placer &Placer, unsigned Growth) {
  FunctionAnalysisManager &FAM = Placer.FAM;
  std::vector<Object> Objects = prepareLoops(F, Placer);
  std::vector<Batch> Batches = findBatches(F, Placer, Objects);
  bool Changed = false;
  for (Batch &Next : Batches) {
    if (Next.Growth > Growth)
      continue;
    for (Instruction &I : *Next.L->getHeader())
      if (!Next.Gathered.empty() && (isa<StoreInst>(I) || is_contained(Next.Gathered, &I)))
        I.setMetadata(StreamMark, MDNode::get(F.getContext(), {}));
    UnrollLoopOptions Options{};
    Options.Count = Next.Trips;
    Options.Runtime = true;
    Options.UnrollRemainder = !Next.Gathered.empty();
    Options.AllowExpensiveTripCount = true;
    LoopUnrollResult Result = unroll(*Next.L, Options, FAM);
    if (Result == LoopUnrollResult::PartiallyUnrolled)
      Next.L->setLoopAlreadyUnrolled();
    if (Result != LoopUnrollResult::Unmodified) {
      Growth -= Next.Growth;
      Changed = true;
    }
  }
  if (!Changed)
    return false;
  gatherLeftovers(F, FAM.getResult<LoopAnalysis>(F));
  Placer.forget(F);
  runPass(InstSimplifyPass(), F, FAM);
  joinStores(F, Placer);
  return true;
}

} // namespace

bool scratch_has_loops_to_batch(scratch_analysis *Analysis) {
  Function &F = *Analysis->Body;
  scratch_placer &Placer = Analysis->Placer;
  return !Analysis->Objects.empty() && !Placer.FAM.getResult<LoopAnalysis>(F).empty() && canCountTrips(F, Placer.FAM) &&
         !findBatches(F, Placer, Analysis->Objects).empty();
}

scratch_analysis *scratch_analysis_batched(scratch_analysis *Base, uint32_t Growth) {
  if (!scratch_has_loops_to_batch(Base))
    return nullptr;
  return analyseChanged(
      *Base, [&](Function &Copy, ValueToValueMapTy & /*Map*/) { return batchLoops(Copy, Base->Placer, Growth); });
}
