// Finds which stores a load from a private object may read, and which reads may see a store, by their offsets alone.

#include "place/analysis/parts.h"
#include "place/placer.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>

#include <numeric>

using namespace llvm;
using namespace scratch;

namespace {

enum class Overlap { None, Whole, Partial };

/// The access's offset within whichever variable it is in, if that is always the same, as for a member of a chosen
/// object.
std::optional<int64_t> offsetInVariable(const Access &A) {
  constexpr unsigned MostChoices = 32;
  const DataLayout &DL = A.Inst->getDataLayout();
  std::optional<int64_t> Common;
  SmallSetVector<std::pair<const Value *, int64_t>, 8> Pointers;
  Pointers.insert({A.pointer(), 0});
  for (size_t Next = 0; Next < Pointers.size(); ++Next) {
    int64_t Step = 0;
    const Value *Base = GetPointerBaseWithConstantOffset(Pointers[Next].first, Step, DL);
    if (Next == MostChoices || Step < -int64_t(SCRATCH_LARGEST_OBJECT) || Step > SCRATCH_LARGEST_OBJECT)
      return std::nullopt;
    int64_t Offset = Pointers[Next].second + Step;
    if (isa<PHINode, SelectInst, AddrSpaceCastInst>(Base)) {
      for (const Use &Choice : drop_begin(cast<Instruction>(Base)->operands(), isa<SelectInst>(Base)))
        Pointers.insert({Choice, Offset});
    } else if (!isa<AllocaInst>(Base) || std::exchange(Common, Offset).value_or(Offset) != Offset) {
      return std::nullopt;
    }
  }
  return Common;
}

/// Whole if, wherever the two share a byte, they share all.
Overlap overlapOf(const Access &A, const Access &B) {
  if (A.OutOfBounds || B.OutOfBounds || A.end() <= B.Offsets.First || B.end() <= A.Offsets.First)
    return Overlap::None;
  if (A.Bytes == 0 || B.Bytes == 0)
    return Overlap::Partial;
  if (std::optional<int64_t> InA = offsetInVariable(A), InB = offsetInVariable(B);
      InA && InB && (*InA + int64_t(A.Bytes) <= *InB || *InB + int64_t(B.Bytes) <= *InA))
    return Overlap::None;
  // B starts Distance after A, give or take a multiple of Period.
  int64_t Period = std::gcd(A.Offsets.Stride, B.Offsets.Stride), Distance = B.Offsets.First - A.Offsets.First;
  if (Period == 0)
    return Distance == 0 && A.Bytes == B.Bytes ? Overlap::Whole : Overlap::Partial;
  Distance = mod(Distance, Period);
  if (Distance == 0 && A.Bytes == B.Bytes && int64_t(A.Bytes) <= Period)
    return Overlap::Whole;
  return Distance >= int64_t(A.Bytes) && Period - Distance >= int64_t(B.Bytes) ? Overlap::None : Overlap::Partial;
}

} // namespace

PointerSlots::PointerSlots(Function &F, scratch_placer &Placer) {
  Placer.forget(F);
  std::vector<BasicBlock *> Blocks;
  append_range(Blocks, ReversePostOrderTraversal(&F));
  Objects = findObjects(Blocks, Placer.Target);
  ScalarEvolution *SE = canCountTrips(F, Placer.FAM) ? &Placer.FAM.getResult<ScalarEvolutionAnalysis>(F) : nullptr;
  for (Object &Obj : Objects) {
    if (!Obj.hasLayout())
      continue;
    findOffsetRanges(Obj, SE);
    for (const Access &A : Obj.Accesses)
      if (isa<LoadInst, StoreInst>(A.Inst) && getLoadStoreType(A.Inst)->isPointerTy())
        Slots.insert({A.Inst, {&Obj, &A}});
  }
}

bool PointerSlots::findPartners(Instruction &Inst, SmallVectorImpl<Instruction *> &Into) const {
  auto [Obj, Own] = Slots.lookup(&Inst);
  if (!Obj)
    return false;
  bool AreAll = Obj->isRewritable();
  for (const Access &Other : Obj->Accesses) {
    Overlap Shared = (Own->Reads ? Other.Writes : Other.Reads) ? overlapOf(*Own, Other) : Overlap::None;
    if (Shared == Overlap::Whole && Slots.contains(Other.Inst) &&
        getLoadStoreType(Other.Inst) == getLoadStoreType(&Inst))
      Into.push_back(Other.Inst);
    else
      AreAll &= Shared == Overlap::None;
  }
  return AreAll;
}
