// Finds the offsets at which each access may start, as a range with a stride.
//
//   %a = alloca [16 x i32]
//   %j = and i32 %i, 6
//   %p = getelementptr i32, ptr %a, i32 %j    ; 0, 8, 16 or 24
//
// This is abstract interpretation over the object's pointers. A value is an interval, a congruence, and the span of the
// variables that it may point into. Phis are widened after the first round, and arithmetic that may wrap keeps only
// what holds modulo a power of two, so the result covers every offset that can occur. An access that runs is within its
// variable and aligned as it says, or the program is undefined; that narrows the range further.

#include "place/analysis/parts.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/KnownBits.h>

#include <numeric>

using namespace llvm;
using namespace scratch;

namespace {

/// A bound this far out means no bound. Offsets within it have not wrapped, even in 32 bits.
constexpr int64_t Far = int64_t(1) << 30;

int64_t floorModulo(int64_t Value, int64_t Modulus) { return ((Value % Modulus) + Modulus) % Modulus; }

struct Offsets {
  int64_t Low = 0, High = 0;
  /// The offset is Residue plus a multiple of Modulus, which is zero for a constant.
  int64_t Modulus = 0, Residue = 0;
  /// The span of the variables.
  int64_t Begin = 0, End = 0;

  auto tied() const { return std::tie(Low, High, Modulus, Residue, Begin, End); }
  bool isBounded() const { return Low > -Far && High < Far; }
  void dropBounds() { Low = -Far, High = Far; }

  /// Arithmetic that may wrap keeps only the part of a congruence that is a power of two.
  void allowWrapping() {
    dropBounds();
    Modulus = MinAlign(Modulus, Far);
  }

  void normalize() {
    Low = std::clamp(Low, -Far, Far), High = std::clamp(High, -Far, Far);
    if (Modulus)
      Residue = floorModulo(Residue, Modulus);
  }

  void join(const Offsets &Other) {
    Low = std::min(Low, Other.Low), High = std::max(High, Other.High);
    Begin = std::min(Begin, Other.Begin), End = std::max(End, Other.End);
    Modulus = std::gcd(std::gcd(Modulus, Other.Modulus), Residue - Other.Residue);
    normalize();
  }
};

std::pair<ConstantRange, KnownLowBits> valuesOf(Value *Index, const DataLayout &DL, ScalarEvolution *SE) {
  ConstantRange Plain = computeConstantRange(Index, /*ForSigned=*/true);
  if (SE) {
    const SCEV *Evolution = SE->getSCEV(Index);
    return {SE->getSignedRange(Evolution).intersectWith(Plain, ConstantRange::Signed), knownLowBits(Evolution, *SE)};
  }
  KnownBits Bits = computeKnownBits(Index, DL);
  return {ConstantRange::fromKnownBits(Bits, /*IsSigned=*/true).intersectWith(Plain, ConstantRange::Signed),
          {std::min(Bits.countMinTrailingZeros(), KnownLowBits::Longest), 0}};
}

/// What a GEP adds. Its span is unused.
Offsets stepOf(const GetElementPtrInst &Step, ScalarEvolution *SE) {
  const DataLayout &DL = Step.getDataLayout();
  unsigned Width = DL.getIndexTypeSizeInBits(Step.getType());
  SmallMapVector<Value *, APInt, 4> Terms;
  APInt Constant(Width, 0);
  Offsets Unknown{-Far, Far, 1};
  if (!Step.collectOffset(DL, Width, Terms, Constant) || Constant.getSignificantBits() > 30)
    return Unknown;
  int64_t Start = Constant.getSExtValue();
  Offsets Sum{Start, Start, 0, Start};
  bool Bounded = true;
  for (auto &[Index, WideScale] : Terms) {
    if (WideScale.getSignificantBits() > 30 || WideScale.isNegative())
      return Unknown;
    int64_t Scale = WideScale.getSExtValue();
    auto [Range, Low] = valuesOf(Index, DL, SE);
    Sum.Modulus = std::gcd(Sum.Modulus, Scale << Low.Count);
    Sum.Residue += Scale * int64_t(Low.Value);
    Bounded &= !Range.isEmptySet() && Range.getMinSignedBits() <= 30;
    if (Bounded) {
      Sum.Low += Range.getSignedMin().getSExtValue() * Scale;
      Sum.High += Range.getSignedMax().getSExtValue() * Scale;
      Bounded = Sum.isBounded();
    }
  }
  if (!Bounded)
    Step.hasNoUnsignedSignedWrap() ? Sum.dropBounds() : Sum.allowWrapping();
  // Neither wrapping as signed nor as unsigned, it cannot go backwards.
  if (Step.hasNoUnsignedSignedWrap() && Step.hasNoUnsignedWrap())
    Sum.Low = std::max(Sum.Low, std::max<int64_t>(Start, 0));
  Sum.normalize();
  return Sum;
}

class Solver {
public:
  Solver(const Object &Obj, ScalarEvolution *SE) : Obj(Obj) {
    for (Instruction *Pointer : Obj.Pointers)
      if (auto *Step = dyn_cast<GetElementPtrInst>(Pointer))
        Steps[Step] = stepOf(*Step, SE);
    for (const Variable &V : Obj.Variables) {
      int64_t Start = V.Start;
      Known[V.Alloca] = {Start, Start, 0, Start, Start, Start + int64_t(V.Bytes)};
    }
    for (unsigned Round = 0; sweep(/*Widen=*/Round > 0); ++Round)
      if (Round == MostRounds) {
        giveUp();
        break;
      }
  }

  /// Absent for a pointer that can only be null or undefined.
  std::optional<Offsets> operator[](const Value *Pointer) const {
    auto Entry = Known.find(Pointer);
    return Entry == Known.end() ? std::nullopt : std::optional(Entry->second);
  }

private:
  static constexpr unsigned MostRounds = 16;

  Offsets anywhere() const { return {-Far, Far, 1, 0, 0, int64_t(Obj.Bytes)}; }

  void giveUp() {
    for (Instruction *Pointer : Obj.Pointers)
      if (!isa<AllocaInst>(Pointer))
        Known[Pointer] = anywhere();
  }

  bool sweep(bool Widen) {
    bool Changed = false;
    for (Instruction *Pointer : Obj.Pointers) {
      std::optional<Offsets> New = evaluate(*Pointer), Old = (*this)[Pointer];
      if (!New)
        continue;
      if (Old) {
        New->join(*Old);
        if (Widen && isa<PHINode>(Pointer)) {
          New->Low = New->Low < Old->Low ? -Far : New->Low;
          New->High = New->High > Old->High ? Far : New->High;
        }
      }
      Changed |= !Old || Old->tied() != New->tied();
      Known[Pointer] = *New;
    }
    return Changed;
  }

  std::optional<Offsets> evaluate(Instruction &Pointer) const {
    if (isa<AllocaInst>(Pointer))
      return (*this)[&Pointer];
    if (keepsAddress(Pointer))
      return (*this)[Pointer.getOperand(0)];
    if (auto *Step = dyn_cast<GetElementPtrInst>(&Pointer)) {
      std::optional<Offsets> Base = (*this)[Step->getPointerOperand()];
      return Base ? std::optional(advance(*Base, *Step)) : std::nullopt;
    }
    if (!isa<PHINode, SelectInst>(Pointer))
      return anywhere();
    std::optional<Offsets> Result;
    for (Value *Choice : Pointer.operands())
      if (std::optional<Offsets> Next = (*this)[Choice]) {
        if (Result)
          Next->join(*Result);
        Result = Next;
      }
    return Result;
  }

  Offsets advance(Offsets Base, const GetElementPtrInst &Step) const {
    Offsets By = Steps.lookup(&Step);
    bool Bounded = Base.isBounded() && By.isBounded();
    Base.Low = Base.Low == -Far || By.Low == -Far ? -Far : Base.Low + By.Low;
    Base.High = Base.High == Far || By.High == Far ? Far : Base.High + By.High;
    Base.Modulus = std::gcd(Base.Modulus, By.Modulus);
    Base.Residue += By.Residue;
    if (!Step.hasNoUnsignedSignedWrap() && !(Bounded && Base.isBounded()))
      Base.allowWrapping();
    Base.normalize();
    return Base;
  }

  const Object &Obj;
  DenseMap<const Value *, Offsets> Steps, Known;
};

void narrow(Access &A, Offsets Pointer) {
  A.Limit = Pointer.End;
  if (Pointer.Modulus == 0) {
    A.Offsets = {Pointer.Residue, Pointer.Residue, 0};
    A.OutOfBounds = Pointer.Residue < Pointer.Begin || Pointer.Residue >= Pointer.End;
    return;
  }
  int64_t Low = std::max(Pointer.Low, Pointer.Begin);
  int64_t High = std::min(Pointer.High, Pointer.End - int64_t(std::max<uint64_t>(A.Bytes, 1)));
  int64_t First = Low + floorModulo(Pointer.Residue - Low, Pointer.Modulus), Stride = Pointer.Modulus;
  int64_t Alignment = std::min<uint64_t>(A.Alignment.value(), WidestPiece);
  for (int64_t Aligned = First, Tries = Alignment; Tries > 0; Aligned += Pointer.Modulus, --Tries)
    if (Aligned % Alignment == 0) {
      First = Aligned, Stride = std::lcm(Stride, Alignment);
      break;
    }
  A.OutOfBounds = First > High;
  if (!A.OutOfBounds) {
    int64_t Last = High - (High - First) % Stride;
    A.Offsets = {First, Last, First == Last ? 0 : Stride};
  }
}

} // namespace

void scratch::findOffsetRanges(Object &Obj, ScalarEvolution *SE) {
  Solver Pointers(Obj, SE);
  for (Access &A : Obj.Accesses) {
    std::optional<Offsets> Pointer = Pointers[A.pointer()];
    A.OutOfBounds |= !Pointer;
    if (!A.OutOfBounds)
      narrow(A, *Pointer);
    Obj.SharesWords |= A.Offsets.alignment() < WordBytes || A.Bytes == 0 || A.Bytes % WordBytes != 0;
  }
}
