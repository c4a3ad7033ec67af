// Homes that keep an object's accesses, and only move its address to another address space.
//
//   %a = alloca [5 x i32]    =>    %a = addrspacecast (@slabs + 20 * %thread) to ptr
//
// Each thread has bytes of its own, so every use of the address, seen or not, works as before unless it asks which
// space the address is in. The analysis rules that out.

#include "place/homes/homes.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

using namespace llvm;
using namespace scratch;

namespace {

/// The same null or undefined pointer in another address space.
Constant *constantIn(PointerType *Space, Constant *Old) {
  if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(Old))
    return ConstantExpr::getAddrSpaceCast(cast<Constant>(Cast->getPointerOperand()), Space);
  if (Old->isNullValue())
    return ConstantPointerNull::get(Space);
  return isa<PoisonValue>(Old) ? PoisonValue::get(Space) : UndefValue::get(Space);
}

/// Makes an overloaded intrinsic's declaration fit its operands again.
void redeclare(CallBase &Call) {
  SmallVector<Type *> Parameters, Overloads;
  for (Value *Arg : Call.args())
    Parameters.push_back(Arg->getType());
  Intrinsic::getIntrinsicSignature(Call.getIntrinsicID(), FunctionType::get(Call.getType(), Parameters, false),
                                   Overloads);
  Call.setCalledFunction(Intrinsic::getOrInsertDeclaration(Call.getModule(), Call.getIntrinsicID(), Overloads));
}

/// Changes the type of the pointers that are in the allocas' own space, and mends their users. Casts to the generic
/// space end the change.
void changeSpace(Object &Obj, PointerType *Space) {
  Type *Old = Obj.Variables.front().Alloca->getType();
  SmallSetVector<Instruction *, 16> Users;
  for (Instruction *Pointer : Obj.Pointers)
    if (Pointer->getType() == Old) {
      Pointer->mutateType(Space);
      for (User *U : Pointer->users())
        Users.insert(cast<Instruction>(U));
    }
  for (Instruction *User : Users) {
    if (isa<PHINode, SelectInst, ICmpInst>(User))
      for (Use &Operand : User->operands())
        if (Operand->getType() == Old && isa<Constant>(Operand))
          Operand = constantIn(Space, cast<Constant>(Operand));
    if (auto *Call = dyn_cast<IntrinsicInst>(User)) {
      // An address in the new space may be zero.
      for (unsigned Arg = 0; Arg < Call->arg_size(); ++Arg)
        Call->removeParamAttr(Arg, Attribute::NonNull);
      redeclare(*Call);
    }
  }
}

void markLifetime(StringRef Name, AllocaInst &Alloca, BasicBlock::iterator Before) {
  Builder B(Before->getParent(), Before);
  std::string Overloaded = (Name + ".p" + Twine(Alloca.getAddressSpace())).str();
  B.CreateCall(Alloca.getModule()->getOrInsertFunction(Overloaded, B.getVoidTy(), Alloca.getType()), &Alloca);
}

} // namespace

void scratch::moveToSlab(Object &Obj, Value *Base, Instruction &Start, const scratch_target &Target) {
  Builder B(&Start);
  B.SetCurrentDebugLocation({});
  if (Obj.Variables.front().Alloca->getAddressSpace() != Target.generic_space)
    changeSpace(Obj, cast<PointerType>(Base->getType()));
  for (Variable &V : Obj.Variables) {
    Value *Address = V.Start ? B.CreateInBoundsPtrAdd(Base, B.getInt32(V.Start)) : Base;
    V.Alloca->replaceAllUsesWith(B.CreateAddrSpaceCast(Address, V.Alloca->getType()));
    V.Alloca->eraseFromParent();
  }
}

void scratch::moveToVgprSpace(Object &Obj, unsigned Offset, const scratch_target &Target) {
  SmallVector<std::tuple<bool, AllocaInst *, CallBase *>> Lifetimes;
  SmallPtrSet<AllocaInst *, 4> Started;
  for (CallBase *Call : Obj.Markers) {
    auto *Alloca = cast<AllocaInst>(markedPointer(*Call));
    bool Starts = markerKind(*Call) == Marker::LifetimeStart;
    Lifetimes.emplace_back(Starts, Alloca, Call);
    if (Starts)
      Started.insert(Alloca);
  }
  LLVMContext &Context = Obj.Variables.front().Alloca->getContext();
  changeSpace(Obj, PointerType::get(Context, Target.vgpr_space));
  for (auto [Starts, Alloca, Call] : Lifetimes) {
    markLifetime(Starts ? VgprLifetimeStart : VgprLifetimeEnd, *Alloca, Call->getIterator());
    Function *Former = Call->getCalledFunction();
    Call->eraseFromParent();
    if (Former->use_empty())
      Former->eraseFromParent();
  }
  for (Variable &V : Obj.Variables) {
    auto Number = [&](uint64_t N) { return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), N)); };
    V.Alloca->setAlignment(std::max(V.Alloca->getAlign(), Align(WordBytes)));
    V.Alloca->setMetadata("amdgpu.allocated.vgprs",
                          MDNode::get(Context, {Number(Offset + V.Start), Number(alignTo(V.Bytes, WordBytes))}));
    if (!Started.contains(V.Alloca))
      markLifetime(VgprLifetimeStart, *V.Alloca, std::next(V.Alloca->getIterator()));
  }
}
