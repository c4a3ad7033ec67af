#include "words.h"

#include "types.h"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace scratch::repair {
namespace {

bool isZero(Value *Word) { return PatternMatch::match(Word, PatternMatch::m_Zero()); }

/// Most words of a widened or shifted value are zero, and saying so early keeps long integers cheap.
Value *either(IRBuilderBase &B, Value *Left, Value *Right) {
  return isZero(Left) ? Right : isZero(Right) ? Left : B.CreateOr(Left, Right);
}

Words signFilled(IRBuilderBase &B, Words Number, unsigned Bits) {
  if (unsigned Unused = Number.size() * WordBits - Bits)
    Number.back() = B.CreateAShr(B.CreateShl(Number.back(), Unused), Unused);
  return Number;
}

Words masked(IRBuilderBase &B, Words Number, unsigned Bits) {
  if (Bits % WordBits != 0)
    Number.back() = B.CreateAnd(Number.back(), maskTrailingOnes<uint64_t>(Bits % WordBits));
  return Number;
}

/// Adds to or subtracts from `Word`, and returns the carry or borrow as a word.
///
/// That comes from the top bits. A comparison would be shorter, but llc would make it OpIAddCarry, which PoCL lacks.
Value *step(IRBuilderBase &B, Instruction::BinaryOps Operator, Value *&Word, Value *By) {
  bool Adds = Operator == Instruction::Add;
  if (isZero(By) || (Adds && isZero(Word))) {
    Word = either(B, Word, By);
    return B.getInt64(0);
  }
  Value *Before = std::exchange(Word, B.CreateBinOp(Operator, Word, By));
  Value *Own = Adds ? Before : B.CreateNot(Before), *Consumed = Adds ? B.CreateNot(Word) : Word;
  Value *Generated = B.CreateAnd(Own, By), *Passed = B.CreateAnd(B.CreateOr(Own, By), Consumed);
  return B.CreateLShr(B.CreateOr(Generated, Passed), WordBits - 1);
}

Words addOrSubtract(IRBuilderBase &B, Instruction::BinaryOps Operator, Words Left, const Words &Right) {
  Value *Carry = B.getInt64(0);
  for (auto [Word, By] : zip(Left, Right)) {
    Value *First = step(B, Operator, Word, By);
    Carry = either(B, First, step(B, Operator, Word, Carry));
  }
  return Left;
}

/// The upper word of a product, from half words, whose products and sums cannot overflow.
Value *multiplyHigh(IRBuilderBase &B, Value *Left, Value *Right) {
  constexpr unsigned Half = WordBits / 2;
  auto Low = [&](Value *Word) { return B.CreateAnd(Word, maskTrailingOnes<uint64_t>(Half)); };
  auto High = [&](Value *Word) { return B.CreateLShr(Word, Half); };
  auto MultiplyAdd = [&](Value *X, Value *Y, Value *Plus) { return B.CreateAdd(B.CreateMul(X, Y), Plus); };
  Value *LeftLow = Low(Left), *LeftHigh = High(Left), *RightLow = Low(Right), *RightHigh = High(Right);
  Value *First = MultiplyAdd(LeftHigh, RightLow, High(B.CreateMul(LeftLow, RightLow)));
  Value *Second = MultiplyAdd(LeftLow, RightHigh, Low(First));
  Value *Top = MultiplyAdd(LeftHigh, RightHigh, High(First));
  return B.CreateAdd(Top, High(Second));
}

Words multiply(IRBuilderBase &B, const Words &Left, const Words &Right) {
  Words Product(Left.size(), B.getInt64(0));
  for (size_t Row = 0; Row < Left.size(); ++Row) {
    Value *Carry = B.getInt64(0);
    for (size_t Column = 0; Row + Column < Left.size() && !isZero(Left[Row]); ++Column) {
      Value *&Word = Product[Row + Column];
      Carry = step(B, Instruction::Add, Word, Carry);
      if (isZero(Right[Column]))
        continue;
      Carry = B.CreateAdd(Carry, step(B, Instruction::Add, Word, B.CreateMul(Left[Row], Right[Column])));
      Carry = B.CreateAdd(Carry, multiplyHigh(B, Left[Row], Right[Column]));
    }
  }
  return Product;
}

/// Moves bits towards the front of `Number`, with `Fill` coming in behind. A left shift passes its words reversed.
Words shift(IRBuilderBase &B, Words Number, Value *Amount, Value *Fill, bool Left) {
  auto Forward = Left ? Instruction::Shl : Instruction::LShr, Backward = Left ? Instruction::LShr : Instruction::Shl;
  auto At = [&](uint64_t Index) { return Index < Number.size() ? Number[Index] : Fill; };
  auto *Known = dyn_cast<ConstantInt>(Amount);
  if (Known) {
    for (size_t Index = 0; Index < Number.size(); ++Index)
      Number[Index] = At(Index + Known->getZExtValue() / WordBits);
    if (Known->getZExtValue() % WordBits == 0)
      return Number;
  }
  for (size_t Distance = 1; !Known && Distance < Number.size(); Distance *= 2) {
    Value *Moves = B.CreateIsNotNull(B.CreateAnd(Amount, Distance * WordBits));
    for (size_t Index = 0; Index < Number.size(); ++Index)
      Number[Index] = B.CreateSelect(Moves, At(Index + Distance), Number[Index]);
  }
  Value *Within = B.CreateAnd(Amount, WordBits - 1);
  // The neighbour moves by 64 - Within. That can be the whole word, unless it is known, and so takes two steps.
  Value *Rest = B.CreateSub(B.getInt64(Known ? WordBits : WordBits - 1), Within);
  for (size_t Index = 0; Index < Number.size(); ++Index) {
    Value *Neighbour = Known ? At(Index + 1) : B.CreateBinOp(Backward, At(Index + 1), B.getInt64(1));
    Value *Entering = isZero(Neighbour) ? Neighbour : B.CreateBinOp(Backward, Neighbour, Rest);
    Number[Index] = either(B, B.CreateBinOp(Forward, Number[Index], Within), Entering);
  }
  return Number;
}

} // namespace

Words resize(IRBuilderBase &B, Words Number, unsigned From, unsigned To, bool Signed) {
  if (Signed)
    Number = signFilled(B, Number, From);
  Number.resize(wordsIn(To), Signed ? B.CreateAShr(Number.back(), WordBits - 1) : B.getInt64(0));
  return Signed || To < From ? masked(B, Number, To) : Number;
}

Words combine(IRBuilderBase &B, Instruction::BinaryOps Operator, Words Left, Words Right, unsigned Bits) {
  switch (Operator) {
  case Instruction::Add:
  case Instruction::Sub:
    return masked(B, addOrSubtract(B, Operator, Left, Right), Bits);
  case Instruction::Mul:
    return masked(B, multiply(B, Left, Right), Bits);
  case Instruction::Shl:
    Left = shift(B, Words(reverse(Left)), Right[0], B.getInt64(0), /*Left=*/true);
    return masked(B, Words(reverse(Left)), Bits);
  case Instruction::LShr:
    return shift(B, Left, Right[0], B.getInt64(0), /*Left=*/false);
  case Instruction::AShr:
    Left = signFilled(B, Left, Bits);
    return masked(B, shift(B, Left, Right[0], B.CreateAShr(Left.back(), WordBits - 1), /*Left=*/false), Bits);
  default:
    for (auto [Word, Other] : zip(Left, Right))
      Word = Operator == Instruction::Or ? either(B, Word, Other) : B.CreateBinOp(Operator, Word, Other);
    return Left;
  }
}

Value *compare(IRBuilderBase &B, CmpInst::Predicate Test, Words Left, Words Right, unsigned Bits) {
  if (ICmpInst::isEquality(Test)) {
    Value *Difference = B.getInt64(0);
    for (Value *Word : combine(B, Instruction::Xor, Left, Right, Bits))
      Difference = either(B, Difference, Word);
    return B.CreateICmp(Test, Difference, B.getInt64(0));
  }
  if (ICmpInst::isSigned(Test)) {
    Left = signFilled(B, Left, Bits);
    Right = signFilled(B, Right, Bits);
  }
  // The highest word that differs decides, and only the top one has a sign.
  CmpInst::Predicate Unsigned = ICmpInst::getUnsignedPredicate(Test);
  Value *Result = B.CreateICmp(Unsigned, Left[0], Right[0]);
  for (size_t Index = 1; Index < Left.size(); ++Index) {
    Value *Here = B.CreateICmp(Index + 1 == Left.size() ? Test : Unsigned, Left[Index], Right[Index]);
    Result = B.CreateSelect(B.CreateICmpEQ(Left[Index], Right[Index]), Result, Here);
  }
  return Result;
}

} // namespace scratch::repair
