// LLVM's block frequencies guess the same trip count for every loop. This corrects them where the count is known.

#include "place/study/analyses.h"

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

using namespace llvm;
using namespace scratch;

namespace {

/// How much more often the loop's body runs than LLVM guesses.
double correction(const Loop &L, const BlockFrequencyInfo &BFI, ScalarEvolution &SE) {
  BasicBlock *Header = L.getHeader();
  double Entries = 0;
  for (BasicBlock *From : predecessors(Header))
    if (!L.contains(From))
      Entries += (BFI.getBlockFreq(From) * BFI.getBPI()->getEdgeProbability(From, Header)).getFrequency();
  double Guess = std::max(1.0, BFI.getBlockFreq(Header).getFrequency() / std::max(1.0, Entries));
  if (unsigned Exact = SE.getSmallConstantTripCount(&L))
    return Exact / Guess;
  unsigned Most = SE.getSmallConstantMaxTripCount(&L);
  return Most ? std::min(1.0, (Most + 1) / 2.0 / Guess) : 1.0;
}

} // namespace

Frequencies scratch::estimateFrequencies(Function &F, BlockOrder Blocks, FunctionAnalysisManager &FAM) {
  auto &BFI = FAM.getResult<BlockFrequencyAnalysis>(F);
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  DenseMap<const Loop *, double> Scale{{nullptr, 1.0 / BFI.getEntryFreq().getFrequency()}};
  for (Loop *L : LI.getLoopsInPreorder()) {
    double Outer = Scale.lookup(L->getParentLoop());
    Scale[L] = Outer * correction(*L, BFI, SE);
  }
  Frequencies Result;
  for (BasicBlock *Block : Blocks)
    Result[Block] = std::min(1e30, BFI.getBlockFreq(Block).getFrequency() * Scale.lookup(LI.getLoopFor(Block)));
  return Result;
}
