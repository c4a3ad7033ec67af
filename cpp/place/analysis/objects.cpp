// Finds the objects: each alloca with all its uses, joined with the allocas whose addresses meet it.
//
//   %p = select i1 %c, ptr %a, ptr %b    ; joins %a and %b into one object, with %b after %a
//   %q = getelementptr i32, ptr %p, i32 %i
//   store i32 0, ptr %q                  ; an access
//   call void @f(ptr %q)                 ; a blocker
//
// The first sweep follows each alloca's address forwards through pointer and integer arithmetic, with union-find for
// addresses that meet. The second sorts every use of such an address: an access, an observer of the address, a marker,
// or a blocker. Whatever is not known to be one of the first three is a blocker, so an object without one has all its
// accesses listed, and no other code can have its address.

#include "place/analysis/parts.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include <deque>

using namespace llvm;
using namespace scratch;

Marker scratch::markerKind(const CallBase &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::lifetime_start:
    return Marker::LifetimeStart;
  case Intrinsic::lifetime_end:
    return Marker::LifetimeEnd;
  case Intrinsic::objectsize:
    return Marker::ObjectSize;
  case Intrinsic::assume:
  case Intrinsic::fake_use:
  case Intrinsic::invariant_end:
  case Intrinsic::invariant_start:
  case Intrinsic::prefetch:
  case Intrinsic::var_annotation:
    return Marker::Hint;
  default:
    StringRef Name = Call.getCalledOperand()->getName();
    if (Name.starts_with(VgprLifetimeStart))
      return Marker::LifetimeStart;
    return Name.starts_with(VgprLifetimeEnd) ? Marker::LifetimeEnd : Marker::None;
  }
}

bool scratch::keepsAddress(const Instruction &I) {
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return is_contained(
        {Intrinsic::launder_invariant_group, Intrinsic::strip_invariant_group, Intrinsic::ptr_annotation},
        Call->getIntrinsicID());
  return isa<AddrSpaceCastInst, BitCastInst, FreezeInst>(I) && I.getType()->isPointerTy();
}

namespace {

/// An integer this narrow holds an address's low bits, which depend on alignment alone and cannot be an address again.
constexpr unsigned LowBits = 16;

const APInt *constantOperand(const Instruction &I, unsigned Index) {
  auto *Constant = dyn_cast<ConstantInt>(I.getOperand(Index));
  return Constant ? &Constant->getValue() : nullptr;
}

/// Whether the user of an address is an address in the same object, provided that its other operands are not.
bool carriesAddress(const Use &U) {
  auto &I = *cast<Instruction>(U.getUser());
  if (!I.getType()->isIntOrPtrTy())
    return false;
  switch (isAddressCast(I) ? unsigned(Instruction::PtrToInt) : I.getOpcode()) {
  case Instruction::PHI:
  case Instruction::Freeze:
  case Instruction::IntToPtr:
  case Instruction::ZExt:
  case Instruction::Add:
  case Instruction::Or:
    return true;
  case Instruction::Select:
    return U.getOperandNo() != 0;
  case Instruction::GetElementPtr:
  case Instruction::Sub:
    return U.getOperandNo() == 0;
  case Instruction::PtrToInt:
  case Instruction::Trunc:
    return I.getType()->getIntegerBitWidth() >= 32;
  case Instruction::And: {
    const APInt *Mask = constantOperand(I, 1);
    return Mask && Mask->getBitWidth() >= 32 && (*Mask)[Log2_64(ImaginedAddress)];
  }
  default:
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    return U.getOperandNo() == 0 && (keepsAddress(I) || (Call && Call->getIntrinsicID() == Intrinsic::ptrmask));
  }
}

/// Whether a value of this type is nothing but its bytes. Notes whether it has parts smaller than a word.
bool isPlainData(Type *T, const DataLayout &DL, bool &HasSmallParts) {
  if (T->isAggregateType())
    return all_of(T->subtypes(), [&](Type *Part) { return isPlainData(Part, DL, HasSmallParts); }) &&
           (HasSmallParts |= T->isStructTy() && cast<StructType>(T)->isPacked(), true);
  Type *Scalar = T->getScalarType();
  if (T->isScalableTy() || !(Scalar->isIntOrPtrTy() || Scalar->isFloatingPointTy()) ||
      DL.isNonIntegralPointerType(Scalar))
    return false;
  HasSmallParts |= DL.getTypeSizeInBits(Scalar) % 32 != 0;
  return true;
}

class Finder {
public:
  Finder(BlockOrder Blocks, const scratch_target &Target)
      : Blocks(Blocks), Reachable(Blocks.begin(), Blocks.end()), Target(Target),
        DL(Blocks.front()->getModule()->getDataLayout()) {}

  std::vector<Object> run() {
    followAddresses();
    joinRelatives();
    Classes.compress();
    Objects.resize(Classes.getNumClasses());
    Notes.resize(Objects.size());
    for (BasicBlock *Block : Blocks)
      for (Instruction &I : *Block) {
        if (Object *Obj = objectOf(&I))
          sortAddress(I, *Obj);
        for (Use &U : I.operands())
          if (Object *Obj = objectOf(U))
            sortUse(U, *Obj);
      }
    for (Object &Obj : Objects)
      finish(Obj);
    return std::move(Objects);
  }

private:
  /// Things that are harmless alone, and block an object together.
  struct Note {
    Instruction *Null = nullptr, *Zero = nullptr, *Integer = nullptr;
    bool Wanders = false;
  };

  void followAddresses() {
    SmallVector<Instruction *> Pending;
    // A difference is an address only if its right side is none, which is known once all else has been followed.
    std::deque<Instruction *> Differences;
    auto Reach = [&](Instruction *I, unsigned Root) {
      auto [Entry, IsNew] = RootOf.try_emplace(I, Root);
      if (IsNew)
        Pending.push_back(I);
      else
        Classes.join(Entry->second, Root);
    };
    for (BasicBlock *Block : Blocks)
      for (Instruction &I : *Block)
        if (isa<AllocaInst>(I)) {
          Classes.grow(RootOf.size() + 1);
          Reach(&I, RootOf.size());
        }
    while (!Pending.empty() || !Differences.empty()) {
      if (Pending.empty()) {
        Instruction *Difference = Differences.front();
        Differences.pop_front();
        if (!RootOf.contains(Difference->getOperand(1)))
          Reach(Difference, RootOf.lookup(Difference->getOperand(0)));
        continue;
      }
      Instruction *Address = Pending.pop_back_val();
      for (Use &U : Address->uses()) {
        auto *User = cast<Instruction>(U.getUser());
        if (!isLive(U) || !carriesAddress(U))
          continue;
        if (User->getOpcode() == Instruction::Sub)
          Differences.push_back(User);
        else
          Reach(User, RootOf.lookup(Address));
      }
    }
  }

  void joinRelatives() {
    for (BasicBlock *Block : Blocks)
      for (Instruction &I : *Block)
        if ((isa<ICmpInst>(I) || I.getOpcode() == Instruction::Sub) && bothAreAddresses(I))
          Classes.join(RootOf.lookup(I.getOperand(0)), RootOf.lookup(I.getOperand(1)));
  }

  bool isLive(const Use &U) const {
    auto *Phi = dyn_cast<PHINode>(U.getUser());
    return Reachable.contains(Phi ? Phi->getIncomingBlock(U) : cast<Instruction>(U.getUser())->getParent());
  }

  bool bothAreAddresses(const Instruction &I) const {
    return RootOf.contains(I.getOperand(0)) && RootOf.contains(I.getOperand(1));
  }

  Object *objectOf(const Value *V) {
    auto Entry = isa<Instruction>(V) ? RootOf.find(V) : RootOf.end();
    return Entry == RootOf.end() ? nullptr : &Objects[Classes[Entry->second]];
  }

  Note &noteOn(const Object &Obj) { return Notes[&Obj - Objects.data()]; }

  bool isGeneric(const Value *V) const {
    return V->getType()->isPointerTy() && V->getType()->getPointerAddressSpace() == Target.generic_space;
  }

  /// The first blocker is the one reported, but a volatile access gives way to any other, and all to a bad size.
  static void block(Object &Obj, scratch_blocker Why, Instruction &By) {
    if (Obj.Blocker <= SCRATCH_BLOCKER_VOLATILE ? Why > Obj.Blocker
                                                : Obj.hasLayout() && Why >= SCRATCH_BLOCKER_RUN_TIME_SIZE) {
      Obj.Blocker = Why;
      Obj.BlockedBy = &By;
    }
  }

  void escape(Object &Obj, scratch_blocker Why, Instruction &By, const Value *Address) {
    block(Obj, Why, By);
    Obj.Escapes = true;
    Obj.PinnedToSpace |= Address->getType()->isPointerTy() && !isGeneric(Address);
  }

  /// Checks a value that an address is chosen against or compared with.
  void meet(Object &Obj, Value *Other, Instruction &At) {
    if (RootOf.contains(Other) || isa<UndefValue>(Other))
      return;
    auto *Cast = dyn_cast<AddrSpaceCastOperator>(Other);
    Value *Inner = Cast ? Cast->getPointerOperand() : Other;
    if (isa<ConstantPointerNull>(Inner) && isGeneric(Inner)) {
      noteOn(Obj).Null = &At;
    } else if (isa<ConstantPointerNull>(Other)) {
      // Outside the generic space, zero is an address like any other, and the first in shared memory.
      noteOn(Obj).Zero = &At;
      Obj.PinnedToSpace = true;
    } else {
      escape(Obj, Other->getType()->isPointerTy() ? SCRATCH_BLOCKER_FOREIGN : SCRATCH_BLOCKER_INTEGER, At, Other);
    }
  }

  void sortAddress(Instruction &I, Object &Obj) {
    if (I.getType()->isPointerTy())
      Obj.Pointers.push_back(&I);
    if (auto *Alloca = dyn_cast<AllocaInst>(&I)) {
      addVariable(*Alloca, Obj);
    } else if (isa<PHINode, SelectInst>(I)) {
      for (Use &Choice : drop_begin(I.operands(), isa<SelectInst>(I)))
        if (isLive(Choice))
          meet(Obj, Choice, I);
    } else if (isa<BinaryOperator>(I) && bothAreAddresses(I)) {
      escape(Obj, SCRATCH_BLOCKER_INTEGER, I, &I);
    } else if (auto *Step = dyn_cast<GEPOperator>(&I)) {
      noteOn(Obj).Wanders |= !Step->isInBounds();
      if (Step->getSourceElementType()->isScalableTy())
        block(Obj, SCRATCH_BLOCKER_SCALABLE, I);
    } else if (isa<AddrSpaceCastInst, IntToPtrInst>(I)) {
      Obj.LeavesSpace = true;
      Obj.PinnedToSpace |= !isGeneric(&I);
    } else if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
      Obj.WideOffsets |= Call->getIntrinsicID() == Intrinsic::ptrmask;
    }
  }

  void addVariable(AllocaInst &Alloca, Object &Obj) {
    std::optional<TypeSize> Size = Alloca.getAllocationSize(DL);
    if (!Obj.Variables.empty())
      Obj.Numbers[&Alloca] = Obj.Variables.size();
    Obj.Variables.push_back({&Alloca, 0, Size ? Size->getKnownMinValue() : 0});
    Obj.Alignment = std::max(Obj.Alignment, Alloca.getAlign());
    if (Size && Size->isScalable())
      block(Obj, SCRATCH_BLOCKER_SCALABLE, Alloca);
    else if (!Size || !Alloca.isStaticAlloca())
      block(Obj, SCRATCH_BLOCKER_RUN_TIME_SIZE, Alloca);
    else if (Size->getFixedValue() > SCRATCH_LARGEST_OBJECT)
      block(Obj, SCRATCH_BLOCKER_HUGE, Alloca);
    else if (Alloca.hasMetadata(RemainderMark))
      block(Obj, SCRATCH_BLOCKER_REMAINDER, Alloca);
    else if (DL.isBigEndian())
      block(Obj, SCRATCH_BLOCKER_BIG_ENDIAN, Alloca);
    else if (Alloca.isSwiftError())
      escape(Obj, SCRATCH_BLOCKER_UNSUPPORTED, Alloca, &Alloca);
  }

  void sortUse(Use &U, Object &Obj) {
    auto &I = *cast<Instruction>(U.getUser());
    if (!isLive(U))
      return;
    if (U->getType()->isIntegerTy())
      return sortIntegerUse(U, Obj);
    if (isAddressCast(I)) {
      Obj.Observers.push_back(&I);
      Obj.PinnedToSpace |= !isGeneric(U);
      noteOn(Obj).Integer = &I;
      if (!RootOf.contains(&I) && I.getType()->getIntegerBitWidth() > LowBits)
        escape(Obj, SCRATCH_BLOCKER_INTEGER, I, U);
    } else if (isa<ICmpInst>(I)) {
      if (Obj.Observers.empty() || Obj.Observers.back() != &I)
        Obj.Observers.push_back(&I);
      meet(Obj, I.getOperand(1 - U.getOperandNo()), I);
    } else if (!carriesAddress(U) && !sortAccess(U, Obj)) {
      sortOtherUse(U, Obj);
    }
  }

  void sortIntegerUse(Use &U, Object &Obj) {
    auto &I = *cast<Instruction>(U.getUser());
    const APInt *Constant = I.getNumOperands() == 2 ? constantOperand(I, 1) : nullptr;
    bool Harmless = carriesAddress(U);
    if (isa<ICmpInst>(I))
      Harmless = bothAreAddresses(I) || (Constant && Constant->isZero());
    else if (I.getOpcode() == Instruction::Sub)
      Harmless |= bothAreAddresses(I);
    else if (I.getOpcode() == Instruction::And)
      Harmless |= Constant && Constant->getActiveBits() <= LowBits;
    else if (isa<TruncInst>(I))
      Harmless |= I.getType()->getIntegerBitWidth() <= LowBits;
    if (!Harmless)
      escape(Obj, SCRATCH_BLOCKER_INTEGER, I, U);
  }

  bool sortAccess(Use &U, Object &Obj) {
    auto &I = *cast<Instruction>(U.getUser());
    unsigned Operand = U.getOperandNo();
    auto Typed = [&](auto &Inst, Type *T, bool Reads, bool Writes) {
      if (Operand != Inst.getPointerOperandIndex())
        return false;
      if (!isPlainData(T, DL, Obj.SharesWords) || DL.getTypeStoreSize(T) > SCRATCH_LARGEST_OBJECT)
        block(Obj, SCRATCH_BLOCKER_UNSUPPORTED, I);
      else
        addAccess(Obj, {&I, Operand, DL.getTypeStoreSize(T), Inst.getAlign(), Reads, Writes}, /*IsSized=*/true);
      return true;
    };
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return Typed(*Load, I.getType(), true, false);
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return Typed(*Store, Store->getValueOperand()->getType(), false, true);
    if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
      return Typed(*Update, I.getType(), true, true);
    if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
      return Typed(*Exchange, Exchange->getNewValOperand()->getType(), true, true);
    if (!isa<MemSetInst, MemTransferInst>(I) || Operand > 1)
      return false;
    auto &Transfer = cast<MemIntrinsic>(I);
    auto *Length = dyn_cast<ConstantInt>(Transfer.getLength());
    uint64_t Bytes = Length ? Length->getLimitedValue(SCRATCH_LARGEST_OBJECT + 1) : 0;
    Align Alignment = Transfer.getParamAlign(Operand).valueOrOne();
    addAccess(Obj, {&I, Operand, Bytes, Alignment, Operand == 1, Operand == 0}, Length != nullptr);
    return true;
  }

  static void addAccess(Object &Obj, Access New, bool IsSized) {
    New.OutOfBounds = IsSized && New.Bytes == 0;
    Obj.Accesses.push_back(New);
    if (New.Inst->isVolatile()) {
      Obj.HasVolatile = true;
      block(Obj, SCRATCH_BLOCKER_VOLATILE, *New.Inst);
    }
  }

  void sortOtherUse(Use &U, Object &Obj) {
    auto &I = *cast<Instruction>(U.getUser());
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      return escape(Obj, isa<GetElementPtrInst>(I) ? SCRATCH_BLOCKER_UNSUPPORTED : SCRATCH_BLOCKER_ESCAPE, I, U);
    if (markerKind(*Call) == Marker::None) {
      Obj.Calls.push_back(Call);
      // What unseen code does with a pointer may depend on where it points.
      Function *Callee = Call->getCalledFunction();
      Obj.PinnedToSpace |= !Callee || Callee->isDeclaration() || !Call->isArgOperand(&U);
      return escape(Obj, SCRATCH_BLOCKER_CALL, I, U);
    }
    Obj.Markers.push_back(Call);
    if (Call->getIntrinsicID() == Intrinsic::var_annotation)
      Obj.Annotation = joinAnnotations(Obj.Annotation, annotationIn(Call->getArgOperand(1)));
  }

  void finish(Object &Obj) {
    Note &Seen = noteOn(Obj);
    Instruction *Nothing = Seen.Zero ? Seen.Zero : Seen.Null;
    bool HasOtherNull = any_of(Obj.Pointers, [&](Instruction *Pointer) { return !isGeneric(Pointer); });
    if ((Seen.Zero && Seen.Null) || (Seen.Integer && Nothing && HasOtherNull))
      block(Obj, SCRATCH_BLOCKER_UNSUPPORTED, *Nothing);
    Obj.WideOffsets |= Seen.Integer || (Seen.Wanders && !Obj.Observers.empty());
    if (Obj.hasLayout())
      layOut(Obj);
  }

  static void layOut(Object &Obj) {
    // An access that claims more alignment than its variable has works as it does in memory, if only by luck.
    Align Least(WordBytes);
    for (const Access &A : Obj.Accesses)
      Least = std::max(Least, std::min(A.Alignment, Align(WidestPiece)));
    for (Variable &V : Obj.Variables) {
      V.Start = alignTo(Obj.Bytes, std::max(Least, V.Alloca->getAlign()));
      Obj.Bytes = V.Start + V.Bytes;
    }
    Obj.Alignment = std::max(Obj.Alignment, Least);
    if (Obj.Bytes == 0 || Obj.Bytes > SCRATCH_LARGEST_OBJECT || Obj.Alignment.value() > SCRATCH_LARGEST_OBJECT)
      block(Obj, Obj.Bytes ? SCRATCH_BLOCKER_HUGE : SCRATCH_BLOCKER_EMPTY, *Obj.Variables.front().Alloca);
  }

  BlockOrder Blocks;
  SmallPtrSet<const BasicBlock *, 32> Reachable;
  const scratch_target &Target;
  const DataLayout &DL;
  /// For each pointer or integer that is an address in some alloca, that alloca's number.
  DenseMap<const Value *, unsigned> RootOf;
  IntEqClasses Classes;
  std::vector<Object> Objects;
  std::vector<Note> Notes;
};

} // namespace

std::vector<Object> scratch::findObjects(BlockOrder Blocks, const scratch_target &Target) {
  return Finder(Blocks, Target).run();
}
