#include "place/drafts/loops.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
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
      findReach(Obj, &Placer.FAM.getResult<ScalarEvolutionAnalysis>(F));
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

SmallVector<Loop *> scratch::findOpenLoops(ArrayRef<const Object *> Objects, LoopInfo &LI, ScalarEvolution &SE) {
  SmallPtrSet<Loop *, 8> Using;
  for (const Object *Obj : Objects)
    for (const Access &A : Obj->Accesses)
      for (Loop *L = LI.getLoopFor(A.Inst->getParent()); L && A.isDynamic() && Using.insert(L).second;)
        L = L->getParentLoop();
  SmallVector<Loop *> Open;
  for (Loop *L : LI.getLoopsInPreorder())
    if (Using.contains(L) && hasUnrollTransformation(L) == TM_Unspecified && !SE.getSmallConstantTripCount(L))
      Open.push_back(L);
  return Open;
}

SmallVector<LoadInst *> scratch::findStreams(Loop &L, FunctionAnalysisManager &FAM, const scratch_target &Target) {
  Function &F = *L.getHeader()->getParent();
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  auto IsData = [&](const SCEV *Part) { return isa<SCEVUnknown>(Part) && !SE.isLoopInvariant(Part, &L); };
  SmallVector<LoadInst *> Streams;
  if (!L.getLoopLatch())
    return Streams;
  for (auto *Node = FAM.getResult<DominatorTreeAnalysis>(F).getNode(L.getLoopLatch());
       Node && L.contains(Node->getBlock()); Node = Node->getIDom()) {
    if (FAM.getResult<LoopAnalysis>(F).getLoopFor(Node->getBlock()) != &L)
      continue;
    for (Instruction &I : *Node->getBlock()) {
      auto *Load = dyn_cast<LoadInst>(&I);
      if (!Load || !Load->isSimple())
        continue;
      const Value *Base = getUnderlyingObjectAggressive(Load->getPointerOperand());
      const SCEV *Address = SE.getSCEV(Load->getPointerOperand());
      if (!isa<AllocaInst>(Base) && Base->getType()->getPointerAddressSpace() != Target.shared_space &&
          !SE.isLoopInvariant(Address, &L) && !SCEVExprContains(Address, IsData))
        Streams.push_back(Load);
    }
  }
  return Streams;
}
