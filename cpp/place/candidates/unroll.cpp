// Unrolls the loops that make an object's offsets constant.
//
//   for (i = 0; i < 3; i++) s += a[i];    =>    s += a[0]; s += a[1]; s += a[2];
//
// It goes from the outside in, simplifying after each level, since an inner loop's trip count often becomes exact once
// the outer one is gone. LLVM's unroller does each loop and keeps its exit tests. Only where an object's end bounds the
// loop is the last back edge removed, which a defined program cannot take.

#include "place/candidates/loops.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace scratch;

namespace {

/// The loop's instructions once it and the chosen loops inside it are unrolled.
uint64_t unrolledSize(Loop &L, const Unrollings &Chosen, const TripCounts &Trips) {
  // What is computed from the counters of loops that are unrolled whole becomes constant.
  SmallPtrSet<const Value *, 16> Folded;
  auto Folds = [&](Instruction &I, Loop *Own) {
    if (!isa<PHINode>(I))
      return isa<BinaryOperator, CastInst, CmpInst, GetElementPtrInst, SelectInst>(I) &&
             all_of(I.operands(),
                    [&](Value *Operand) { return isa<Constant, AllocaInst>(Operand) || Folded.contains(Operand); });
    auto *Counter = I.getType()->isIntegerTy() ? dyn_cast<SCEVAddRecExpr>(Trips.SE.getSCEV(&I)) : nullptr;
    return Counter && Counter->getLoop() == Own && all_of(Counter->operands(), IsaPred<SCEVConstant>) &&
           Chosen.contains(Own) && Chosen.lookup(Own) == Trips.wholeCopies(*Own);
  };
  uint64_t Size = 0;
  for (BasicBlock *Block : L.blocks()) {
    uint64_t Copies = 1;
    Loop *Own = Trips.LI.getLoopFor(Block);
    for (Loop *Inner = Own; Inner != L.getParentLoop(); Inner = Inner->getParentLoop())
      if (Chosen.contains(Inner))
        Copies = SaturatingMultiply<uint64_t>(Copies, Chosen.lookup(Inner));
    for (Instruction &I : *Block)
      if (Folds(I, Own))
        Folded.insert(&I);
      else
        Size = SaturatingAdd(Size, Copies);
  }
  return Size;
}

/// Outside a loop, each of a chain of exits would be guessed to halve how often the rest runs.
void spreadExits(Loop &L, unsigned Copies) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  for (BasicBlock *Block : Exiting)
    if (auto *Branch = dyn_cast<BranchInst>(Block->getTerminator()); Branch && !hasBranchWeightMD(*Branch)) {
      auto Weight = [&](unsigned Side) { return L.contains(Branch->getSuccessor(Side)) ? Copies : 1; };
      setBranchWeights(*Branch, {Weight(0), Weight(1)}, /*IsExpected=*/false);
    }
}

/// The trips that were set aside start at a multiple of the period, which LLVM's simplifier does not see.
void foldMasks(Function &F, scratch_placer &Placer) {
  if (!canCountTrips(F, Placer.FAM))
    return;
  auto &SE = Placer.FAM.getResult<ScalarEvolutionAnalysis>(F);
  SmallVector<std::pair<Instruction *, uint64_t>> Known;
  for (Instruction &I : instructions(F))
    if (auto *Mask = I.getOpcode() == Instruction::And ? dyn_cast<ConstantInt>(I.getOperand(1)) : nullptr;
        Mask && I.getType()->isIntegerTy() && Mask->getValue().getActiveBits() <= KnownLowBits::Longest)
      if (KnownLowBits Low = knownLowBits(SE.getSCEV(I.getOperand(0)), SE);
          Mask->getValue().getActiveBits() <= Low.Count)
        Known.emplace_back(&I, Low.Value & Mask->getZExtValue());
  Placer.forget(F);
  for (auto [Masked, Value] : Known)
    Masked->replaceAllUsesWith(ConstantInt::get(Masked->getType(), Value));
}

bool unrollOutermost(Function &F, scratch_placer &Placer, ArrayRef<WeakVH> Allocas, uint64_t Growth, bool IsFirst) {
  FunctionAnalysisManager &FAM = Placer.FAM;
  std::vector<Object> Objects = prepareLoops(F, Placer);
  TripCounts Trips(F, Objects, /*Walks=*/Placer.Target.batch_size > 0, Placer.Target.tuning, FAM);
  SmallPtrSet<Value *, 8> Wanted(Allocas.begin(), Allocas.end());
  Unrollings Chosen;
  for (Object &Obj : Objects)
    if (Obj.isRewritable() && any_of(Obj.Variables, [&](const Variable &V) { return Wanted.contains(V.Alloca); }))
      findUnrollings(Obj, Trips, Chosen);

  SmallVector<std::pair<Loop *, UnrollLoopOptions>> Outermost;
  for (auto [L, Copies] : Chosen) {
    Loop *Outer = L->getParentLoop();
    while (Outer && !Chosen.contains(Outer))
      Outer = Outer->getParentLoop();
    // Triangular nests end up much smaller than their bounds say.
    uint64_t Size = unrolledSize(*L, Chosen, Trips) / (IsFirst && !L->isInnermost() ? 2 : 1);
    if (Outer || Size > Growth || !canCopy(*L))
      continue;
    UnrollLoopOptions Options{};
    Options.Count = Copies;
    Options.Force = Options.AllowExpensiveTripCount = true;
    // A loop that remains should keep a single exit. AMDGPU's GlobalISel fails on several that all threads share.
    Options.Runtime = Options.UnrollRemainder = Copies != Trips.wholeCopies(*L) && 2 * Size <= Growth &&
                                                !Trips.SE.getSmallConstantTripCount(L) &&
                                                canSetTripsAside(*L, Trips.SE);
    Growth -= Options.Runtime ? 2 * Size : Size;
    Outermost.emplace_back(L, Options);
  }
  bool Changed = false;
  for (auto [L, Options] : Outermost) {
    bool IsWhole = Trips.unrollsToObjectsEnd(*L) && Options.Count == Trips.wholeCopies(*L);
    if (IsWhole)
      spreadExits(*L, Options.Count);
    LoopUnrollResult Result = unroll(*L, Options, FAM);
    if (IsWhole && Result == LoopUnrollResult::PartiallyUnrolled)
      breakLoopBackedge(L, FAM.getResult<DominatorTreeAnalysis>(F), Trips.SE, Trips.LI, /*MSSA=*/nullptr);
    Changed |= Result != LoopUnrollResult::Unmodified;
  }
  Placer.forget(F);
  if (any_of(Outermost, [](auto &Unrolled) { return Unrolled.second.Runtime; }))
    foldMasks(F, Placer);
  return Changed;
}

} // namespace

bool scratch::unrollLoops(Function &F, scratch_placer &Placer, ArrayRef<Value *> Allocas, unsigned Growth) {
  constexpr unsigned MostDepth = 4;
  SmallVector<WeakVH> Wanted(Allocas);
  uint64_t Limit = uint64_t(F.getInstructionCount()) + Growth;
  unsigned Depth = 0;
  for (; Depth < MostDepth; ++Depth) {
    uint64_t Room = Limit - std::min<uint64_t>(Limit, F.getInstructionCount());
    if (!unrollOutermost(F, Placer, Wanted, Room, Depth == 0))
      break;
    runPass(InstSimplifyPass(), F, Placer.FAM);
    runPass(SimplifyCFGPass(), F, Placer.FAM);
  }
  if (Depth > 0)
    runPass(InstSimplifyPass(), F, Placer.FAM);
  return Depth > 0;
}
