#include "formulas.h"

#include "types.h"

using namespace llvm;

namespace scratch::repair {
namespace {

unsigned widthOf(Value *Integer) { return Integer->getType()->getIntegerBitWidth(); }

SmallVector<Value *> wordsOf(IRBuilderBase &B, Value *Integer) {
  SmallVector<Value *> Words;
  for (unsigned Low = 0; Low < widthOf(Integer); Low += WordBits)
    Words.push_back(B.CreateTrunc(B.CreateLShr(Integer, Low), B.getInt64Ty()));
  return Words;
}

Value *countOnes(IRBuilderBase &B, Value *Integer) {
  Value *Count = B.getInt64(0);
  for (Value *Word : wordsOf(B, Integer))
    Count = B.CreateAdd(B.CreateUnaryIntrinsic(Intrinsic::ctpop, Word), Count);
  return Count;
}

/// The word nearest to the counted end is tried last, so it wins.
Value *countZeros(IRBuilderBase &B, Value *Integer, Intrinsic::ID Kind) {
  SmallVector<Value *> Words = wordsOf(B, Integer);
  int64_t Unused = Kind == Intrinsic::ctlz ? Words.size() * WordBits - widthOf(Integer) : 0;
  if (Kind == Intrinsic::cttz)
    std::reverse(Words.begin(), Words.end());
  Value *Count = B.getInt64(widthOf(Integer));
  for (auto [Index, Word] : enumerate(Words)) {
    Value *Before = B.getInt64((Words.size() - 1 - Index) * WordBits - Unused);
    Value *Here = B.CreateAdd(B.CreateBinaryIntrinsic(Kind, Word, B.getFalse()), Before);
    Count = B.CreateSelect(B.CreateIsNull(Word), Count, Here);
  }
  return Count;
}

Value *mirror(IRBuilderBase &B, Value *Integer, Intrinsic::ID Kind) {
  SmallVector<Value *> Words = wordsOf(B, Integer);
  Type *Padded = B.getIntNTy(Words.size() * WordBits);
  Value *Result = ConstantInt::get(Padded, 0);
  for (Value *Word : Words)
    Result = B.CreateOr(B.CreateShl(Result, WordBits), B.CreateZExt(B.CreateUnaryIntrinsic(Kind, Word), Padded));
  return B.CreateTrunc(B.CreateLShr(Result, widthOf(Result) - widthOf(Integer)), Integer->getType());
}

Value *funnelShift(IRBuilderBase &B, Value *High, Value *Low, Value *Amount, bool Left) {
  unsigned Bits = widthOf(High);
  Amount = isPowerOf2_32(Bits) ? B.CreateAnd(Amount, Bits - 1)
                               : B.CreateURem(Amount, ConstantInt::get(High->getType(), Bits));
  // The other side moves in two steps, since one shift by the whole width would be poison.
  Value *Rest = B.CreateSub(ConstantInt::get(High->getType(), Bits - 1), Amount);
  Value *Upper = Left ? B.CreateShl(High, Amount) : B.CreateShl(B.CreateShl(High, 1), Rest);
  Value *Lower = Left ? B.CreateLShr(B.CreateLShr(Low, 1), Rest) : B.CreateLShr(Low, Amount);
  return B.CreateOr(Upper, Lower);
}

/// The bound that a result beyond the type's range is clamped to.
Value *bound(IRBuilderBase &B, unsigned Bits, bool Signed, Value *Below) {
  return B.CreateSelect(Below, B.getInt(Signed ? APInt::getSignedMinValue(Bits) : APInt::getMinValue(Bits)),
                        B.getInt(Signed ? APInt::getSignedMaxValue(Bits) : APInt::getMaxValue(Bits)));
}

/// Arithmetic that saturates or reports overflow, from the exact result in a type wide enough for it.
Value *checkedArithmetic(IRBuilderBase &B, BinaryOpIntrinsic &Call) {
  unsigned Bits = widthOf(Call.getLHS());
  Type *Roomy = B.getIntNTy(Call.getBinaryOp() == Instruction::Mul ? 2 * Bits : Bits + 2);
  auto Extend = [&](Value *Narrow) { return B.CreateIntCast(Narrow, Roomy, Call.isSigned()); };
  Value *Left = Extend(Call.getLHS()), *Right = Extend(Call.getRHS());
  Value *Exact = B.CreateBinOp(Call.getBinaryOp(), Left, Right);
  Value *Wrapped = B.CreateTrunc(Exact, Call.getLHS()->getType());
  Value *Overflows = B.CreateICmpNE(Extend(Wrapped), Exact);
  if (isa<WithOverflowInst>(Call))
    return fromMembers(B, Call.getType(), [&](unsigned Index) { return Index == 0 ? Wrapped : Overflows; });
  return B.CreateSelect(Overflows, bound(B, Bits, Call.isSigned(), B.CreateIsNeg(Exact)), Wrapped);
}

Value *negatedIf(IRBuilderBase &B, Value *Condition, Value *Integer) {
  return B.CreateSelect(Condition, B.CreateNeg(Integer), Integer);
}

/// The fields of an IEEE binary format.
struct FloatFormat {
  explicit FloatFormat(Type *Float)
      : Bits(Float->getScalarSizeInBits()), FractionBits(APFloat::semanticsPrecision(Float->getFltSemantics()) - 1),
        Bias(APFloat::semanticsMaxExponent(Float->getFltSemantics())) {}
  uint64_t infiniteExponent() const { return 2 * Bias + 1; }

  unsigned Bits, FractionBits;
  uint64_t Bias;
};

} // namespace

bool hasFormula(const IntrinsicInst &Call) {
  if (isa<WithOverflowInst>(Call))
    return !Call.getArgOperand(0)->getType()->isVectorTy();
  return isa<SaturatingInst, MinMaxIntrinsic, CmpIntrinsic>(Call) ||
         is_contained({Intrinsic::abs, Intrinsic::bitreverse, Intrinsic::bswap, Intrinsic::ctlz, Intrinsic::ctpop,
                       Intrinsic::cttz, Intrinsic::expect, Intrinsic::expect_with_probability, Intrinsic::fptosi_sat,
                       Intrinsic::fptoui_sat, Intrinsic::fshl, Intrinsic::fshr, Intrinsic::is_constant},
                      Call.getIntrinsicID());
}

Value *expandIntrinsic(IRBuilderBase &B, IntrinsicInst &Call) {
  Value *First = Call.getArgOperand(0);
  Type *Result = Call.getType();
  if (auto *Checked = dyn_cast<BinaryOpIntrinsic>(&Call))
    return checkedArithmetic(B, *Checked);
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&Call))
    return B.CreateSelect(B.CreateICmp(Extreme->getPredicate(), First, Extreme->getRHS()), First, Extreme->getRHS());
  if (auto *Order = dyn_cast<CmpIntrinsic>(&Call)) {
    Value *Above = B.CreateZExt(B.CreateICmp(Order->getGTPredicate(), First, Order->getRHS()), Result);
    return B.CreateSub(Above, B.CreateZExt(B.CreateICmp(Order->getLTPredicate(), First, Order->getRHS()), Result));
  }
  switch (Intrinsic::ID Kind = Call.getIntrinsicID()) {
  case Intrinsic::abs:
    return negatedIf(B, B.CreateIsNeg(First), First);
  case Intrinsic::bitreverse:
  case Intrinsic::bswap:
    return mirror(B, First, Kind);
  case Intrinsic::ctlz:
  case Intrinsic::cttz:
    return B.CreateZExt(countZeros(B, First, Kind), Result);
  case Intrinsic::ctpop:
    return B.CreateZExt(countOnes(B, First), Result);
  case Intrinsic::fptosi_sat:
  case Intrinsic::fptoui_sat:
    return floatToInteger(B, First, Result, Kind == Intrinsic::fptosi_sat);
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return funnelShift(B, First, Call.getArgOperand(1), Call.getArgOperand(2), Kind == Intrinsic::fshl);
  case Intrinsic::is_constant:
    return B.getInt1(isa<ConstantInt>(First));
  default:
    return First;
  }
}

// The top word of the magnitude is converted and then scaled. Its lowest bit records whether anything was cut off,
// which is all that rounding needs to know of those bits.
Value *integerToFloat(IRBuilderBase &B, Value *Integer, Type *Float, bool Signed) {
  FloatFormat Format(Float);
  Value *Negative = Signed ? B.CreateIsNeg(Integer) : B.getFalse();
  Value *Magnitude = negatedIf(B, Negative, Integer);
  auto AtMost = [&](Value *Word, uint64_t Limit) {
    return B.CreateBinaryIntrinsic(Intrinsic::umin, Word, B.getInt64(Limit));
  };
  uint64_t Excess = widthOf(Integer) - WordBits;
  Value *Cut = B.CreateSub(B.getInt64(Excess), AtMost(countZeros(B, Magnitude, Intrinsic::ctlz), Excess));
  Value *Amount = B.CreateZExt(Cut, Integer->getType());
  Value *Top = B.CreateLShr(Magnitude, Amount);
  Value *Inexact = B.CreateZExt(B.CreateICmpNE(B.CreateShl(Top, Amount), Magnitude), B.getInt64Ty());
  Value *Rounded = B.CreateUIToFP(B.CreateOr(B.CreateTrunc(Top, B.getInt64Ty()), Inexact), Float);
  Value *Exponent = AtMost(B.CreateAdd(Cut, B.getInt64(Format.Bias)), Format.infiniteExponent());
  Value *Scale = B.CreateTrunc(B.CreateShl(Exponent, Format.FractionBits), B.getIntNTy(Format.Bits));
  Value *Scaled = B.CreateFMul(Rounded, B.CreateBitCast(Scale, Float));
  return B.CreateSelect(Negative, B.CreateFNeg(Scaled), Scaled);
}

Value *floatToInteger(IRBuilderBase &B, Value *Float, Type *Integer, bool Signed) {
  FloatFormat Format(Float->getType());
  unsigned Bits = Integer->getIntegerBitWidth();
  Value *Image = B.CreateBitCast(Float, B.getIntNTy(Format.Bits));
  Value *Negative = B.CreateIsNeg(Image);
  Image = B.CreateZExt(Image, B.getInt64Ty());
  Value *Exponent = B.CreateAnd(B.CreateLShr(Image, Format.FractionBits), Format.infiniteExponent());
  uint64_t One = uint64_t{1} << Format.FractionBits;
  Value *Significand = B.CreateOr(B.CreateAnd(Image, One - 1), One);

  // At this exponent the significand is the value. A shift that goes too far is poison, but is then not selected.
  Value *Unit = B.getInt64(Format.Bias + Format.FractionBits);
  Value *Small = B.CreateZExt(B.CreateLShr(Significand, B.CreateSub(Unit, Exponent)), Integer);
  Value *Raised = B.CreateZExt(Significand, Integer);
  Value *Large = B.CreateShl(Raised, B.CreateZExt(B.CreateSub(Exponent, Unit), Integer));
  Value *Zero = ConstantInt::get(Integer, 0);
  Value *Result = B.CreateSelect(B.CreateICmpULT(Exponent, Unit), Small, Large);
  Result = Signed ? negatedIf(B, Negative, Result) : B.CreateSelect(Negative, Zero, Result);

  Value *Beyond =
      B.CreateICmpUGE(Exponent, B.getInt64(std::min(Format.Bias + Bits - Signed, Format.infiniteExponent())));
  Result = B.CreateSelect(Beyond, bound(B, Bits, Signed, Negative), Result);
  Result = B.CreateSelect(B.CreateICmpULT(Exponent, B.getInt64(Format.Bias)), Zero, Result);
  return B.CreateSelect(B.CreateFCmpUNO(Float, Float), Zero, Result);
}

} // namespace scratch::repair
