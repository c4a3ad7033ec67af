// Gives an alloca to each vector value that the back end would send through scratch, for a run-time lane or to pack an
// odd number of bits, so that it is planned like any other object.
//
//   %x = extractelement <24 x i8> %v, i32 %i    =>    store <24 x i8> %v, ptr %slot
//                                                     %x = load i8, ptr (%slot + umin(freeze %i, 23))
//
// A lane out of range gives poison, for which any lane will do, so the index is frozen and clamped.

#include "place/candidates/candidates.h"
#include "place/object.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace scratch;

namespace {

Value *laneOf(const Instruction &I) { return I.getOperand(isa<InsertElementInst>(I) ? 2 : 1); }

/// The element type in memory, where lanes must be a whole power of two of bytes apart.
Type *storedElement(Type *Element) {
  if (!Element->isIntegerTy())
    return Element;
  return IntegerType::get(Element->getContext(), std::max<uint64_t>(8, PowerOf2Ceil(Element->getIntegerBitWidth())));
}

/// T, or words in place of its very narrow or very wide integers, which GlobalISel takes apart badly or not at all.
Type *inWords(Type *T) {
  uint64_t Lane = T->getScalarSizeInBits(), Total = T->isIntOrIntVectorTy() ? T->getPrimitiveSizeInBits() : 0;
  bool IsAwkward = Total > 64 && Total % 32 == 0 && (Lane < 32 || Lane > 64);
  return IsAwkward ? FixedVectorType::get(Type::getInt32Ty(T->getContext()), Total / 32) : T;
}

Value *toWords(IRBuilder<> &B, Value *V) {
  Type *Words = inWords(V->getType());
  if (Words == V->getType())
    return V;
  while (auto *Cast = dyn_cast<BitCastInst>(V))
    V = Cast->getOperand(0);
  // One poison lane would spread to its whole word.
  return B.CreateBitCast(V->getType()->getScalarSizeInBits() % 32 ? B.CreateFreeze(V) : V, Words);
}

Value *addressOfLane(IRBuilder<> &B, AllocaInst &Slot, const Instruction &I) {
  auto *Stored = cast<FixedVectorType>(Slot.getAllocatedType());
  Type *Element = Stored->getElementType();
  // A lane out of range only gives poison, so it must not become a wild access.
  Value *Lane = B.CreateFreeze(B.CreateZExtOrTrunc(laneOf(I), B.getInt32Ty()));
  unsigned Last = Stored->getNumElements() - 1;
  if (!isMask_32(Last))
    return B.CreateInBoundsGEP(Element, &Slot, B.CreateBinaryIntrinsic(Intrinsic::umin, Lane, B.getInt32(Last)));
  // Freezing hides the known bits, which say how few lanes can be meant.
  KnownBits Known = computeKnownBits(laneOf(I), I.getDataLayout()).zextOrTrunc(32);
  Value *Start = B.CreateInBoundsGEP(Element, &Slot, B.CreateAnd(Lane, ~(Known.Zero | Known.One) & Last));
  return B.CreateInBoundsGEP(Element, Start, B.getInt(Known.One & Last));
}

void goThrough(AllocaInst &Slot, Instruction &I) {
  IRBuilder<> B(&I);
  auto *Stored = cast<FixedVectorType>(Slot.getAllocatedType());
  Type *Element = Stored->getElementType();
  auto Resize = [&](Value *V, Type *To) { return V->getType() == To ? V : B.CreateZExtOrTrunc(V, To); };
  auto Store = [&](Value *V, Type *As, Value *To, Align Alignment) {
    B.CreateAlignedStore(toWords(B, Resize(V, As)), To, Alignment);
  };
  auto Load = [&](Type *As, Value *From, Align Alignment) {
    return Resize(B.CreateBitCast(B.CreateAlignedLoad(inWords(As), From, Alignment), As), I.getType());
  };
  Store(I.getOperand(0), Stored, &Slot, Slot.getAlign());
  Value *Address = addressOfLane(B, Slot, I);
  Align Alignment = commonAlignment(Slot.getAlign(), I.getDataLayout().getTypeStoreSize(Element));
  bool Inserts = isa<InsertElementInst>(I);
  if (Inserts)
    Store(I.getOperand(1), Element, Address, Alignment);
  Value *Result = Inserts ? Load(Stored, &Slot, Slot.getAlign()) : Load(Element, Address, Alignment);
  if (auto *FromWords = dyn_cast<BitCastInst>(Result))
    for (User *U : make_early_inc_range(I.users()))
      if (isa<BitCastInst>(U))
        U->setOperand(0, FromWords->getOperand(0));
  I.replaceAllUsesWith(Result);
  I.eraseFromParent();
}

/// Whether I packs a vector of bits, of a length that no register type has, into an integer.
bool packsOddBits(const Instruction &I) {
  auto *Vector = isa<BitCastInst>(I) ? dyn_cast<FixedVectorType>(I.getOperand(0)->getType()) : nullptr;
  return Vector && Vector->isIntOrIntVectorTy(1) && I.getType()->isIntegerTy() &&
         !isPowerOf2_32(Vector->getNumElements()) && Vector->getNumElements() < 64;
}

void packThrough(AllocaInst &Slot, Instruction &I) {
  IRBuilder<> B(&I);
  auto *Stored = cast<FixedVectorType>(Slot.getAllocatedType());
  B.CreateAlignedStore(B.CreateZExt(I.getOperand(0), Stored), &Slot, Slot.getAlign());
  Type *Word = B.getIntNTy(Stored->getNumElements() < 32 ? 32 : 64);
  Value *Packed = ConstantInt::get(Word, 0);
  for (unsigned Lane = 0; Lane < Stored->getNumElements(); ++Lane) {
    Value *Bit = B.CreateLoad(B.getInt8Ty(), B.CreateInBoundsPtrAdd(&Slot, B.getInt32(Lane)));
    Packed = B.CreateOr(B.CreateShl(B.CreateZExt(Bit, Word), Lane), Packed);
  }
  I.replaceAllUsesWith(B.CreateTrunc(Packed, I.getType()));
  I.eraseFromParent();
}

} // namespace

bool scratch::usesScratchForLane(const Instruction &I, const scratch_target &Target) {
  if (packsOddBits(I))
    return Target.vector_words != UINT32_MAX;
  if (!isa<ExtractElementInst, InsertElementInst>(I) || isa<Constant>(laneOf(I)))
    return false;
  auto *Vector = dyn_cast<FixedVectorType>(I.getOperand(0)->getType());
  if (!Vector || Target.vector_words == UINT32_MAX)
    return false;
  const DataLayout &DL = I.getDataLayout();
  Type *Element = Vector->getElementType();
  uint64_t Bits = DL.getTypeSizeInBits(Element), Lanes = Vector->getNumElements();
  if (DL.isNonIntegralPointerType(Element) || (!Element->isIntegerTy() && !isPowerOf2_64(Bits)))
    return false;
  // Register indexing picks a word or two, and then a half. It does not take other widths, sizes that no register class
  // has, or more lanes than the largest vector has words, unless those are exactly its halves.
  uint64_t Widest = Target.vector_words, Words = divideCeil(Bits * Lanes, 32);
  bool HasClass = Words <= Target.any_vector_words || (Words <= Widest && isPowerOf2_64(Words));
  // Inserting takes fewer shapes than extracting: halves within two words, and pairs in fours or powers of two.
  if (isa<InsertElementInst>(I))
    HasClass &= Bits == 16 ? Lanes == 2 || Lanes == 4 : Bits != 64 || Lanes <= 4 || isPowerOf2_64(Lanes);
  return Lanes > 1 && (!is_contained({16U, 32U, 64U}, Bits) || !HasClass || (Lanes > Widest && Lanes != 2 * Widest));
}

void scratch::exposeVectorLanes(Function &F, const scratch_target &Target) {
  // Each use stores the whole vector first, so one slot serves all vectors of a type.
  DenseMap<Type *, AllocaInst *> Slots;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!usesScratchForLane(I, Target))
      continue;
    auto *Vector = cast<FixedVectorType>(I.getOperand(0)->getType());
    Type *Stored = Vector->getWithNewType(storedElement(Vector->getElementType()));
    AllocaInst *&Slot = Slots[Stored];
    if (!Slot) {
      Slot =
          new AllocaInst(Stored, Target.alloca_space, nullptr, Align(WidestPiece), "vector", F.getEntryBlock().begin());
      Slot->setMetadata(VectorValueMark, MDNode::get(F.getContext(), {}));
    }
    packsOddBits(I) ? packThrough(*Slot, I) : goThrough(*Slot, I);
  }
}
