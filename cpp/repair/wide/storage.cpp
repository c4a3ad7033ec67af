// Memory keeps its bytes and changes only its declared type. Addresses into it become byte offsets, computed from the
// old types, so that they cannot move. SPIR-V has no array of no elements either, so private memory that holds one
// becomes bytes in the same way.

#include "../support.h"
#include "steps.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace scratch::repair {
namespace {

class Storage {
public:
  Storage(Module &M, WideTypes &Types) : M(M), DL(M.getDataLayout()), Types(Types) {}

  bool run() {
    for (GlobalVariable &Global : M.globals())
      retype(Global);
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        foldOperands(I);
    Changed |=
        convertUsersOfConstantsToInstructions(Unfolded, nullptr, /*RemoveDeadConstants=*/false, /*IncludeSelf=*/true);
    for (Function &F : M) {
      F.setAttributes(retyped(F.getAttributes(), F.arg_size()));
      for (Instruction &I : make_early_inc_range(instructions(F)))
        retype(I);
    }
    return Changed;
  }

private:
  void retype(GlobalVariable &Global) {
    Type *Old = Global.getValueType();
    Constant *Initial = Global.hasInitializer() ? folded(Global.getInitializer()) : nullptr;
    if (!Old->isSized() || (!Types.isWide(Old) && (!Initial || Initial == Global.getInitializer())))
      return;
    Type *New = Types.storage(Old);
    Constant *Stored = Initial ? asStored(Initial, New) : nullptr;
    if (Initial && !Stored)
      M.getContext().emitError("scratch: cannot split the wide integers in the initialiser of " + Global.getName() +
                               ": they are not plain numbers");
    if (!Global.getAlign())
      Global.setAlignment(Global.getPointerAlignment(DL));
    Global.replaceInitializer(Stored ? Stored : PoisonValue::get(New));
    if (!Initial)
      Global.setInitializer(nullptr);
    Changed = true;
  }

  /// Null if the bytes are not known.
  Constant *asStored(Constant *Old, Type *New) {
    if (Old->getType() == New)
      return Old;
    if (isa<UndefValue>(Old))
      return isa<PoisonValue>(Old) ? PoisonValue::get(New) : UndefValue::get(New);
    if (Old->isNullValue())
      return Constant::getNullValue(New);
    bool AsBytes = New->isArrayTy() && New->getArrayElementType()->isIntegerTy(8);
    if (!AsBytes && isWideNumber(Old->getType())) {
      IRBuilder<> Folder(M.getContext());
      bool Plain = !isa<ConstantExpr>(Old) && !Old->containsConstantExpression();
      return Plain ? cast<Constant>(reinterpret(Folder, Old, New)) : nullptr;
    }
    SmallVector<Constant *> Members;
    for (unsigned Index = 0; Index < memberCount(New); ++Index) {
      Type *Each = memberType(New, Index);
      Members.push_back(AsBytes ? ConstantFoldLoadFromConst(Old, Each, APInt(WordBits, Index), DL)
                                : asStored(Old->getAggregateElement(Index), Each));
      if (!Members.back())
        return nullptr;
    }
    return aggregate(New, Members);
  }

  static Constant *aggregate(Type *Whole, ArrayRef<Constant *> Members) {
    if (auto *Record = dyn_cast<StructType>(Whole))
      return ConstantStruct::get(Record, Members);
    return Whole->isArrayTy() ? ConstantArray::get(cast<ArrayType>(Whole), Members) : ConstantVector::get(Members);
  }

  bool namesWide(const User &Checked) {
    const auto *Address = dyn_cast<GEPOperator>(&Checked);
    return Types.touchesWide(Checked) || (Address && Types.isWide(Address->getSourceElementType()));
  }

  /// Folds the expressions in `Old` that name a wide type, which turns addresses into byte offsets.
  Constant *folded(Constant *Old) {
    if (!isa<ConstantExpr, ConstantAggregate>(Old))
      return Old;
    if (Constant *Known = Folded.lookup(Old))
      return Known;
    SmallVector<Constant *> Operands;
    for (Value *Operand : Old->operand_values())
      Operands.push_back(folded(cast<Constant>(Operand)));
    bool Rebuilt = !equal(Operands, Old->operand_values());
    Constant *New = Old;
    if (auto *Expression = dyn_cast<ConstantExpr>(Old); Expression && (Rebuilt || namesWide(*Old)))
      New = ConstantFoldConstant(Expression->getWithOperands(Operands), DL);
    else if (Rebuilt)
      New = aggregate(Old->getType(), Operands);
    if (isa<ConstantExpr>(New) && namesWide(*New))
      Unfolded.push_back(New);
    return Folded[Old] = New;
  }

  void foldOperands(Instruction &I) {
    for (Use &Operand : I.operands())
      if (auto *Old = dyn_cast<Constant>(Operand); Old && folded(Old) != Old) {
        Operand.set(folded(Old));
        Changed = true;
      }
  }

  void retype(Instruction &I) {
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      Call->setAttributes(retyped(Call->getAttributes(), Call->arg_size()));
    } else if (auto *Object = dyn_cast<AllocaInst>(&I); Object && hasStorage(Object->getAllocatedType())) {
      Object->setAllocatedType(storage(Object->getAllocatedType()));
      Changed = true;
    } else if (auto *Address = dyn_cast<GetElementPtrInst>(&I);
               Address && hasStorage(Address->getSourceElementType())) {
      IRBuilder<> B(Address);
      Value *Base = Address->getPointerOperand(), *Offset = emitGEPOffset(&B, DL, Address);
      Address->replaceAllUsesWith(B.CreatePtrAdd(Base, Offset, Address->getName(), Address->getNoWrapFlags()));
      Address->eraseFromParent();
      Changed = true;
    }
  }

  bool hasEmptyArray(Type *Checked) {
    if (!Checked->isAggregateType() || !Checked->isSized() || Checked->isScalableTy())
      return false;
    if (auto Known = Emptiness.find(Checked); Known != Emptiness.end())
      return Known->second;
    bool Result = (Checked->isArrayTy() && Checked->getArrayNumElements() == 0) ||
                  any_of(Checked->subtypes(), [&](Type *Inner) { return hasEmptyArray(Inner); });
    return Emptiness[Checked] = Result;
  }

  Type *storage(Type *Old) {
    if (hasEmptyArray(Old))
      return ArrayType::get(Type::getInt8Ty(M.getContext()), std::max<uint64_t>(DL.getTypeAllocSize(Old), 1));
    return Types.isWide(Old) ? Types.storage(Old) : Old;
  }

  bool hasStorage(Type *Old) { return storage(Old) != Old; }

  AttributeList retyped(AttributeList Attributes, unsigned Count) {
    LLVMContext &Context = M.getContext();
    for (unsigned Index = 0; Index < Count; ++Index)
      for (Attribute Typed : Attributes.getParamAttrs(Index)) {
        if (!Typed.isTypeAttribute() || !hasStorage(Typed.getValueAsType()) ||
            DL.getTypeAllocSize(Typed.getValueAsType()).isZero())
          continue;
        Type *Old = Typed.getValueAsType();
        Attributes = Attributes.replaceAttributeTypeAtIndex(Context, AttributeList::FirstArgIndex + Index,
                                                            Typed.getKindAsEnum(), storage(Old));
        // Where no alignment is stated, the type gives it.
        if (!Attributes.getParamAlignment(Index) && !Typed.hasAttribute(Attribute::ElementType))
          Attributes = Attributes.addParamAttribute(Context, Index,
                                                    Attribute::getWithAlignment(Context, DL.getABITypeAlign(Old)));
        Changed = true;
      }
    return Attributes;
  }

  Module &M;
  const DataLayout &DL;
  WideTypes &Types;
  DenseMap<Constant *, Constant *> Folded;
  DenseMap<Type *, bool> Emptiness;
  /// Wide expressions that only instructions can compute.
  SmallVector<Constant *> Unfolded;
  bool Changed = false;
};

} // namespace

bool retypeStorage(Module &M, WideTypes &Types) { return Storage(M, Types).run(); }

} // namespace scratch::repair
