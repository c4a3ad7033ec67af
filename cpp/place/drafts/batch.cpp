// Makes a loop of run-time length do several trips at a time. Its loads from global memory then wait together, which
// matters more once shared memory has cost occupancy, and its narrow accesses to objects join into words.

#include "place/drafts/loops.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/InferAlignment.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Vectorize/LoadStoreVectorizer.h>

using namespace llvm;
using namespace scratch;

namespace {

/// Marks loads, and the stores that they may overtake, while loops are being copied.
constexpr const char *StreamMark = "scratch.stream";

struct Batch {
  Loop *L;
  unsigned Trips;
  uint64_t Growth;
  /// The loads to gather in the trips that are left over. With none, those trips stay a loop.
  SmallVector<LoadInst *> Gathered;
};

/// Whether threads may run the loop's trips in different copies of it.
bool canBatch(Loop &L, ScalarEvolution &SE) {
  auto IsCall = [](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    return Call && (Call->isConvergent() || !isa<IntrinsicInst>(Call));
  };
  return L.getExitingBlock() && L.getExitingBlock() == L.getLoopLatch() && SE.hasLoopInvariantBackedgeTakenCount(&L) &&
         canCopy(L) && none_of(L.blocks(), [&](BasicBlock *Block) { return any_of(*Block, IsCall); });
}

/// Enough to have some 16 bytes of narrow loads under way, or 8 words.
uint64_t tripsFor(ArrayRef<LoadInst *> Streams) {
  constexpr uint64_t Fewest = 4, ForWords = 8, ForBytes = 16;
  if (Streams.size() != 1)
    return Fewest;
  uint64_t Bytes = Streams[0]->getDataLayout().getTypeStoreSize(Streams[0]->getType()).getKnownMinValue();
  return Bytes == 1 ? ForBytes : Bytes <= WordBytes ? ForWords : Fewest;
}

std::vector<Batch> findBatches(Function &F, scratch_placer &Placer, ArrayRef<Object> Objects) {
  auto &SE = Placer.FAM.getResult<ScalarEvolutionAnalysis>(F);
  SmallVector<const Object *> Rewritable;
  DenseSet<const Value *> Private;
  for (const Object &Obj : Objects)
    if (Obj.isRewritable()) {
      Rewritable.push_back(&Obj);
      Private.insert_range(Obj.Pointers);
    }
  auto WritesElsewhere = [&](Instruction &I) {
    auto *Store = dyn_cast<StoreInst>(&I);
    return I.mayHaveSideEffects() && !(Store && Store->isSimple() && Private.contains(Store->getPointerOperand()));
  };

  TripCounts Counts(F, Objects, /*Walks=*/true, Placer.FAM);
  std::vector<Batch> Batches;
  SmallPtrSet<Loop *, 8> Enclosing;
  SmallVector<Loop *> Open = findOpenLoops(Rewritable, Placer.FAM.getResult<LoopAnalysis>(F), SE);
  for (Loop *L : reverse(Open)) {
    if (Enclosing.contains(L) || L->getNumBlocks() > Placer.Target.batch_size)
      continue;
    uint64_t Size = 0;
    for (BasicBlock *Block : L->blocks())
      Size += Block->size();
    if (2 * Size > Placer.Target.batch_size || !canBatch(*L, SE))
      continue;
    SmallVector<LoadInst *> Streams = findStreams(*L, Placer.FAM, Placer.Target);
    if (!getBooleanLoopAttribute(L, HeldMark) && (Streams.empty() || getBooleanLoopAttribute(L, VectorizedMark)))
      continue;
    uint64_t Trips = std::min(tripsFor(Streams), Placer.Target.batch_size / Size);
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
  SmallPtrSet<BasicBlock *, 8> Later(from_range, drop_begin(Trips));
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

void gatherLeftovers(Function &F, const LoopInfo &LI) {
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

} // namespace

bool scratch::hasLoopsToBatch(Function &F, scratch_placer &Placer, ArrayRef<Object> Objects) {
  return !Objects.empty() && !Placer.FAM.getResult<LoopAnalysis>(F).empty() && canCountTrips(F, Placer.FAM) && !findBatches(F, Placer, Objects).empty();
}

bool scratch::batchLoops(Function &F, scratch_placer &Placer, unsigned Growth) {
  FunctionAnalysisManager &FAM = Placer.FAM;
  std::vector<Object> Objects = prepareLoops(F, Placer);
  std::vector<Batch> Batches = findBatches(F, Placer, Objects);
  for (Object &Obj : Objects)
    for (Variable &V : Obj.Variables)
      if (Obj.isRewritable() && V.Bytes % WordBytes == 0)
        V.Alloca->setAlignment(std::max(V.Alloca->getAlign(), Align(WordBytes)));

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
  runPass(InferAlignmentPass(), F, FAM);
  runPass(LoadStoreVectorizerPass(), F, FAM);
  return true;
}
