// Unrolls loops, from the outside in: an inner loop's trip count often becomes exact once the outer one is gone.

#include "place/drafts/drafts.h"
#include "place/study/analyses.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/LCSSA.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

using namespace llvm;
using namespace scratch;

namespace {

/// The loop's instructions once it and the chosen loops inside it are unrolled.
uint64_t unrolledSize(const Loop &L, const Unrollings &Chosen, const LoopInfo &LI) {
  uint64_t Size = 0;
  for (const BasicBlock *Block : L.blocks()) {
    uint64_t Copies = 1;
    for (Loop *Inner = LI.getLoopFor(Block); Inner != L.getParentLoop(); Inner = Inner->getParentLoop())
      if (Chosen.contains(Inner))
        Copies = SaturatingMultiply<uint64_t>(Copies, Chosen.lookup(Inner));
    Size = SaturatingMultiplyAdd<uint64_t>(Copies, Block->size(), Size);
  }
  return Size;
}

bool canCopy(const Loop &L) {
  return L.isSafeToClone() && all_of(L.blocks(), [](const BasicBlock *Block) { return all_of(*Block, canDuplicate); });
}

bool unrollOutermost(Function &F, scratch_placer &Placer, ArrayRef<WeakVH> Allocas, uint64_t Growth, bool IsFirst) {
  FunctionAnalysisManager &FAM = Placer.FAM;
  runPass(LoopSimplifyPass(), F, FAM);
  runPass(LCSSAPass(), F, FAM);
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  std::vector<BasicBlock *> Blocks;
  append_range(Blocks, ReversePostOrderTraversal(&F));
  SmallPtrSet<Value *, 8> Wanted(from_range, Allocas);
  Unrollings Chosen;
  for (Object &Obj : findObjects(Blocks, Placer.Target))
    if (Obj.isRewritable() && any_of(Obj.Variables, [&](const Variable &V) { return Wanted.contains(V.Alloca); })) {
      findReach(Obj, SE);
      findUnrollings(Obj, LI, SE, Chosen);
    }

  SmallVector<std::pair<Loop *, unsigned>> Outermost;
  for (auto [L, Copies] : Chosen) {
    Loop *Outer = L->getParentLoop();
    while (Outer && !Chosen.contains(Outer))
      Outer = Outer->getParentLoop();
    // Triangular nests end up much smaller than their bounds say.
    uint64_t Size = unrolledSize(*L, Chosen, LI) / (IsFirst && !L->isInnermost() ? 2 : 1);
    if (!Outer && Size <= Growth && canCopy(*L)) {
      Growth -= Size;
      Outermost.emplace_back(L, Copies);
    }
  }
  bool Changed = false;
  for (auto [L, Copies] : Outermost) {
    UnrollLoopOptions Options{};
    Options.Count = Copies;
    Options.Force = true;
    Changed |= UnrollLoop(L, Options, &LI, &SE, &FAM.getResult<DominatorTreeAnalysis>(F),
                          &FAM.getResult<AssumptionAnalysis>(F), &FAM.getResult<TargetIRAnalysis>(F), /*ORE=*/nullptr,
                          /*PreserveLCSSA=*/true) != LoopUnrollResult::Unmodified;
  }
  Placer.forget(F);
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
