// Estimates how often each block runs.
//
// LLVM's block frequencies guess the same trip count for every loop, and take most branches to be even. Here a test of
// a mask or remainder gets its arithmetic chance, as `(x & 7) == 0` gets one in eight. Each loop is then scaled by what
// is known of it: its exact count, the size of the object that it walks, or whether it counts or searches.

#include "place/analysis/parts.h"

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/IR/ProfDataUtils.h>

#include <cmath>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace scratch;

namespace {

/// The chance that a test of some bits or a remainder holds, if all their values are equally likely.
std::optional<double> chanceOf(Value *Condition, double Rarest) {
  CmpPredicate Predicate;
  Value *Tested = nullptr;
  const APInt *Bound = nullptr, *Operand = nullptr;
  if (!match(Condition, m_ICmp(Predicate, m_Value(Tested), m_APInt(Bound))))
    return std::nullopt;
  double Values = 0, Below = 0;
  if (match(Tested, m_And(m_Value(), m_APInt(Operand)))) {
    Values = std::exp2(Operand->popcount());
    Below = Bound->roundToDouble() / std::exp2(Operand->countr_zero());
  } else if (match(Tested, m_URem(m_Value(), m_APInt(Operand)))) {
    Values = Operand->roundToDouble();
    Below = Bound->roundToDouble();
  }
  bool IsOrdered = Predicate == ICmpInst::ICMP_ULT || Predicate == ICmpInst::ICMP_UGT;
  if (Values < 2 || !(IsOrdered || ICmpInst::isEquality(Predicate)))
    return std::nullopt;
  double Chance = std::clamp((IsOrdered ? Below : 1) / Values, Rarest, 1 - Rarest);
  return Predicate == ICmpInst::ICMP_EQ || Predicate == ICmpInst::ICMP_ULT ? Chance : 1 - Chance;
}

void sharpenBranches(BlockOrder Blocks, const LoopInfo &LI, double Rarest, BranchProbabilityInfo &Chances) {
  for (BasicBlock *Block : Blocks) {
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    const Loop *L = LI.getLoopFor(Block);
    if (!Branch || !Branch->isConditional() || hasBranchWeightMD(*Branch) || (L && L->isLoopExiting(Block)))
      continue;
    if (std::optional<double> Chance = chanceOf(Branch->getCondition(), Rarest)) {
      auto Taken = BranchProbability::getRaw(*Chance * BranchProbability::getDenominator());
      Chances.setEdgeProbability(Block, SmallVector<BranchProbability, 2>{Taken, Taken.getCompl()});
    }
  }
}

/// The most trips of each loop that walks through an object.
DenseMap<const Loop *, uint64_t> findWalks(ArrayRef<Object> Objects, const LoopInfo &LI, ScalarEvolution &SE) {
  DenseMap<const Loop *, uint64_t> Most;
  for (const Object &Obj : Objects)
    for (const Access &A : Obj.Accesses) {
      if (!Obj.hasLayout() || !A.isDynamic() || !LI.getLoopFor(A.Inst->getParent()))
        continue;
      auto *Walk = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(A.pointer()));
      for (; Walk; Walk = dyn_cast<SCEVAddRecExpr>(Walk->getStart()))
        if (auto *Step = dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE)); Step && !Step->isZero()) {
          uint64_t Trips = (A.end() - A.Offsets.First) / Step->getAPInt().abs().getLimitedValue() + 1;
          uint64_t &Known = Most.try_emplace(Walk->getLoop(), Trips).first->second;
          Known = std::min(Known, Trips);
        }
    }
  return Most;
}

/// How much more often the loop's body runs than LLVM guesses. Walked is zero if it walks no object.
double correction(const Loop &L, uint64_t Walked, const BlockFrequencyInfo &BFI, ScalarEvolution &SE,
                  const scratch_tuning &Tuning) {
  BasicBlock *Header = L.getHeader();
  double Entries = 0;
  for (BasicBlock *From : predecessors(Header))
    if (!L.contains(From))
      Entries += (BFI.getBlockFreq(From) * BFI.getBPI()->getEdgeProbability(From, Header)).getFrequency();
  double Guess = std::max(1.0, BFI.getBlockFreq(Header).getFrequency() / std::max(1.0, Entries));
  if (unsigned Exact = SE.getSmallConstantTripCount(&L))
    return std::min<uint64_t>(Exact, Walked ? Walked : Exact) / Guess;
  uint64_t Most = SE.getSmallConstantMaxTripCount(&L);
  if (Walked && (!Most || Walked < Most))
    Most = Walked;
  bool IsCounted = !isa<SCEVCouldNotCompute>(SE.getSymbolicMaxBackedgeTakenCount(&L));
  bool IsSearch = L.getParentLoop() && L.isInnermost();
  double Usual = IsCounted ? Tuning.input_loop_factor : IsSearch ? std::min(1.0, Tuning.search_trips / Guess) : 1;
  return Most ? std::min(Usual, (Most + 1) / 2.0 / Guess) : Usual;
}

} // namespace

Frequencies scratch::estimateFrequencies(Function &F, BlockOrder Blocks, ArrayRef<Object> Objects, ScalarEvolution *SE,
                                         const scratch_tuning &Tuning, FunctionAnalysisManager &FAM) {
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  BranchProbabilityInfo Chances(F, LI, /*TLI=*/nullptr, &FAM.getResult<DominatorTreeAnalysis>(F));
  sharpenBranches(Blocks, LI, Tuning.rarest_branch, Chances);
  BlockFrequencyInfo BFI(F, Chances, LI);
  DenseMap<const Loop *, uint64_t> Walks;
  if (SE)
    Walks = findWalks(Objects, LI, *SE);
  DenseMap<const Loop *, double> Scale{{nullptr, 1.0 / BFI.getEntryFreq().getFrequency()}};
  for (Loop *L : LI.getLoopsInPreorder()) {
    double Outer = Scale.lookup(L->getParentLoop());
    double Own = SE ? correction(*L, Walks.lookup(L), BFI, *SE, Tuning) : 1;
    Scale[L] = std::min(1e30, Outer * Own);
  }
  Frequencies Result;
  for (BasicBlock *Block : Blocks)
    Result[Block] = std::min(1e30, BFI.getBlockFreq(Block).getFrequency() * Scale.lookup(LI.getLoopFor(Block)));
  return Result;
}
