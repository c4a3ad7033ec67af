#include "support.h"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace scratch::repair {
namespace {

// Of LLVM's diagnostics, this is the kind that both clang and rustc show at its source line.
void report(const Function &F, const DebugLoc &Line, const Twine &Message, DiagnosticSeverity Severity) {
  DiagnosticLocation Place = Line ? DiagnosticLocation(Line) : DiagnosticLocation(F.getSubprogram());
  F.getContext().diagnose(DiagnosticInfoUnsupported(F, "scratch: " + Message, Place, Severity));
}

/// Drops the attributes that a change of type makes invalid or untrue.
AttributeList adapt(AttributeList Attributes, FunctionType *From, FunctionType *To) {
  LLVMContext &Context = To->getContext();
  if (From->getReturnType() != To->getReturnType())
    Attributes = Attributes.removeRetAttributes(
        Context, AttributeFuncs::typeIncompatible(To->getReturnType(), Attributes.getRetAttrs()));
  for (auto [Index, Parameter] : enumerate(To->params())) {
    if (Parameter == From->getParamType(Index))
      continue;
    AttributeMask Stale = AttributeFuncs::typeIncompatible(Parameter, Attributes.getParamAttrs(Index));
    // Zero is a valid private address on some targets.
    Stale.addAttribute(Attribute::NonNull).addAttribute(Attribute::Returned);
    Attributes = Attributes.removeParamAttributes(Context, Index, Stale);
  }
  return Attributes;
}

/// A guaranteed tail call needs equal prototypes, and nothing between it and the return.
void relaxTailCall(CallInst *Call) {
  if (Call && Call->isMustTailCall())
    Call->setTailCallKind(CallInst::TCK_None);
}

} // namespace

void reportError(const Instruction &At, const Twine &Message) {
  report(*At.getFunction(), At.getDebugLoc(), Message, DS_Error);
}

void reportWarning(const Instruction &At, const Twine &Message) {
  report(*At.getFunction(), At.getDebugLoc(), Message, DS_Warning);
}

void reportWarning(const Function &At, const Twine &Message) { report(At, DebugLoc(), Message, DS_Warning); }

Function *retypeFunction(Function &F, FunctionType *NewType, Conversion Convert) {
  Function *New = Function::Create(NewType, F.getLinkage(), F.getAddressSpace());
  F.getParent()->getFunctionList().insert(F.getIterator(), New);
  New->copyAttributesFrom(&F);
  New->setAttributes(adapt(F.getAttributes(), F.getFunctionType(), NewType));
  New->setComdat(F.getComdat());
  New->copyMetadata(&F, 0);
  New->takeName(&F);
  New->splice(New->begin(), &F);

  if (!New->empty()) {
    IRBuilder<> B(&New->getEntryBlock(), New->getEntryBlock().begin());
    for (auto [Before, After] : zip(F.args(), New->args())) {
      After.takeName(&Before);
      Before.replaceAllUsesWith(Before.getType() == After.getType() ? &After : Convert(B, &After, Before.getType()));
    }
  }
  for (BasicBlock &Block : *New) {
    relaxTailCall(Block.getTerminatingMustTailCall());
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
        Return && F.getReturnType() != New->getReturnType()) {
      IRBuilder<> B(Return);
      Return->setOperand(0, Convert(B, Return->getReturnValue(), New->getReturnType()));
    }
  }
  F.replaceAllUsesWith(New);
  F.eraseFromParent();
  return New;
}

void retypeCall(CallBase &Call, FunctionType *NewType, Conversion Convert) {
  IRBuilder<> B(&Call);
  for (auto [Passed, Parameter] : zip(Call.args(), NewType->params()))
    if (Passed->getType() != Parameter)
      Passed.set(Convert(B, Passed, Parameter));
  Call.setAttributes(adapt(Call.getAttributes(), Call.getFunctionType(), NewType));
  relaxTailCall(dyn_cast<CallInst>(&Call));
  if (Call.getType() == NewType->getReturnType()) {
    Call.mutateFunctionType(NewType);
    return;
  }
  auto *New = cast<CallBase>(Call.clone());
  New->mutateFunctionType(NewType);
  New->setMetadata(LLVMContext::MD_range, nullptr);
  B.Insert(New)->takeName(&Call);
  Call.replaceAllUsesWith(Convert(B, New, Call.getType()));
  Call.eraseFromParent();
}

Function *internalCopy(Function &F, StringRef Suffix) {
  ValueToValueMapTy Copies;
  Function *Copy = CloneFunction(&F, Copies);
  Copy->setName(F.getName() + Suffix);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  return Copy;
}

bool isAccessedThrough(const Use &Pointer) {
  if (isa<StoreInst>(Pointer.getUser()))
    return Pointer.getOperandNo() == StoreInst::getPointerOperandIndex();
  return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(Pointer.getUser()) && Pointer.getOperandNo() == 0;
}

bool redeclare(IntrinsicInst &Call) {
  SmallVector<Type *> Operands, Overloads;
  for (Value *Passed : Call.args())
    Operands.push_back(Passed->getType());
  FunctionType *Wanted = FunctionType::get(Call.getType(), Operands, /*isVarArg=*/false);
  if (!Intrinsic::getIntrinsicSignature(Call.getIntrinsicID(), Wanted, Overloads))
    return false;
  Call.setCalledFunction(Intrinsic::getOrInsertDeclaration(Call.getModule(), Call.getIntrinsicID(), Overloads));
  return true;
}

} // namespace scratch::repair
