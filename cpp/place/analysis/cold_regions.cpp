// Finds a region that may be cold, and that holds all of the objects' accesses.
//
//   if (error > limit) { exact(a); } else { out[i] = fast; }
//
// A kernel often has a short way for most of its input and a long one for rare cases. From the common dominator of the
// accesses, this climbs to the outermost block that is entered by a test of each thread's own data. Nothing in the code
// says how rare that is, so the planner is also told what the kernel does if no thread enters.

#include "place/analysis/parts.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

using namespace llvm;
using namespace scratch;

namespace {

/// Whether some loop's test is computed from the value, which then only says whether that loop has any trips.
bool limitsLoop(const Value *Tested, const LoopInfo &LI) {
  constexpr unsigned MostSteps = 32;
  SmallSetVector<const Value *, 8> Derived;
  Derived.insert(Tested);
  for (size_t Next = 0; Next < Derived.size(); ++Next)
    for (const User *U : Derived[Next]->users()) {
      auto *I = cast<Instruction>(U);
      const Loop *L = LI.getLoopFor(I->getParent());
      if (Derived.size() > MostSteps || (isa<BranchInst>(I) && L && L->isLoopExiting(I->getParent())))
        return true;
      if (I->getType()->isIntegerTy() && !isa<LoadInst>(I))
        Derived.insert(I);
    }
  return false;
}

/// Whether the block ends in a test of each thread's own data, outside all loops.
bool testsData(const BasicBlock &Block, const Profile &Facts, const LoopInfo &LI) {
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  auto *Test = Branch && Branch->isConditional() ? dyn_cast<CmpInst>(Branch->getCondition()) : nullptr;
  return Test && !LI.getLoopFor(&Block) && any_of(Test->operands(), [&](const Value *Operand) {
           return Facts.Uniformity.lookup(Operand) == SCRATCH_UNIFORMITY_SCATTERED &&
                  (isa<FCmpInst>(Test) || !limitsLoop(Operand, LI));
         });
}

} // namespace

std::vector<BasicBlock *> scratch::blocksOutsideColdRegion(BlockOrder Blocks, ArrayRef<Object> Objects,
                                                           const Profile &Facts, FunctionAnalysisManager &FAM) {
  Function &F = *Blocks.front()->getParent();
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  DT.updateDFSNumbers();
  const DomTreeNode *Common = nullptr;
  for (const Object &Obj : Objects)
    for (const Access &A : Obj.Accesses) {
      const DomTreeNode *Own = DT.getNode(A.Inst->getParent());
      for (Common = Common ? Common : Own; !DT.dominates(Common, Own);)
        Common = Common->getIDom();
    }
  const DomTreeNode *Cold = nullptr;
  for (; Common && Common->getIDom(); Common = Common->getIDom())
    if (const BasicBlock *Before = Common->getBlock()->getUniquePredecessor();
        Before && testsData(*Before, Facts, FAM.getResult<LoopAnalysis>(F)))
      Cold = Common;
  std::vector<BasicBlock *> Outside;
  if (Cold)
    copy_if(Blocks, std::back_inserter(Outside),
            [&](BasicBlock *Block) { return !DT.dominates(Cold, DT.getNode(Block)); });
  // Threads that only leave have no work that could get slower.
  auto Writes = [](BasicBlock *Block) { return any_of(*Block, IsaPred<StoreInst, AtomicRMWInst>); };
  return any_of(Outside, Writes) ? Outside : std::vector<BasicBlock *>();
}

DenseSet<const BasicBlock *> scratch::findDeadEnds(BlockOrder Blocks) {
  SmallSetVector<const BasicBlock *, 32> Returning;
  for (const BasicBlock *Block : Blocks)
    if (isa<ReturnInst>(Block->getTerminator()))
      Returning.insert(Block);
  for (size_t Next = 0; Next < Returning.size(); ++Next)
    insertAll(Returning, predecessors(Returning[Next]));
  DenseSet<const BasicBlock *> DeadEnds;
  for (const BasicBlock *Block : Blocks)
    if (!Returning.empty() && !Returning.contains(Block))
      DeadEnds.insert(Block);
  return DeadEnds;
}
