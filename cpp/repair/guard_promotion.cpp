// scratch-guard-promotion: removes the shapes on which AMDGPU's own promotion of allocas goes wrong in LLVM 22.
//
// - Promotion to a vector makes invalid casts when a vector access meets pointer elements, when a vector of pointers
//   meets any elements, and when pointers of two widths meet. Objects and vector accesses use integers in their place.
// - Promotion to LDS rebuilds invariant markers on the start of the object, whatever they pointed to. The markers are
//   only hints, so they go.
//
// That promotion runs inside the inliner's pipeline and again in llc, so this runs before the optimiser and after it.

#include "support.h"
#include "unit.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;
using namespace scratch::repair;

namespace {

/// Any generic pointer of unknown origin counts, since inlining may show that it is private.
bool mayBePrivate(const Value *Pointer, scratch_spaces Spaces) {
  auto Reaches = [&](const Value *Checked) {
    return is_contained({Spaces.alloca_space, Spaces.generic_space}, Checked->getType()->getPointerAddressSpace());
  };
  const Value *Origin = getUnderlyingObject(Pointer);
  return Reaches(Pointer) && Reaches(Origin) && !isa<GlobalValue>(Origin);
}

/// Whether all accesses, now and after inlining, are to one element at a time.
bool accessedByElement(AllocaInst &Object, Type *Element) {
  const DataLayout &DL = Object.getDataLayout();
  for (SmallVector<Value *> Pointers{&Object}; !Pointers.empty();) {
    Value *Pointer = Pointers.pop_back_val();
    for (User *Next : Pointer->users()) {
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(Next)) {
        Pointers.push_back(Next);
      } else if (isa<LoadInst, StoreInst>(Next)) {
        Type *Accessed = getLoadStoreType(Next);
        bool Escapes = isa<StoreInst>(Next) && Next->getOperand(0) == Pointer;
        if (Escapes || !Accessed->isIntOrPtrTy() || DL.getTypeSizeInBits(Accessed) != DL.getTypeSizeInBits(Element))
          return false;
      } else if (!isa<LifetimeIntrinsic, MemSetInst>(Next)) {
        return false;
      }
    }
  }
  return true;
}

bool holdIntegers(AllocaInst &Object) {
  const DataLayout &DL = Object.getDataLayout();
  Type *Whole = Object.getAllocatedType(), *Element = Whole;
  while (isa<ArrayType, FixedVectorType>(Element))
    Element = Element->getContainedType(0);
  if (Element == Whole || !Element->isPointerTy() || accessedByElement(Object, Element))
    return false;
  // A pointer with padding is never promoted.
  Type *Integer = DL.getIntPtrType(Element);
  uint64_t Stride = DL.getTypeAllocSize(Element);
  if (Stride != DL.getTypeAllocSize(Integer))
    return false;
  Object.setAllocatedType(ArrayType::get(Integer, DL.getTypeAllocSize(Whole) / Stride));
  return true;
}

bool accessIntegers(Instruction &Access, scratch_spaces Spaces) {
  Type *Accessed = getLoadStoreType(&Access);
  if (!Accessed->isVectorTy() || !Accessed->isPtrOrPtrVectorTy() || Access.isAtomic() || Access.isVolatile() ||
      !mayBePrivate(getLoadStorePointerOperand(&Access), Spaces))
    return false;
  IRBuilder<> B(&Access);
  Type *Integers = Access.getDataLayout().getIntPtrType(Accessed);
  if (auto *Store = dyn_cast<StoreInst>(&Access)) {
    Store->setOperand(0, B.CreatePtrToInt(Store->getValueOperand(), Integers));
    return true;
  }
  auto &Load = cast<LoadInst>(Access);
  LoadInst *Plain = B.CreateAlignedLoad(Integers, Load.getPointerOperand(), Load.getAlign());
  Plain->setAAMetadata(Load.getAAMetadata());
  Value *Pointers = B.CreateIntToPtr(Plain, Accessed);
  Pointers->takeName(&Load);
  Load.replaceAllUsesWith(Pointers);
  Load.eraseFromParent();
  return true;
}

bool dropMarker(IntrinsicInst &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::launder_invariant_group:
  case Intrinsic::strip_invariant_group:
    Call.replaceAllUsesWith(Call.getArgOperand(0));
    break;
  case Intrinsic::invariant_start:
    Call.replaceAllUsesWith(PoisonValue::get(Call.getType()));
    break;
  case Intrinsic::invariant_end:
    break;
  default:
    return false;
  }
  Call.eraseFromParent();
  return true;
}

} // namespace

bool scratch_guard_promotion(scratch_unit *Unit, scratch_spaces Spaces) {
  bool HasObjects = any_of(Unit->M, [](Function &F) { return any_of(instructions(F), IsaPred<AllocaInst>); });
  bool Changed = false;
  for (Function &F : Unit->M) {
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      // Without the markers that bound a group, no access may claim to be in one.
      if (I.hasMetadata(LLVMContext::MD_invariant_group)) {
        I.setMetadata(LLVMContext::MD_invariant_group, nullptr);
        Changed = true;
      }
      if (auto *Call = dyn_cast<IntrinsicInst>(&I))
        Changed |= dropMarker(*Call);
      else if (HasObjects && isa<LoadInst, StoreInst>(I))
        Changed |= accessIntegers(I, Spaces);
    }
    for (AllocaInst *Object : instructionsOf<AllocaInst>(F))
      Changed |= holdIntegers(*Object);
  }
  return Changed;
}
