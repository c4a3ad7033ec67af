// Estimates how values differ between the threads of a wave. Only costs depend on it.
//
//   %t = call i32 @tid()                    ; strided
//   %v = load i32, ptr (%in + %t)           ; scattered
//   %depth = phi [ %d, ... ], [ %d1, ... ]  ; drifting, after a branch on %v
//
// A few forward sweeps give each value the worst of its operands' kinds, and raise phis where diverged threads may
// meet. LLVM's own analysis has two answers where the cost of memory needs four, and on NVPTX takes every load through
// a generic pointer to diverge.

#include "place/analysis/parts.h"
#include "place/placer.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace scratch;

namespace {

/// Shorter masks only test a few bits, and longer ones widen a narrow number.
bool wrapsAround(const Instruction &I) {
  constexpr unsigned FewestBits = 3, MostBits = 15;
  const APInt *Operand = nullptr;
  if (match(&I, m_And(m_Value(), m_LowBitMask(Operand))))
    return Operand->countr_one() >= FewestBits && Operand->countr_one() <= MostBits;
  return match(&I, m_IRem(m_Value(), m_APInt(Operand)));
}

class Estimator {
public:
  Estimator(Function &F, FunctionAnalysisManager &FAM, const scratch_target &Target)
      : DT(FAM.getResult<DominatorTreeAnalysis>(F)), LI(FAM.getResult<LoopAnalysis>(F)), Target(Target) {
    if (!isKernel(F))
      for (Argument &Arg : F.args())
        Known[&Arg] = SCRATCH_UNIFORMITY_SCATTERED;
  }

  Uniformities run(BlockOrder Blocks) {
    // Each sweep carries what is known around one more back edge.
    constexpr unsigned MostSweeps = 5;
    for (unsigned Sweep = 0; Sweep < MostSweeps && sweep(Blocks) && !LI.empty();)
      ++Sweep;
    for (BasicBlock *Block : Blocks)
      if (LeftApart.contains(LI.getLoopFor(Block)))
        Known[Block] = SCRATCH_UNIFORMITY_DRIFTING;
    return std::move(Known);
  }

private:
  bool sweep(BlockOrder Blocks) {
    bool Changed = false;
    for (BasicBlock *Block : Blocks) {
      bool Rejoins = rejoins(*Block);
      for (Instruction &I : *Block) {
        scratch_uniformity New = evaluate(I);
        if (Rejoins && isa<PHINode>(I))
          New = std::max(New, SCRATCH_UNIFORMITY_DRIFTING);
        if (New > Known.lookup(&I)) {
          Known[&I] = New;
          Changed = true;
        }
      }
      if (splits(*Block))
        for (BasicBlock *Next : successors(Block))
          for (Loop *L = LI.getLoopFor(Block); L && !L->contains(Next); L = L->getParentLoop())
            LeftApart.insert(L);
    }
    return Changed;
  }

  bool splits(const BasicBlock &Block) const {
    const Instruction *End = Block.getTerminator();
    return End->getNumSuccessors() > 1 && Known.contains(End);
  }

  /// Whether threads that went different ways may meet here. Those in a loop's header are on the same trip.
  bool rejoins(BasicBlock &Block) const {
    if (!Block.hasNPredecessorsOrMore(2))
      return false;
    auto Splits = [&](BasicBlock *From) { return splits(*From); };
    if (LI.isLoopHeader(&Block))
      return LI.getLoopFor(&Block)->getNumBackEdges() > 1 && any_of(predecessors(&Block), Splits);
    return Splits(DT.getNode(&Block)->getIDom()->getBlock()) || any_of(predecessors(&Block), Splits);
  }

  scratch_uniformity seenFrom(const Value *V, const Instruction &User) const {
    auto *Definition = dyn_cast<Instruction>(V);
    const Loop *L = Definition && !LeftApart.empty() ? LI.getLoopFor(Definition->getParent()) : nullptr;
    bool DiffersByTrip = L && LeftApart.contains(L) && !L->contains(&User);
    return std::max(Known.lookup(V), DiffersByTrip ? SCRATCH_UNIFORMITY_DRIFTING : SCRATCH_UNIFORMITY_UNIFORM);
  }

  /// Whether the value rises by one from each thread to the next.
  bool countsThreads(const Value *V, unsigned Depth = 0) const {
    constexpr unsigned MostDepth = 4;
    if (auto *Call = dyn_cast<IntrinsicInst>(V)) {
      StringRef Name = Call->getCalledFunction()->getName();
      return startsWithAny(Name, Target.varying) && Name.ends_with(".x");
    }
    auto Counts = [&](const Value *Operand) { return countsThreads(Operand, Depth + 1); };
    return Depth < MostDepth && (isa<CastInst>(V) || match(V, m_AddLike(m_Value(), m_Value()))) &&
           any_of(cast<User>(V)->operands(), Counts);
  }

  /// Whether it multiplies the thread's number by a length, which sets neighbours far apart.
  bool picksARow(const Instruction &I) const {
    auto IsRow = [&](const Value *Thread, const Value *Length) {
      return !isa<Constant>(Length) && !Known.contains(Length) && countsThreads(Thread);
    };
    return I.getOpcode() == Instruction::Mul &&
           (IsRow(I.getOperand(0), I.getOperand(1)) || IsRow(I.getOperand(1), I.getOperand(0)));
  }

  scratch_uniformity evaluate(const Instruction &I) const {
    scratch_uniformity Most = SCRATCH_UNIFORMITY_UNIFORM;
    for (const Value *Operand : I.operands())
      if (!isa<Constant, BasicBlock>(Operand))
        Most = std::max(Most, seenFrom(Operand, I));
    if (isa<CmpInst>(I))
      return std::min(Most, SCRATCH_UNIFORMITY_DRIFTING);
    // The indices of a ring buffer never come back together, as the depths of a stack do.
    if (Most == SCRATCH_UNIFORMITY_DRIFTING && wrapsAround(I))
      return SCRATCH_UNIFORMITY_SCATTERED;
    if (Most == SCRATCH_UNIFORMITY_STRIDED && picksARow(I))
      return SCRATCH_UNIFORMITY_SCATTERED;
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      bool IsOwn = Most != SCRATCH_UNIFORMITY_UNIFORM ||
                   isa<AllocaInst>(getUnderlyingObjectAggressive(Load->getPointerOperand()));
      return IsOwn ? SCRATCH_UNIFORMITY_SCATTERED : Most;
    }
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      const Function *Callee = Call->getCalledFunction();
      if (Callee && startsWithAny(Callee->getName(), Target.varying))
        return SCRATCH_UNIFORMITY_STRIDED;
      if (!Callee || !Callee->isIntrinsic())
        return SCRATCH_UNIFORMITY_SCATTERED;
    }
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(I) ? SCRATCH_UNIFORMITY_SCATTERED : Most;
  }

  const DominatorTree &DT;
  const LoopInfo &LI;
  const scratch_target &Target;
  Uniformities Known;
  /// Loops that threads leave on different trips.
  SmallPtrSet<const Loop *, 8> LeftApart;
};

} // namespace

Uniformities scratch::estimateUniformity(Function &F, BlockOrder Blocks, FunctionAnalysisManager &FAM,
                                         const scratch_target &Target) {
  return Estimator(F, FAM, Target).run(Blocks);
}
