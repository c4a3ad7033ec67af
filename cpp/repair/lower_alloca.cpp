// scratch-lower-alloca: each call of the alloca intrinsic becomes a slot in its function's entry block.
//
//   %p = call ptr @scratch.alloca(i64 64, i64 4)    =>    %p = alloca [64 x i8], align 4
//
// Always-inline wrappers around the intrinsic are inlined first. Left to LLVM's inliner, the slot would get lifetime
// markers that end it where the wrapper returns.

#include "support.h"
#include "unit.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace scratch::repair;

namespace {

/// The name that carries `<bytes>.<align>` in place of operands.
constexpr StringLiteral SizedPrefix = "julia.gpu.alloca.";

StringRef nameOf(const Function &F) { return GlobalValue::dropLLVMManglingEscape(F.getName()); }

bool isAllocaIntrinsic(const Function &F) {
  StringRef Name = nameOf(F);
  return F.isDeclaration() && (Name == "scratch.alloca" || Name == "julia.gpu.alloca" || Name.starts_with(SizedPrefix));
}

SmallVector<CallBase *> callsOf(Function &Callee) {
  SmallVector<CallBase *> Calls;
  for (Use &Mention : Callee.uses())
    if (auto *Call = dyn_cast<CallBase>(Mention.getUser()); Call && Call->isCallee(&Mention))
      Calls.push_back(Call);
  return Calls;
}

/// Inlines, innermost first, the always-inline functions that reach the intrinsic.
class Wrappers {
public:
  explicit Wrappers(const SetVector<Function *> &Intrinsics) {
    for (Function *Intrinsic : Intrinsics)
      for (CallBase *Call : callsOf(*Intrinsic))
        Holders.insert(Call->getFunction());
    for (size_t Next = 0; Next < Holders.size(); ++Next)
      for (CallBase *Call : callsOf(*Holders[Next]))
        if (isWrapperCall(*Call))
          Holders.insert(Call->getFunction());
  }

  void inlineAll(Module &M) {
    for (Function &F : M)
      if (Holders.contains(&F))
        flatten(F);
    // Their operands may have been constant only in their callers.
    for (Function *Holder : reverse(Flattened)) {
      Holder->removeDeadConstantUsers();
      bool IsWrapper = Inlined.contains(Holder) || Holder->hasFnAttribute(Attribute::AlwaysInline);
      if (IsWrapper && Holder->isDefTriviallyDead())
        Holder->eraseFromParent();
    }
  }

private:
  bool isWrapperCall(CallBase &Call) const {
    return Holders.contains(Call.getCalledFunction()) && Call.hasFnAttr(Attribute::AlwaysInline) &&
           !Call.getAttributes().hasFnAttr(Attribute::NoInline);
  }

  void flatten(Function &F) {
    if (!Started.insert(&F).second)
      return;
    // Backwards, since inlining moves the rest of the call's block.
    SmallVector<CallBase *> Calls = instructionsOf<CallBase>(F);
    for (CallBase *Call : reverse(Calls)) {
      if (!isWrapperCall(*Call))
        continue;
      Function *Wrapper = Call->getCalledFunction();
      flatten(*Wrapper);
      // A recursive function is not inlined, whatever its attributes, and keeps its own slots.
      if (!Flattened.contains(Wrapper) || !isInlineViable(*Wrapper).isSuccess())
        continue;
      InlineFunctionInfo Ignored;
      InlineResult Result = InlineFunction(*Call, Ignored, /*MergeAttributes=*/true);
      if (Result.isSuccess())
        Inlined.insert(Wrapper);
      else
        reportError(*Call, Wrapper->getName() +
                               " wraps the alloca intrinsic but cannot be inlined: " + Result.getFailureReason());
    }
    Flattened.insert(&F);
  }

  SetVector<Function *> Holders, Flattened;
  DenseSet<Function *> Started, Inlined;
};

/// Finds the constant that a value is, where unoptimised code hides it in variables and arithmetic.
class Constants {
public:
  explicit Constants(const DataLayout &DL) : DL(DL) {}

  Constant *of(Value *Wanted, unsigned Depth = 0) {
    if (auto *Plain = dyn_cast<Constant>(Wanted))
      return ConstantFoldConstant(Plain, DL);
    auto *I = dyn_cast<Instruction>(Wanted);
    if (!I || isa<PHINode>(I) || Depth > MaxDepth)
      return nullptr;
    if (auto Found = Known.find(I); Found != Known.end())
      return Found->second;
    Constant *Result = compute(*I, Depth + 1);
    return Known[I] = Result;
  }

private:
  static constexpr unsigned MaxDepth = 64;

  Constant *compute(Instruction &I, unsigned Depth) {
    if (auto *Load = dyn_cast<LoadInst>(&I); Load && Load->isSimple())
      if (auto *Variable = dyn_cast<AllocaInst>(Load->getPointerOperand()->stripPointerCasts())) {
        auto [Entry, IsNew] = Stored.try_emplace(Variable);
        if (IsNew)
          Entry->second = onlyValueOf(*Variable);
        Value *Held = Entry->second;
        return Held && Held->getType() == I.getType() ? of(Held, Depth) : nullptr;
      }
    SmallVector<Constant *> Operands;
    for (Value *Operand : I.operand_values())
      if (!Operands.emplace_back(of(Operand, Depth)))
        return nullptr;
    return ConstantFoldInstOperands(&I, Operands, DL);
  }

  /// What a variable holds, if it is written once and its address goes nowhere.
  static Value *onlyValueOf(AllocaInst &Variable) {
    Value *Held = nullptr;
    for (SmallVector<Value *> Pointers{&Variable}; !Pointers.empty();) {
      Value *Pointer = Pointers.pop_back_val();
      for (User *Next : Pointer->users()) {
        if (auto *Store = dyn_cast<StoreInst>(Next); Store && !Held && Store->getValueOperand() != Pointer)
          Held = Store->getValueOperand();
        else if (isa<AddrSpaceCastInst>(Next))
          Pointers.push_back(Next);
        else if (!isa<LoadInst, LifetimeIntrinsic>(Next))
          return nullptr;
      }
    }
    return Held;
  }

  const DataLayout &DL;
  DenseMap<Instruction *, Constant *> Known;
  DenseMap<AllocaInst *, Value *> Stored;
};

struct Slot {
  uint64_t Bytes = 0;
  Align Alignment;
};

/// What a call asks for. After an error that is nothing.
Slot readRequest(CallBase &Call, unsigned AllocaSpace, Constants &Evaluate) {
  StringRef Name = nameOf(*cast<Function>(Call.getCalledOperand()));
  auto Refuse = [&](const Twine &Cause) {
    reportError(Call, Name + ": " + Cause);
    return Slot();
  };
  uint64_t Bytes = 0, Alignment = 0;
  if (Name.starts_with(SizedPrefix)) {
    auto [First, Second] = Name.drop_front(SizedPrefix.size()).split('.');
    if (First.getAsInteger(10, Bytes) || Second.getAsInteger(10, Alignment) || !Call.arg_empty())
      return Refuse("expected " + SizedPrefix + "<bytes>.<align>, with no operands");
  } else {
    if (Call.arg_size() != 2 || any_of(Call.args(), [](Value *Operand) { return !Operand->getType()->isIntegerTy(); }))
      return Refuse("expected two integer operands, the size and the alignment");
    auto *First = dyn_cast_or_null<ConstantInt>(Evaluate.of(Call.getArgOperand(0)));
    auto *Second = dyn_cast_or_null<ConstantInt>(Evaluate.of(Call.getArgOperand(1)));
    if (!First || !Second)
      return Refuse(Twine("the ") + (First ? "alignment" : "size") + " is not a constant");
    Bytes = First->getLimitedValue();
    Alignment = Second->getLimitedValue();
  }

  const DataLayout &DL = Call.getDataLayout();
  if (!isPowerOf2_64(Alignment))
    return Refuse("the alignment " + Twine(Alignment) + " is not a power of two");
  if (Alignment > Value::MaximumAlignment)
    return Refuse("the alignment " + Twine(Alignment) + " is more than LLVM supports");
  if (!isUIntN(DL.getIndexSizeInBits(AllocaSpace) - 1, Bytes) || Bytes > UINT64_MAX / 8)
    return Refuse("the size " + Twine(Bytes) + " is more than private memory can address");
  Type *Result = Call.getType();
  if (!Result->isPointerTy() &&
      !(Result->isIntegerTy() && Result->getIntegerBitWidth() >= DL.getPointerSizeInBits(AllocaSpace)))
    return Refuse("the result must be a pointer, or an integer that can hold one");
  return {Bytes, Align(Alignment)};
}

/// The instructions below an integer address, parents first, if all that they do is offset it and make it a pointer.
/// Each comes with the operand that holds the address.
std::optional<MapVector<Instruction *, Value *>> addressArithmetic(Instruction &Address) {
  MapVector<Instruction *, Value *> Steps;
  for (SmallVector<Instruction *> Pending{&Address}; !Pending.empty();) {
    Instruction *Parent = Pending.pop_back_val();
    for (User *Next : Parent->users()) {
      auto *Step = cast<Instruction>(Next);
      bool Offsets = Step->getOpcode() == Instruction::Add ||
                     (Step->getOpcode() == Instruction::Sub && isa<Constant>(Step->getOperand(1)));
      if ((!Offsets && !isa<IntToPtrInst>(Step)) || !Steps.insert({Step, Parent}).second)
        return std::nullopt;
      if (Offsets)
        Pending.push_back(Step);
    }
  }
  return Steps;
}

/// Where it can, keeps an integer address a pointer, since SROA gives up on an object whose address becomes a number.
void replaceIntegerResult(CallBase &Call, AllocaInst &Object) {
  IRBuilder<> B(&Call);
  auto Steps = addressArithmetic(Call);
  if (!Steps) {
    // Front ends take such an integer back to address space 0, unless it is too narrow for that.
    bool Fits = Call.getType()->getIntegerBitWidth() >= Call.getDataLayout().getPointerSizeInBits(0);
    Value *Pointer = Fits ? B.CreateAddrSpaceCast(&Object, B.getPtrTy()) : &Object;
    return Call.replaceAllUsesWith(B.CreatePtrToInt(Pointer, Call.getType()));
  }
  DenseMap<Value *, Value *> Pointers{{&Call, &Object}};
  for (auto [Step, Parent] : *Steps) {
    B.SetInsertPoint(Step);
    Value *Base = Pointers.lookup(Parent);
    if (isa<IntToPtrInst>(Step)) {
      Step->replaceAllUsesWith(B.CreateAddrSpaceCast(Base, Step->getType()));
      continue;
    }
    Value *Offset = Step->getOperand(Step->getOperand(0) == Parent ? 1 : 0);
    Pointers[Step] = B.CreatePtrAdd(Base, Step->getOpcode() == Instruction::Sub ? B.CreateNeg(Offset) : Offset);
  }
  for (auto [Step, Parent] : reverse(*Steps))
    Step->eraseFromParent();
}

void lower(CallBase &Call, Slot Request, unsigned AllocaSpace) {
  if (Request.Bytes != 0) {
    IRBuilder<> B(&Call);
    auto *Object = new AllocaInst(ArrayType::get(B.getInt8Ty(), Request.Bytes), AllocaSpace, nullptr, Request.Alignment,
                                  "scratchpad", Call.getFunction()->getEntryBlock().begin());
    if (Call.hasName())
      Object->takeName(&Call);
    if (Call.getType()->isPointerTy())
      Call.replaceAllUsesWith(B.CreateAddrSpaceCast(Object, Call.getType()));
    else
      replaceIntegerResult(Call, *Object);
  } else if (!Call.use_empty()) {
    Call.replaceAllUsesWith(Constant::getNullValue(Call.getType()));
  }
  (isa<InvokeInst>(Call) ? changeToCall(cast<InvokeInst>(&Call)) : &Call)->eraseFromParent();
}

/// `tail` says that a call touches none of its caller's allocas, which was true only before there were slots.
void unmarkTailCalls(Function &F) {
  for (CallInst *Call : instructionsOf<CallInst>(F))
    if (Call->getTailCallKind() == CallInst::TCK_Tail)
      Call->setTailCallKind(CallInst::TCK_None);
}

} // namespace

bool scratch_lower_alloca(scratch_unit *Unit, scratch_spaces Spaces) {
  SetVector<Function *> Intrinsics;
  for (Function &F : Unit->M)
    if (isAllocaIntrinsic(F))
      Intrinsics.insert(&F);
  if (Intrinsics.empty())
    return false;
  Wrappers(Intrinsics).inlineAll(Unit->M);

  for (Function &F : Unit->M) {
    Constants Evaluate(Unit->M.getDataLayout());
    SmallVector<std::pair<CallBase *, Slot>> Requests;
    for (CallBase *Call : instructionsOf<CallBase>(F))
      if (Intrinsics.contains(dyn_cast<Function>(Call->getCalledOperand())))
        Requests.emplace_back(Call, readRequest(*Call, Spaces.alloca_space, Evaluate));
    if (!Requests.empty())
      unmarkTailCalls(F);
    // Each slot goes first in the entry block, so this leaves them in the order of their calls.
    for (auto [Call, Request] : reverse(Requests))
      lower(*Call, Request, Spaces.alloca_space);
  }

  for (Function *Intrinsic : Intrinsics) {
    Intrinsic->removeDeadConstantUsers();
    if (!Intrinsic->use_empty())
      Unit->M.getContext().emitError("scratch: " + nameOf(*Intrinsic) + " can only be called: it has no address");
    Intrinsic->replaceAllUsesWith(Constant::getNullValue(Intrinsic->getType()));
    Intrinsic->eraseFromParent();
  }
  return true;
}
