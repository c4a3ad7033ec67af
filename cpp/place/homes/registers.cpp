// Objects in registers.
//
//   %x = load i32, ptr (%a + %i)    =>    %low  = select (%i & 4), %w1, %w0
//                                         %high = select (%i & 4), %w3, %w2
//                                         %x    = select (%i & 8), %high, %low
//
// An access first becomes accesses to the whole words that it may touch, with shifts and masks for the rest. A word at
// a run-time offset is then a vector's lane, or is chosen by selects among the words in the access's offset range. That
// range covers every offset of a defined program, so the right word is always among them.

#include "place/homes/homes.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace scratch;

AllocaInst *Temporaries::make(Constant *Initial) {
  Builder B(&F.getEntryBlock(), F.getEntryBlock().begin());
  B.SetCurrentDebugLocation({});
  Slots.push_back(B.CreateAlloca(Initial->getType()));
  B.CreateStore(Initial, Slots.back());
  return Slots.back();
}

bool Temporaries::promote() {
  if (Slots.empty())
    return false;
  DominatorTree DT(F);
  PromoteMemToReg(Slots, DT);
  Slots.clear();
  return true;
}

namespace {

/// A word at which an access may start, and the key's value when it does.
struct Candidate {
  uint32_t Key;
  uint64_t Word;
};

/// Where an access lies among the words.
struct Span {
  Place At;
  /// Tells the candidates apart; null if there is only one.
  Value *Key = nullptr;
  /// Sorted by key.
  SmallVector<Candidate, 16> Candidates;
  /// How many bits into its first word the access starts.
  Value *Shift = nullptr;
  /// The most words that it touches.
  unsigned Words = 0;
  /// The tests made on the key so far.
  SmallDenseMap<uint32_t, Value *, 8> Tests;
};

Span spanOf(Builder &B, Place At, uint64_t Bytes) {
  const OffsetRange &R = At.Offsets;
  Span S;
  S.At = At;
  // If the byte within the word is known, the variable alone is the key, which accesses to neighbours then share.
  bool KnownByte = R.agreesModulo(WordBytes);
  int64_t LatestByte = 0;
  for (int64_t Offset = R.First; Offset <= R.Last; Offset += std::max<int64_t>(R.Stride, 1)) {
    uint64_t Word = Offset / WordBytes;
    LatestByte = std::max(LatestByte, Offset % WordBytes);
    if (S.Candidates.empty() || S.Candidates.back().Word != Word)
      S.Candidates.push_back({uint32_t(KnownByte ? Offset - At.Constant : Word * WordBytes), Word});
  }
  sort(S.Candidates, [](Candidate Left, Candidate Right) { return Left.Key < Right.Key; });
  S.Words = wordsIn(LatestByte + Bytes);
  Value *Offset = KnownByte ? nullptr : At.sum(B);
  S.Shift = KnownByte ? B.getInt32(8 * LatestByte) : B.CreateShl(B.CreateAnd(Offset, WordBytes - 1), 3);
  if (S.Candidates.size() > 1)
    S.Key = KnownByte ? At.Variable : B.CreateAnd(Offset, ~(WordBytes - 1));
  return S;
}

/// The low word of High:Low shifted right, or the high word of it shifted left.
Value *funnel(Builder &B, bool Left, Value *High, Value *Low, Value *Shift) {
  Value *Main = Left ? High : Low, *Other = Left ? Low : High;
  if (match(Shift, m_Zero()))
    return Main;
  if (match(Other, m_Zero()))
    return Left ? B.CreateShl(Main, Shift) : B.CreateLShr(Main, Shift);
  if (auto *Known = dyn_cast<ConstantInt>(Shift)) {
    uint64_t Up = Left ? Known->getZExtValue() : 32 - Known->getZExtValue();
    Value *Upper = B.CreateShl(High, Up);
    return either(B, Upper, B.CreateLShr(Low, 32 - Up));
  }
  return B.CreateIntrinsic(Left ? Intrinsic::fshl : Intrinsic::fshr, B.getInt32Ty(), {High, Low, Shift});
}

/// New data for the bits of a word that are in Mask. Data is zero elsewhere.
struct Update {
  Value *Data, *Mask;

  bool isWhole() const { return match(Mask, m_AllOnes()); }
  Value *applyTo(Builder &B, Value *Old) const {
    return isWhole() ? Data : either(B, both(B, Old, B.CreateNot(Mask)), Data);
  }
};

class WordStorage : public Storage {
public:
  Bits read(Builder &B, Place At, uint64_t Bytes) final {
    Span S = spanOf(B, At, Bytes);
    SmallVector<Value *, 4> Picked;
    for (unsigned Word = 0; Word < S.Words; ++Word)
      Picked.push_back(pick(B, S, Word));
    Picked.push_back(B.getInt32(0));
    Bits Result;
    for (uint64_t Word = 0; Word < wordsIn(Bytes); ++Word)
      Result.Words.push_back(funnel(B, /*Left=*/false, Picked[Word + 1], Picked[Word], S.Shift));
    Result.Size = Result.Words.size() * WordBytes;
    return Result.slice(B, 0, Bytes);
  }

  void write(Builder &B, Place At, const Bits &Data) final {
    Span S = spanOf(B, At, Data.Size);
    Bits Mask = Bits::repeat(B, B.getInt8(0xff), Data.Size);
    auto Shifted = [&](const Bits &From, unsigned Word) {
      auto WordAt = [&](unsigned Index) { return Index < From.Words.size() ? From.Words[Index] : B.getInt32(0); };
      return funnel(B, /*Left=*/true, WordAt(Word), Word ? WordAt(Word - 1) : B.getInt32(0), S.Shift);
    };
    for (unsigned Word = 0; Word < S.Words; ++Word)
      put(B, S, Word, {Shifted(Data, Word), Shifted(Mask, Word)});
  }

protected:
  /// Each is for the word that lies Distance words after the span's first.
  virtual Value *pick(Builder &B, Span &S, unsigned Distance) = 0;
  virtual void put(Builder &B, Span &S, unsigned Distance, Update New) = 0;
};

/// Storage that never holds poison: it would spread to everything that shares a word with it. Undefined will do where
/// words are not shared, and costs no instruction.
Constant *unwritten(const Object &Obj, Type *T) {
  return Obj.SharesWords ? Constant::getNullValue(T) : UndefValue::get(T);
}

/// Reads through a tree of selects on the key's bits: one select for each candidate, and one test for each level.
class Tree : public WordStorage {
protected:
  virtual Value *word(Builder &B, uint64_t Index) = 0;

  Value *pick(Builder &B, Span &S, unsigned Distance) final { return choose(B, S, S.Candidates, Distance); }

private:
  Value *choose(Builder &B, Span &S, ArrayRef<Candidate> Among, unsigned Distance) {
    if (Among.size() == 1)
      return word(B, Among.front().Word + Distance);
    uint32_t Bit = bit_floor(Among.front().Key ^ Among.back().Key);
    ArrayRef<Candidate> Clear = Among.take_while([&](Candidate C) { return !(C.Key & Bit); });
    Value *IfClear = choose(B, S, Clear, Distance), *IfSet = choose(B, S, Among.drop_front(Clear.size()), Distance);
    if (IfClear == IfSet)
      return IfSet;
    Value *&IsClear = S.Tests[Bit];
    if (!IsClear)
      IsClear = B.CreateIsNull(B.CreateAnd(S.Key, Bit));
    return B.CreateSelect(IsClear, IfClear, IfSet);
  }
};

class Selects : public Tree {
public:
  Selects(const Object &Obj, const BitVector &Present, Temporaries &Slots)
      : Initial(unwritten(Obj, Type::getInt32Ty(Obj.Variables.front().Alloca->getContext()))), Words(Present.size()) {
    for (unsigned Index : Present.set_bits())
      Words[Index] = Slots.make(Initial);
  }

  void discard(Builder &B, const Variable &V) override {
    for (uint64_t Index = V.Start / WordBytes; Index < wordsIn(V.Start + V.Bytes); ++Index)
      if (has(Index))
        B.CreateStore(Initial, Words[Index]);
  }

private:
  bool has(uint64_t Index) const { return Index < Words.size() && Words[Index]; }

  Value *word(Builder &B, uint64_t Index) override {
    return has(Index) ? static_cast<Value *>(B.CreateLoad(B.getInt32Ty(), Words[Index])) : B.getInt32(0);
  }

  /// Compares only the bits that tell the candidates apart. Given a bare loop counter, llc may make the comparison an
  /// addition with carry, which SPIR-V run times may lack.
  static Value *isAt(Builder &B, const Span &S, Candidate C) {
    uint32_t Telling =
        maskTrailingOnes<uint32_t>(bit_width(uint64_t(S.At.Offsets.Last - S.At.Offsets.First) + WordBytes - 1));
    return B.CreateICmpEQ(B.CreateAnd(S.Key, Telling), B.getInt32(C.Key & Telling));
  }

  void put(Builder &B, Span &S, unsigned Distance, Update New) override {
    for (auto [Number, C] : enumerate(S.Candidates)) {
      uint64_t Index = C.Word + Distance;
      if (!has(Index))
        continue;
      Value *Old = S.Key || !New.isWhole() ? word(B, Index) : nullptr;
      Value *Result = New.applyTo(B, Old);
      if (S.Key) {
        Value *&IsHere = S.Tests[Number];
        if (!IsHere)
          IsHere = isAt(B, S, C);
        Result = B.CreateSelect(IsHere, Result, Old);
      }
      B.CreateStore(Result, Words[Index]);
    }
  }

  Constant *Initial;
  SmallVector<AllocaInst *, 0> Words;
};

class Mask : public Tree {
public:
  explicit Mask(BitVector Present) : Present(std::move(Present)) {}

private:
  Value *word(Builder &B, uint64_t Index) override {
    return B.getInt32(Index < Present.size() && Present[Index] ? ~0U : 0);
  }
  void put(Builder & /*B*/, Span & /*S*/, unsigned /*Distance*/, Update /*New*/) override {}

  BitVector Present;
};

class Vector : public WordStorage {
public:
  Vector(const Object &Obj, unsigned Words, Temporaries &Slots)
      : Lanes(FixedVectorType::get(Type::getInt32Ty(Obj.Variables.front().Alloca->getContext()), Words)),
        Initial(unwritten(Obj, Lanes)), Slot(Slots.make(Initial)), IsOneVariable(Obj.Variables.size() == 1) {}

  void discard(Builder &B, const Variable & /*V*/) override {
    if (IsOneVariable)
      B.CreateStore(Initial, Slot);
  }

private:
  /// Wrapped into range, since a speculated write through a wild index would land in other values' registers.
  Value *lane(Builder &B, const Span &S, unsigned Distance) const {
    Place At = (S.Key ? S.At : Place::at(S.At.Offsets.First)) + int64_t(Distance) * WordBytes;
    return B.CreateAnd(B.CreateLShr(At.sum(B), Log2_32(WordBytes)), Lanes->getNumElements() - 1);
  }

  Value *pick(Builder &B, Span &S, unsigned Distance) override {
    Value *Lane = lane(B, S, Distance);
    return B.CreateExtractElement(B.CreateLoad(Lanes, Slot), Lane);
  }

  void put(Builder &B, Span &S, unsigned Distance, Update New) override {
    Value *Lane = lane(B, S, Distance), *Old = B.CreateLoad(Lanes, Slot);
    Value *Word = New.isWhole() ? New.Data : New.applyTo(B, B.CreateExtractElement(Old, Lane));
    B.CreateStore(B.CreateInsertElement(Old, Word, Lane), Slot);
  }

  FixedVectorType *Lanes;
  Constant *Initial;
  AllocaInst *Slot;
  bool IsOneVariable;
};

} // namespace

std::unique_ptr<Storage> scratch::makeSelects(const Object &Obj, const BitVector &Present, Temporaries &Slots) {
  return std::make_unique<Selects>(Obj, Present, Slots);
}

std::unique_ptr<Storage> scratch::makeMask(const BitVector &Present) { return std::make_unique<Mask>(Present); }

std::unique_ptr<Storage> scratch::makeVector(const Object &Obj, unsigned Words, Temporaries &Slots) {
  return std::make_unique<Vector>(Obj, Words, Slots);
}
