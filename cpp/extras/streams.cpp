// Finds the loops of run-time length over objects, and the loads with which they step through other memory.

#include "extras/extras.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace scratch;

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
