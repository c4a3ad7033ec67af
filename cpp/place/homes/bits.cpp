#include "place/homes/bits.h"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace scratch;

namespace {

const DataLayout &layoutOf(Builder &B) { return B.GetInsertBlock()->getDataLayout(); }

/// Vectors of bytes or halves that fill their words convert a word at a time, rather than by shifts.
Type *wordsTypeFor(Builder &B, FixedVectorType *Vector) {
  const DataLayout &DL = layoutOf(B);
  uint64_t Total = DL.getTypeSizeInBits(Vector), Lane = DL.getTypeSizeInBits(Vector->getElementType());
  if ((Lane != 8 && Lane != 16) || Total % 32 != 0 || Vector->getElementType()->isPointerTy())
    return nullptr;
  return Total == 32 ? static_cast<Type *>(B.getInt32Ty()) : FixedVectorType::get(B.getInt32Ty(), Total / 32);
}

bool hasByteLanes(Builder &B, FixedVectorType *Vector) {
  return layoutOf(B).typeSizeEqualsStoreSize(Vector->getElementType());
}

/// A value's bits as one integer. Back ends cast a vector of an odd number of bits through the stack, so its lanes are
/// shifted into place instead.
Value *toNumber(Builder &B, Value *V) {
  Type *Integer = B.getIntNTy(layoutOf(B).getTypeSizeInBits(V->getType()));
  auto *Vector = dyn_cast<FixedVectorType>(V->getType());
  if (!Vector)
    return B.CreateBitOrPointerCast(V, Integer);
  Value *Number = Constant::getNullValue(Integer);
  for (uint64_t Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
    Value *Wide = B.CreateZExt(B.CreateExtractElement(V, B.getInt32(Lane)), Integer);
    Number = either(B, Number, B.CreateShl(Wide, Lane * Vector->getScalarSizeInBits()));
  }
  return Number;
}

Value *fromNumber(Builder &B, Value *Number, Type *T) {
  auto *Vector = dyn_cast<FixedVectorType>(T);
  if (!Vector)
    return B.CreateBitOrPointerCast(Number, T);
  Value *Result = PoisonValue::get(T);
  for (uint64_t Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
    Value *Shifted = B.CreateLShr(Number, Lane * Vector->getScalarSizeInBits());
    Result = B.CreateInsertElement(Result, B.CreateTrunc(Shifted, Vector->getElementType()), B.getInt32(Lane));
  }
  return Result;
}

} // namespace

Value *scratch::either(Builder &B, Value *Left, Value *Right) {
  return match(Left, m_Zero()) ? Right : match(Right, m_Zero()) ? Left : B.CreateOr(Left, Right);
}

Value *scratch::both(Builder &B, Value *Left, Value *Right) {
  return match(Right, m_AllOnes()) ? Left : match(Right, m_Zero()) ? Right : B.CreateAnd(Left, Right);
}

Bits Bits::of(Builder &B, Value *V) {
  const DataLayout &DL = layoutOf(B);
  Bits Result;
  if (auto *Vector = dyn_cast<FixedVectorType>(V->getType()); Vector && hasByteLanes(B, Vector)) {
    if (Type *Words = wordsTypeFor(B, Vector))
      return of(B, B.CreateBitCast(V, Words));
    for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane)
      Result.append(B, of(B, B.CreateExtractElement(V, B.getInt32(Lane))));
    return Result;
  }
  Result.Size = DL.getTypeStoreSize(V->getType());
  Value *Number = toNumber(B, V);
  for (uint64_t Word = 0; Word < wordsIn(Result.Size); ++Word)
    Result.Words.push_back(B.CreateZExtOrTrunc(Word ? B.CreateLShr(Number, 32 * Word) : Number, B.getInt32Ty()));
  return Result;
}

Bits Bits::repeat(Builder &B, Value *Byte, uint64_t Size) {
  Bits Whole;
  Whole.Size = wordsIn(Size) * WordBytes;
  Whole.Words.assign(wordsIn(Size), B.CreateMul(B.CreateZExt(Byte, B.getInt32Ty()), B.getInt32(0x01010101)));
  return Whole.slice(B, 0, Size);
}

Value *Bits::as(Builder &B, Type *T) const {
  const DataLayout &DL = layoutOf(B);
  if (auto *Vector = dyn_cast<FixedVectorType>(T); Vector && hasByteLanes(B, Vector)) {
    if (Type *WordsType = wordsTypeFor(B, Vector))
      return B.CreateBitCast(as(B, WordsType), T);
    uint64_t LaneBytes = DL.getTypeStoreSize(Vector->getElementType());
    Value *Result = PoisonValue::get(T);
    for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane)
      Result = B.CreateInsertElement(Result, slice(B, Lane * LaneBytes, LaneBytes).as(B, Vector->getElementType()),
                                     B.getInt32(Lane));
    return Result;
  }
  Type *Integer = B.getIntNTy(DL.getTypeSizeInBits(T));
  Value *Number = B.CreateZExtOrTrunc(Words.front(), Integer);
  for (uint64_t Word = 1; Word < Words.size(); ++Word)
    Number = either(B, Number, B.CreateShl(B.CreateZExt(Words[Word], Integer), 32 * Word));
  return fromNumber(B, Number, T);
}

Bits Bits::slice(Builder &B, uint64_t From, uint64_t Bytes) const {
  Bits Result;
  Result.Size = Bytes;
  unsigned Skipped = From % WordBytes;
  for (uint64_t Done = 0; Done < Bytes; Done += WordBytes) {
    uint64_t Index = (From + Done) / WordBytes, Wanted = std::min<uint64_t>(WordBytes, Bytes - Done);
    Value *Word = Skipped ? B.CreateLShr(Words[Index], 8 * Skipped) : Words[Index];
    if (Skipped + Wanted > WordBytes)
      Word = either(B, Word, B.CreateShl(Words[Index + 1], 32 - 8 * Skipped));
    if (Wanted < WordBytes && From + Bytes < Size)
      Word = B.CreateAnd(Word, maskTrailingOnes<uint32_t>(8 * Wanted));
    Result.Words.push_back(Word);
  }
  return Result;
}

void Bits::append(Builder &B, const Bits &More) {
  unsigned Used = Size % WordBytes;
  Size += More.Size;
  for (Value *Word : More.Words) {
    if (Used)
      Words.back() = either(B, Words.back(), B.CreateShl(Word, 8 * Used));
    if (Words.size() < wordsIn(Size))
      Words.push_back(Used ? B.CreateLShr(Word, 32 - 8 * Used) : Word);
  }
}
