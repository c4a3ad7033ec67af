// scratch-byval: a byval parameter outside the alloca address space moves into it.
//
//   call @f(ptr addrspace(1) byval(%T) %g)    =>    %t = alloca %T; memcpy(%t, %g)
//                                                   call @f(ptr addrspace(5) byval(%T) %t)
//
// The callee casts the parameter back to the type that its body expects. A caller whose object is not private copies it
// to a private temporary first. The parameter stays byval, so the inliner and the back ends see the form that they
// support, and the bytes travel as they did.
//
// A function that other modules can call keeps its signature, and this module uses a repaired copy of it.

#include "support.h"
#include "unit.h"
#include "widen_casts.h"

#include <llvm/ADT/DenseSet.h>

using namespace llvm;
using namespace scratch::repair;

namespace {

bool hasAlias(const Function &F) { return any_of(F.users(), IsaPred<GlobalAlias, GlobalIFunc>); }

/// Whether the use only names the function to the linker or the driver, as `llvm.used` does.
bool onlyLists(const Use &Mention) {
  auto IsList = [](const User *Holder) {
    return isa<GlobalVariable>(Holder) && Holder->getName().starts_with("llvm.");
  };
  const User *Array = Mention.getUser();
  return isa<ConstantArray>(Array) && all_of(Array->users(), IsList);
}

class ByvalRepair {
public:
  ByvalRepair(Module &M, scratch_spaces Spaces)
      : M(M), Spaces(Spaces), Private(PointerType::get(M.getContext(), Spaces.alloca_space)) {}

  bool run() {
    SmallVector<Function *> Faulty;
    for (Function &F : M) {
      F.removeDeadConstantUsers();
      if (!F.isIntrinsic() && repairedType(F) != F.getFunctionType())
        Faulty.push_back(&F);
    }
    for (Function *F : Faulty)
      if (isForeign(*F) && F->hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true))
        ForeignTypes.insert(F->getFunctionType());

    // All copies are made before any function changes, so that each has its own casts.
    SmallVector<Function *> Owned;
    for (Function *F : Faulty)
      if (Function *Own = takeOver(*F))
        Owned.push_back(Own);
    for (Function *F : Owned)
      Repaired.insert(repairFunction(*F));
    bool Changed = !Owned.empty();
    for (Function &F : M)
      for (CallBase *Call : instructionsOf<CallBase>(F))
        Changed |= repairCall(*Call);
    widenCasts(Casts, Spaces.generic_space);
    return Changed;
  }

private:
  /// Whether a call may end up in a body that this module does not have.
  static bool isForeign(const Function &F) { return F.isDeclaration() || F.isInterposable() || hasAlias(F); }

  FunctionType *repairedType(FunctionType *Old, function_ref<bool(unsigned)> IsByval) const {
    SmallVector<Type *> Parameters(Old->params());
    for (auto [Index, Parameter] : enumerate(Parameters))
      if (Parameter->isPointerTy() && IsByval(Index))
        Parameter = Private;
    return FunctionType::get(Old->getReturnType(), Parameters, Old->isVarArg());
  }

  FunctionType *repairedType(const Function &F) const {
    return repairedType(F.getFunctionType(), [&](unsigned Index) { return F.getArg(Index)->hasByValAttr(); });
  }

  /// Returns the function whose signature may change in place of `F`, if there is one.
  Function *takeOver(Function &F) {
    if (isForeign(F))
      return nullptr;
    // A call through a pointer of this type may reach a foreign function, so all that it may reach keep the old form.
    bool PointersMove = !ForeignTypes.contains(F.getFunctionType());
    auto Moves = [&](const Use &Mention) {
      const auto *Call = dyn_cast<CallBase>(Mention.getUser());
      return (Call && Call->isCallee(&Mention)) || (PointersMove && !onlyLists(Mention));
    };
    if (F.isDiscardableIfUnused() && !scratch::isKernel(F) && all_of(F.uses(), Moves)) {
      F.setLinkage(GlobalValue::InternalLinkage);
      F.setComdat(nullptr);
      return &F;
    }
    if (!F.hasLocalLinkage())
      reportWarning(F, "the external signature of " + F.getName() + " cannot change, so calls from other modules " +
                           fault());
    if (none_of(F.uses(), Moves))
      return nullptr;
    Function *Copy = internalCopy(F, ".byval");
    F.replaceUsesWithIf(Copy, Moves);
    return Copy;
  }

  Function *repairFunction(Function &F) {
    return retypeFunction(F, repairedType(F), [&](IRBuilderBase &B, Value *Copy, Type *Expected) {
      return Casts.emplace_back(B.Insert(new AddrSpaceCastInst(Copy, Expected)));
    });
  }

  bool repairCall(CallBase &Call) {
    auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
    auto ByvalType = [&](unsigned Index) {
      Type *Named = Call.getParamByValType(Index);
      return Named || !Callee ? Named : Callee->getParamByValType(Index);
    };
    auto IsFaulty = [&](const Use &Passed) {
      return Passed->getType()->isPointerTy() && Passed->getType() != Private && ByvalType(Passed.getOperandNo());
    };
    if (none_of(Call.args(), IsFaulty) || isa<IntrinsicInst>(Call) || Call.isInlineAsm())
      return false;
    FunctionType *Old = Call.getFunctionType(), *New = repairedType(Old, ByvalType);
    if (New != Old && (Callee ? !Repaired.contains(Callee) : ForeignTypes.contains(Old))) {
      StringRef Reached = Callee ? Callee->getName() : "a function that this call may reach";
      reportWarning(Call, "the external signature of " + Reached + " cannot change, so its callers " + fault());
      return false;
    }
    for (Use &Passed : Call.args())
      if (IsFaulty(Passed))
        Passed.set(privateSource(Call, Passed.getOperandNo(), ByvalType(Passed.getOperandNo())));
    retypeCall(Call, New, /*Convert=*/nullptr);
    return true;
  }

  /// A private pointer to the bytes that a byval argument points to.
  Value *privateSource(CallBase &Call, unsigned Index, Type *Copied) const {
    Value *Source = Call.getArgOperand(Index);
    if (Value *Stripped = Source->stripPointerCasts(); Stripped->getType() == Private)
      return Stripped;
    const DataLayout &DL = M.getDataLayout();
    MaybeAlign Stated = Call.getParamAlign(Index);
    auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
    Align Wanted = std::max({Stated.valueOrOne(), DL.getABITypeAlign(Copied),
                             Callee ? Callee->getParamAlign(Index).valueOrOne() : Align()});
    auto *Temporary = new AllocaInst(Copied, Spaces.alloca_space, nullptr, Wanted, "byval.temporary",
                                     Call.getFunction()->getEntryBlock().begin());
    IRBuilder<> B(&Call);
    B.CreateLifetimeStart(Temporary);
    B.CreateMemCpy(Temporary, Wanted, Source, Stated, DL.getTypeAllocSize(Copied));
    if (!Call.isTerminator()) {
      B.SetInsertPoint(Call.getNextNode());
      B.CreateLifetimeEnd(Temporary);
    }
    return Temporary;
  }

  std::string fault() const {
    return "still pass a byval argument outside address space " + std::to_string(Spaces.alloca_space) +
           ", which the back end may miscompile";
  }

  Module &M;
  scratch_spaces Spaces;
  PointerType *Private;
  /// The types of foreign functions whose address is taken.
  DenseSet<FunctionType *> ForeignTypes;
  DenseSet<Function *> Repaired;
  SmallVector<AddrSpaceCastInst *> Casts;
};

} // namespace

bool scratch_repair_byval(scratch_unit *Unit, scratch_spaces Spaces) { return ByvalRepair(Unit->M, Spaces).run(); }
