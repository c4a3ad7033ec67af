// Pointers derived from a cast change type in place. A use that needs the old type gets a cast of its own, which is
// then settled alone: a call goes to a copy of its callee that takes a generic pointer, and the rest is reported.

#include "widen_casts.h"

#include "support.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace scratch::repair {
namespace {

bool passesPointerOn(const User *Next) {
  return isa<GetElementPtrInst, PHINode, SelectInst, FreezeInst, BitCastInst>(Next) && Next->getType()->isPointerTy();
}

class Widener {
public:
  explicit Widener(PointerType *Generic) : Generic(Generic) {}

  void run(ArrayRef<AddrSpaceCastInst *> Casts) {
    for (AddrSpaceCastInst *Cast : reverse(Casts)) {
      for (DbgVariableRecord *Variable : findDVRDeclares(Cast))
        Variable->replaceVariableLocationOp(Cast, Cast->getPointerOperand());
      if (Cast->use_empty())
        Cast->eraseFromParent();
      else if (Cast->getType() != Generic)
        Pending.insert(Cast);
    }
    while (!Pending.empty()) {
      AddrSpaceCastInst *Cast = Pending.pop_back_val();
      if (Stubborn.contains(Cast))
        settle(*Cast);
      else
        widen(*Cast);
    }
  }

private:
  void widen(AddrSpaceCastInst &Cast) {
    Type *Narrow = Cast.getType();
    promotePointerVariables(*Cast.getFunction(), Narrow);
    SmallSetVector<Instruction *, 8> Derived;
    SmallVector<Use *> Ends;
    Derived.insert(&Cast);
    for (size_t Next = 0; Next < Derived.size(); ++Next)
      for (Use &Pointer : Derived[Next]->uses()) {
        if (passesPointerOn(Pointer.getUser()))
          Derived.insert(cast<Instruction>(Pointer.getUser()));
        else
          Ends.push_back(&Pointer);
      }
    for (Instruction *Pointer : Derived)
      Pointer->mutateType(Generic);
    for (Instruction *Pointer : drop_begin(Derived))
      widenOperands(*Pointer, Narrow);
    for (Use *End : Ends)
      adapt(*End, Narrow);
    dropIfIdle(Cast);
  }

  /// Unoptimised code keeps every pointer in a variable, which would hide its uses.
  void promotePointerVariables(Function &F, Type *Narrow) {
    if (!Promoted.insert({&F, Narrow}).second)
      return;
    SmallVector<AllocaInst *> Variables = instructionsOf<AllocaInst>(F);
    erase_if(Variables, [&](AllocaInst *Variable) {
      return Variable->getAllocatedType() != Narrow || !Variable->isStaticAlloca() || !isAllocaPromotable(Variable);
    });
    DominatorTree Dominators(F);
    PromoteMemToReg(Variables, Dominators);
  }

  /// The pointers that meet a widened one in a phi, select or comparison.
  void widenOperands(Instruction &Meeting, Type *Narrow) {
    auto *Phi = dyn_cast<PHINode>(&Meeting);
    SmallDenseMap<BasicBlock *, Value *> ByEdge;
    for (Use &Other : Meeting.operands()) {
      if (Other->getType() != Narrow)
        continue;
      IRBuilder<> B(Phi ? Phi->getIncomingBlock(Other)->getTerminator() : &Meeting);
      Value *&Known = ByEdge[B.GetInsertBlock()];
      if (!Phi || !Known)
        Known = B.CreateAddrSpaceCast(Other, Generic);
      Other.set(Known);
    }
  }

  void adapt(Use &End, Type *Narrow) {
    auto *Consumer = cast<Instruction>(End.getUser());
    if (auto *Onward = dyn_cast<AddrSpaceCastInst>(Consumer))
      return dropIfIdle(*Onward);
    if (isa<ICmpInst>(Consumer))
      return widenOperands(*Consumer, Narrow);
    if (auto *Call = dyn_cast<IntrinsicInst>(Consumer); isAccessedThrough(End) || (Call && redeclare(*Call)))
      return;
    auto *Back = new AddrSpaceCastInst(End, Narrow, "", Consumer->getIterator());
    End.set(Back);
    Pending.insert(Back);
    Stubborn.insert(Back);
  }

  static void dropIfIdle(AddrSpaceCastInst &Cast) {
    if (Cast.getType() != Cast.getPointerOperand()->getType())
      return;
    Cast.replaceAllUsesWith(Cast.getPointerOperand());
    Cast.eraseFromParent();
  }

  void settle(AddrSpaceCastInst &Back) {
    Use &End = *Back.use_begin();
    auto *Call = dyn_cast<CallBase>(End.getUser());
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || Callee->isDeclaration() || Callee->isInterposable() || End.getOperandNo() >= Callee->arg_size()) {
      auto *Consumer = cast<Instruction>(End.getUser());
      reportWarning(*Consumer, Twine("this ") + Consumer->getOpcodeName() +
                                   " takes a private address in address space " + Twine(Back.getDestAddressSpace()) +
                                   ", which is wrong unless that space can reach private memory");
      Stubborn.erase(&Back);
      return;
    }
    Function *Wider = specialize(*Callee, End.getOperandNo());
    Stubborn.erase(&Back);
    retypeCall(*Call, Wider->getFunctionType(), [&](auto &&...) { return Back.getPointerOperand(); });
    Call->setCalledFunction(Wider);
    Back.eraseFromParent();
  }

  Function *specialize(Function &Callee, unsigned Index) {
    Function *&Wider = Specialized[{&Callee, Index}];
    if (Wider)
      return Wider;
    Function *Copy = internalCopy(Callee, ".generic");
    for (auto [Original, Copied] :
         zip(instructionsOf<AddrSpaceCastInst>(Callee), instructionsOf<AddrSpaceCastInst>(*Copy))) {
      if (Stubborn.contains(Original))
        Stubborn.insert(Copied);
      if (Stubborn.contains(Original) || Pending.contains(Original))
        Pending.insert(Copied);
    }
    SmallVector<Type *> Parameters(Callee.getFunctionType()->params());
    Parameters[Index] = Generic;
    auto CastBack = [&](IRBuilderBase &B, Value *Pointer, Type *Narrow) {
      Value *Cast = B.CreateAddrSpaceCast(Pointer, Narrow);
      Pending.insert(cast<AddrSpaceCastInst>(Cast));
      return Cast;
    };
    return Wider = retypeFunction(*Copy, FunctionType::get(Callee.getReturnType(), Parameters, Callee.isVarArg()),
                                  CastBack);
  }

  PointerType *Generic;
  SetVector<AddrSpaceCastInst *> Pending;
  /// The casts, pending or being settled, that serve one use which needs the old type.
  DenseSet<AddrSpaceCastInst *> Stubborn;
  DenseSet<std::pair<Function *, Type *>> Promoted;
  DenseMap<std::pair<Function *, unsigned>, Function *> Specialized;
};

} // namespace

void widenCasts(ArrayRef<AddrSpaceCastInst *> Casts, unsigned GenericSpace) {
  if (!Casts.empty())
    Widener(PointerType::get(Casts.front()->getContext(), GenericSpace)).run(Casts);
}

} // namespace scratch::repair
