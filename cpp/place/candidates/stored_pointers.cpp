// Keeps an offset in place of a pointer that is only stored in another private object, or in a vector value, so that
// the object that it points into no longer escapes.
//
//   store ptr %p, ptr %row     =>    store ptr (inttoptr (%p - %cells)), ptr %row
//   %q = load ptr, ptr %row          %q = getelementptr i8, ptr %cells, (ptrtoint (load ptr, ptr %row))
//
// A group is the stores and loads that may meet in the same bytes, or the lanes that go into and come out of vectors
// that are made from each other. If nothing else touches those, and all that goes in points into allocas, then so does
// all that comes out. Several such allocas become one, so that each offset stays within its base.

#include "place/analysis/parts.h"
#include "place/candidates/candidates.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;
using namespace scratch;

namespace {

struct Group {
  SmallVector<Use *> In;
  SmallSetVector<Instruction *, 8> Out;
  SmallSetVector<AllocaInst *, 2> Pointees;
};

using Members = SmallSetVector<Instruction *, 16>;

bool gatherInMemory(Members &All, const PointerSlots &Slots, Group &Into) {
  for (size_t Next = 0; Next < All.size(); ++Next) {
    Instruction *I = All[Next];
    SmallVector<Instruction *> Partners;
    if (!Slots.findPartners(*I, Partners))
      return false;
    insertAll(All, Partners);
    isa<StoreInst>(I) ? Into.In.push_back(&I->getOperandUse(0)) : void(Into.Out.insert(I));
  }
  return true;
}

bool gatherInVectors(Members &All, Group &Into) {
  for (size_t Next = 0; Next < All.size(); ++Next) {
    Instruction *I = All[Next];
    if (isa<ExtractElementInst>(I)) {
      Into.Out.insert(I);
      continue;
    }
    if (!isa<InsertElementInst, ShuffleVectorInst, PHINode, SelectInst, FreezeInst>(I))
      return false;
    for (Use &Operand : I->operands())
      if (Operand->getType()->isPointerTy())
        Into.In.push_back(&Operand);
      else if (Operand->getType()->isPtrOrPtrVectorTy() && isa<Instruction>(Operand))
        All.insert(cast<Instruction>(Operand));
      else if (Operand->getType()->isPtrOrPtrVectorTy() && !isa<UndefValue>(Operand))
        return false;
    for (User *U : I->users())
      All.insert(cast<Instruction>(U));
  }
  return true;
}

bool findPointees(Group &Found, const scratch_target &Target) {
  uint64_t Bytes = 0;
  for (Use *Pointer : Found.In) {
    const DataLayout &DL = cast<Instruction>(Pointer->getUser())->getDataLayout();
    unsigned Space = Pointer->get()->getType()->getPointerAddressSpace();
    if ((Space != Target.alloca_space && Space != Target.generic_space) || DL.isNonIntegralAddressSpace(Space))
      return false;
    SmallVector<const Value *> Bases;
    getUnderlyingObjects(*Pointer, Bases, nullptr, /*MaxLookup=*/32);
    for (const Value *Base : Bases) {
      auto *I = dyn_cast<Instruction>(const_cast<Value *>(Base));
      if (isa<UndefValue>(Base) || (I && Found.Out.contains(I)))
        continue;
      auto *Alloca = dyn_cast_or_null<AllocaInst>(I);
      if (!Alloca || !Alloca->isStaticAlloca() || Alloca->isSwiftError() || Alloca->hasMetadata(RemainderMark) ||
          Alloca->getAddressSpace() != Target.alloca_space || Alloca->getAllocatedType()->isScalableTy())
        return false;
      if (Found.Pointees.insert(Alloca))
        Bytes = SaturatingAdd(Bytes, Alloca->getAllocationSize(DL)->getFixedValue());
    }
  }
  return !Found.Pointees.empty() && Bytes <= SCRATCH_LARGEST_OBJECT;
}

/// The joined alloca is live throughout.
AllocaInst *join(ArrayRef<AllocaInst *> Parts) {
  if (Parts.size() == 1)
    return Parts.front();
  Function &F = *Parts.front()->getFunction();
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  AllocaInst *Whole = B.CreateAlloca(B.getInt8Ty(), Parts.front()->getAddressSpace());
  B.SetInsertPointPastAllocas(&F);
  uint64_t Bytes = 0;
  SmallVector<Value *> Addresses;
  for (AllocaInst *Part : Parts) {
    Bytes = alignTo(Bytes, Part->getAlign());
    Addresses.push_back(B.CreateInBoundsPtrAdd(Whole, B.getInt32(Bytes)));
    Bytes += Part->getAllocationSize(F.getDataLayout())->getFixedValue();
    Whole->setAlignment(std::max(Whole->getAlign(), Part->getAlign()));
  }
  Whole->setAllocatedType(ArrayType::get(B.getInt8Ty(), Bytes));
  Whole->takeName(Parts.front());
  for (auto [Part, Address] : zip(Parts, Addresses)) {
    for (User *U : make_early_inc_range(Part->users()))
      if (isa<LifetimeIntrinsic>(U))
        cast<Instruction>(U)->eraseFromParent();
    Part->replaceAllUsesWith(Address);
    Part->eraseFromParent();
  }
  return Whole;
}

void keepOffsets(const Group &Found) {
  AllocaInst *Base = join(Found.Pointees.getArrayRef());
  Base->moveBefore(Base->getParent()->begin());
  Type *Pointer = Found.In.front()->get()->getType(), *Number = Base->getDataLayout().getIntPtrType(Pointer);
  for (Instruction *Out : Found.Out) {
    SmallVector<Use *> Uses(make_pointer_range(Out->uses()));
    IRBuilder<> B(Out->getNextNode());
    Value *Start = B.CreateAddrSpaceCast(Base, Pointer),
          *Address = B.CreatePtrAdd(Start, B.CreatePtrToInt(Out, Number));
    for (Use *U : Uses)
      U->set(Address);
  }
  for (Use *In : Found.In) {
    IRBuilder<> B(cast<Instruction>(In->getUser()));
    Value *Start = B.CreatePtrToInt(B.CreateAddrSpaceCast(Base, Pointer), Number);
    In->set(B.CreateIntToPtr(B.CreateSub(B.CreatePtrToInt(*In, Number), Start), Pointer));
  }
}

bool putsObjectAway(const Instruction &I) {
  if (!isa<StoreInst, InsertElementInst>(I))
    return false;
  const Value *Put = I.getOperand(isa<InsertElementInst>(I));
  SmallVector<const Value *> Bases;
  if (Put->getType()->isPointerTy())
    getUnderlyingObjects(Put, Bases);
  return any_of(Bases, IsaPred<AllocaInst>);
}

} // namespace

bool scratch::storesObjectPointers(Function &F) { return any_of(instructions(F), putsObjectAway); }

bool scratch::storeOffsets(Function &F, scratch_placer &Placer) {
  PointerSlots Slots(F, Placer);
  SmallVector<Group> Groups;
  SmallPtrSet<Instruction *, 32> Seen;
  SmallPtrSet<AllocaInst *, 8> Taken;
  for (Instruction &I : instructions(F)) {
    if (Seen.contains(&I) || !putsObjectAway(I))
      continue;
    Members All;
    All.insert(&I);
    Group Found;
    bool IsClosed = isa<StoreInst>(I) ? gatherInMemory(All, Slots, Found) : gatherInVectors(All, Found);
    insertAll(Seen, All);
    if (!IsClosed || !findPointees(Found, Placer.Target))
      continue;
    // Joining deletes allocas, so a second group that names one of them waits for the next round.
    if (none_of(Found.Pointees, [&](AllocaInst *Alloca) { return Taken.contains(Alloca); })) {
      if (Found.Pointees.size() > 1)
        insertAll(Taken, Found.Pointees);
      Groups.push_back(std::move(Found));
    }
  }
  for_each(Groups, keepOffsets);
  Placer.forget(F);
  return !Groups.empty();
}
