// Run-time lanes of vector values.

#include "place/drafts/drafts.h"
#include "place/object.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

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

void goThrough(AllocaInst &Slot, Instruction &I) {
  IRBuilder<> B(&I);
  auto *Stored = cast<FixedVectorType>(Slot.getAllocatedType());
  auto Resize = [&](Value *V, Type *To) { return V->getType() == To ? V : B.CreateZExtOrTrunc(V, To); };
  B.CreateAlignedStore(Resize(I.getOperand(0), Stored), &Slot, Slot.getAlign());

  // A lane out of range only gives poison, so it must not become a wild access.
  Value *Lane = B.CreateFreeze(B.CreateZExtOrTrunc(laneOf(I), B.getInt32Ty()));
  unsigned Last = Stored->getNumElements() - 1;
  Lane = isMask_32(Last) ? B.CreateAnd(Lane, Last) : B.CreateBinaryIntrinsic(Intrinsic::umin, Lane, B.getInt32(Last));
  Type *Element = Stored->getElementType();
  Value *Address = B.CreateInBoundsGEP(Element, &Slot, Lane);
  Align Alignment = commonAlignment(Slot.getAlign(), I.getDataLayout().getTypeStoreSize(Element));

  Value *Result = nullptr;
  if (isa<InsertElementInst>(I)) {
    B.CreateAlignedStore(Resize(I.getOperand(1), Element), Address, Alignment);
    Result = B.CreateAlignedLoad(Stored, &Slot, Slot.getAlign());
  } else {
    Result = B.CreateAlignedLoad(Element, Address, Alignment);
  }
  I.replaceAllUsesWith(Resize(Result, I.getType()));
  I.eraseFromParent();
}

} // namespace

bool scratch::usesScratchForLane(const Instruction &I, const scratch_target &Target) {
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
  // Register indexing picks a word or two and then a half or a byte. It does not take other widths, a word or two of
  // bytes, or more lanes than the largest vector has words, unless those are exactly its halves.
  uint64_t Words = Target.vector_words;
  bool HasIndexableLanes = is_contained({16U, 32U, 64U}, Bits) || (Bits == 8 && Lanes > 8);
  return Lanes > 1 && (!HasIndexableLanes || Bits * Lanes > 32 * Words || (Lanes > Words && Lanes != 2 * Words));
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
    goThrough(*Slot, I);
  }
}
