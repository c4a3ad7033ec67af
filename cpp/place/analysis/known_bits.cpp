// Finds the lowest bits of a number.
//
//   %i = phi i32 [ 1, %entry ], [ %next, %loop ]    ; ends in 01
//   %next = add i32 %i, 4
//
// ScalarEvolution only knows trailing zeros. This keeps the ones too, by a short recursion over sums, casts,
// recurrences and two-way phis, where it keeps the bits on which both sides agree. Low bits of a sum depend only on the
// low bits of its terms, so wrapping cannot spoil them.

#include "place/analysis/parts.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>

using namespace llvm;
using namespace scratch;

KnownLowBits scratch::knownLowBits(const SCEV *Number, ScalarEvolution &SE, unsigned Depth) {
  constexpr unsigned MostBits = KnownLowBits::Longest, MostDepth = 6, MostParts = 2;
  auto Of = [&](const SCEV *Part) { return knownLowBits(Part, SE, Depth + 1); };
  KnownLowBits Zeros{std::min(SE.getMinTrailingZeros(Number), MostBits), 0}, Found = Zeros;
  if (Depth == MostDepth || SE.getTypeSizeInBits(Number->getType()) < MostBits)
    return Zeros;
  auto *Unknown = dyn_cast<SCEVUnknown>(Number);
  if (auto *Constant = dyn_cast<SCEVConstant>(Number)) {
    Found = {MostBits, Constant->getAPInt().extractBitsAsZExtValue(MostBits, 0)};
  } else if (auto *Cast = dyn_cast<SCEVIntegralCastExpr>(Number)) {
    if (SE.getTypeSizeInBits(Cast->getOperand()->getType()) >= MostBits)
      Found = Of(Cast->getOperand());
  } else if (isa<SCEVAddExpr>(Number) && Number->operands().size() == MostParts) {
    KnownLowBits Left = Of(Number->operands()[0]), Right = Of(Number->operands()[1]);
    Found = {std::min(Left.Count, Right.Count), Left.Value + Right.Value};
  } else if (auto *Sequence = dyn_cast<SCEVAddRecExpr>(Number)) {
    Found = Of(Sequence->getStart());
    Found.Count = std::min(Found.Count, SE.getMinTrailingZeros(Sequence->getStepRecurrence(SE)));
  } else if (auto *Phi = Unknown ? dyn_cast<PHINode>(Unknown->getValue()) : nullptr;
             Phi && is_contained({1U, MostParts}, Phi->getNumIncomingValues())) {
    Found = Of(SE.getSCEV(Phi->getIncomingValue(0)));
    for (Value *Next : drop_begin(Phi->incoming_values())) {
      KnownLowBits Other = Of(SE.getSCEV(Next));
      Found.Count = std::min({Found.Count, Other.Count, unsigned(countr_zero(Found.Value ^ Other.Value))});
    }
  }
  return Found.Count > Zeros.Count ? KnownLowBits{Found.Count, Found.Value & maskTrailingOnes<uint64_t>(Found.Count)}
                                   : Zeros;
}
