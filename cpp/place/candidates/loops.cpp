#include "place/candidates/loops.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LCSSA.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace scratch;

std::vector<Object> scratch::prepareLoops(Function &F, scratch_placer &Placer) {
  runPass(LoopSimplifyPass(), F, Placer.FAM);
  runPass(LCSSAPass(), F, Placer.FAM);
  if (!canCountTrips(F, Placer.FAM))
    return {};
  std::vector<BasicBlock *> Blocks;
  append_range(Blocks, ReversePostOrderTraversal(&F));
  std::vector<Object> Objects = findObjects(Blocks, Placer.Target);
  for (Object &Obj : Objects)
    if (Obj.isRewritable())
      findOffsetRanges(Obj, &Placer.FAM.getResult<ScalarEvolutionAnalysis>(F));
  return Objects;
}

bool scratch::canCopy(const Loop &L) {
  return L.isSafeToClone() && all_of(L.blocks(), [](const BasicBlock *Block) { return all_of(*Block, canDuplicate); });
}

bool scratch::canSetTripsAside(Loop &L, ScalarEvolution &SE) {
  auto IsCall = [](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    return Call && (Call->isConvergent() || !isa<IntrinsicInst>(Call));
  };
  return L.getExitingBlock() && L.getExitingBlock() == L.getLoopLatch() && SE.hasLoopInvariantBackedgeTakenCount(&L) &&
         canCopy(L) && none_of(L.blocks(), [&](BasicBlock *Block) { return any_of(*Block, IsCall); });
}

LoopUnrollResult scratch::unroll(Loop &L, const UnrollLoopOptions &Options, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  return UnrollLoop(&L, Options, &FAM.getResult<LoopAnalysis>(F), &FAM.getResult<ScalarEvolutionAnalysis>(F),
                    &FAM.getResult<DominatorTreeAnalysis>(F), &FAM.getResult<AssumptionAnalysis>(F),
                    &FAM.getResult<TargetIRAnalysis>(F), /*ORE=*/nullptr, /*PreserveLCSSA=*/true);
}
