#include "place/placer.h"

#include "place/drafts/loops.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/StructuralHash.h>

using namespace llvm;
using namespace scratch;

namespace {

/// Whether V makes an address in shared memory from a number rather than from a variable.
bool numbersShared(const User &V, unsigned SharedSpace) {
  if (!V.getType()->isPointerTy() || V.getType()->getPointerAddressSpace() != SharedSpace)
    return false;
  return Operator::getOpcode(&V) == Instruction::IntToPtr ||
         (isa<GEPOperator>(V) && isa<ConstantPointerNull>(V.getOperand(0)));
}

/// Anything derived from a kernel's argument or a global is no private object, but a loaded or passed pointer may be.
bool isOutside(const Value *Base, const Function &F) {
  return isa<GlobalValue>(Base) || (isa<Argument>(Base) && F.hasKernelCallingConv());
}

/// Whether V may point into an object whose address has escaped.
bool mayHideObject(const Value *V, const Function &F, const scratch_target &Target) {
  if (!V->getType()->isPointerTy())
    return false;
  const Value *Base = getUnderlyingObject(V);
  return !isa<AllocaInst>(Base) && !isOutside(Base, F) &&
         is_contained({Target.generic_space, Target.alloca_space}, Base->getType()->getPointerAddressSpace());
}

void findSharedVariables(Constant &Root, unsigned SharedSpace, SmallPtrSetImpl<Constant *> &Seen, Summary &Into) {
  SmallVector<Constant *> Pending{&Root};
  while (!Pending.empty()) {
    Constant *C = Pending.pop_back_val();
    if (isa<ConstantData, Function, BlockAddress>(C) || !Seen.insert(C).second)
      continue;
    Into.NumbersShared |= numbersShared(*C, SharedSpace);
    auto *Global = dyn_cast<GlobalVariable>(C);
    if (Global && Global->getAddressSpace() == SharedSpace)
      Into.SharedVariables.insert(Global);
    for (Value *Operand : C->operands())
      Pending.push_back(cast<Constant>(Operand));
  }
}

void noteCall(CallBase &Call, const scratch_target &Target, Summary &Into) {
  Into.Convergent |= Call.isConvergent();
  if (Call.isInlineAsm()) {
    // Assembly that takes a pointer may convert it to the space it expects.
    Into.TestsSpaces |= any_of(Call.args(), [](Value *Arg) { return Arg->getType()->isPointerTy(); });
    return;
  }
  auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  StringRef Name = Callee ? Callee->getName() : "";
  if (Callee && Callee->isIntrinsic() && !startsWithAny(Name, Target.calling)) {
    Into.TestsSpaces |= startsWithAny(Name, Target.space_queries);
    return;
  }
  Into.HasCalls = true;
  Into.PassedBytes = SaturatingAdd(Into.PassedBytes, bytesPassedOn(Call));
  if (Callee && !Callee->isDeclaration())
    Into.Callees.insert(Callee);
  if (!Callee || Callee->isDeclaration() || Callee->isInterposable())
    Into.UnknownCallee |= !startsWithAny(Name, Target.library) && !Call.doesNotAccessMemory();
}

/// Whether the instruction can see what another thread does while both run.
bool mayPoll(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return (I.isAtomic() || I.isVolatile()) && !I.use_empty();
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || !Callee->isIntrinsic())
    return true;
  return I.isVolatile() || (Callee->isTargetIntrinsic() && !Call->onlyReadsMemory());
}

Summary summarize(Function &F, const scratch_target &Target) {
  Summary Result;
  SmallPtrSet<Constant *, 16> Seen;
  for (Instruction &I : instructions(F)) {
    ++Result.Size;
    for (Value *Operand : I.operands())
      if (auto *C = dyn_cast<Constant>(Operand))
        findSharedVariables(*C, Target.shared_space, Seen, Result);
    if (auto *Alloca = dyn_cast<AllocaInst>(&I)) {
      Result.HasObjects = true;
      Result.HasDynamicAllocas |= !Alloca->isStaticAlloca();
      if (auto Size = Alloca->getAllocationSize(F.getDataLayout()))
        Result.ObjectBytes = SaturatingAdd(Result.ObjectBytes, Size->getKnownMinValue());
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      noteCall(*Call, Target, Result);
    } else if (auto *Cast = dyn_cast<AddrSpaceCastInst>(&I)) {
      unsigned To = Cast->getDestAddressSpace();
      Result.TestsSpaces |= To != Target.generic_space && To != Target.shared_space &&
                            !isOutside(getUnderlyingObject(Cast), F) &&
                            (To == Target.alloca_space || Target.alloca_space == Target.generic_space);
    } else {
      Result.HasObjects |= usesScratchForLane(I, Target);
    }
    Result.CannotDuplicate |= I.getParent()->hasAddressTaken() || !canDuplicate(I);
    if (MDNode *Properties = I.isTerminator() ? I.getMetadata(LLVMContext::MD_loop) : nullptr)
      Result.HoldsLoops |= findOptionMDForLoopID(Properties, HeldMark) != nullptr;
    Result.MayPoll |= mayPoll(I);
    Result.NumbersShared |= numbersShared(I, Target.shared_space);
    Result.UntracedVolatile |=
        I.isVolatile() && any_of(I.operands(), [&](Value *Operand) { return mayHideObject(Operand, F, Target); });
  }
  Result.HasObjects |= any_of(F.args(), isCopiedToScratch);
  return Result;
}

} // namespace

scratch_placer::scratch_placer(scratch_unit &Unit, const scratch_target &Target)
    : M(Unit.M), FAM(Unit.FAM), Target(Target), Demands(functionDemands(Unit.M)) {
  CallGraph Graph(M);
  for (auto Component = scc_begin(&Graph); !Component.isAtEnd(); ++Component)
    for (CallGraphNode *Node : *Component) {
      Function *F = Node->getFunction();
      if (!F || F->isDeclaration())
        continue;
      CallTree Tree{summary(*F).ObjectBytes, summary(*F).HasObjects, Component.hasCycle()};
      for (auto &[Call, Callee] : *Node) {
        CallTree Below = CallTrees.lookup(Callee->getFunction());
        Tree.ObjectBytes = SaturatingAdd(Tree.ObjectBytes, Below.ObjectBytes);
        Tree.HasObjects |= Below.HasObjects;
      }
      CallTrees[F] = Tree;
    }
}

const Summary &scratch_placer::summary(Function &F) {
  auto [Entry, IsNew] = Summaries.try_emplace(&F);
  if (IsNew)
    Entry->second = summarize(F, Target);
  return Entry->second;
}

SmallSetVector<Function *, 8> scratch_placer::reachableFrom(Function &F) {
  SmallSetVector<Function *, 8> Reached;
  Reached.insert(&F);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    Reached.insert_range(summary(*Reached[Next]).Callees);
  return Reached;
}

void scratch_placer::addAllBelow(Function &F, scratch_surroundings &Result) {
  SmallSetVector<GlobalVariable *, 8> Shared;
  for (Function *Reached : reachableFrom(F)) {
    const Summary &Own = summary(*Reached);
    Shared.insert_range(Own.SharedVariables);
    Result.unknown_callee |= Own.UnknownCallee;
    Result.tests_spaces |= Own.TestsSpaces;
    Result.dynamic_shared |= Own.NumbersShared;
    Result.callee_object_bytes =
        SaturatingAdd(Result.callee_object_bytes, Own.PassedBytes, Reached == &F ? 0 : Own.ObjectBytes);
  }
  // Padding each to the largest alignment holds in whatever order the back end lays them out.
  const DataLayout &DL = M.getDataLayout();
  Align Widest(WidestPiece);
  for (GlobalVariable *Variable : Shared)
    Widest = std::max(Widest, Variable->getAlign().valueOrOne());
  uint64_t Bytes = 0;
  for (GlobalVariable *Variable : Shared) {
    uint64_t Size = Variable->getValueType()->isSized() ? DL.getTypeAllocSize(Variable->getValueType()) : 0;
    Result.dynamic_shared |= Size == 0 || Variable->isDeclaration();
    Bytes = SaturatingAdd(Bytes, alignTo(Size, Widest));
  }
  Result.shared_bytes = std::min<uint64_t>(Bytes, INT32_MAX);
  Result.dynamic_shared |= any_of(F.args(), [&](Argument &Arg) {
    return Arg.getType()->isPointerTy() && Arg.getType()->getPointerAddressSpace() == Target.shared_space;
  });
}

scratch_surroundings scratch_placer::surroundings(Function &F) {
  const Summary &Own = summary(F);
  scratch_surroundings Result{};
  Result.has_calls = Own.HasCalls;
  Result.calls_defined = !Own.Callees.empty();
  Result.convergent = Own.Convergent;
  Result.holds_loops = Own.HoldsLoops;
  Result.may_poll = Own.MayPoll;
  Result.cannot_duplicate = Own.CannotDuplicate;
  if (F.hasKernelCallingConv()) {
    addAllBelow(F, Result);
    return Result;
  }
  // Only kernels get shared memory, and a walk from every function would take quadratic time.
  for (Function *Callee : Own.Callees)
    Result.callee_object_bytes = SaturatingAdd(Result.callee_object_bytes, callTree(*Callee).ObjectBytes);
  return Result;
}

bool scratch_placer::hasUntracedVolatile(Function &Kernel) {
  return any_of(reachableFrom(Kernel), [&](Function *Reached) { return summary(*Reached).UntracedVolatile; });
}

void scratch_placer::forget(Function &F) {
  Summaries.erase(&F);
  FAM.clear(F, F.getName());
}

scratch_placer *scratch_placer_new(scratch_unit *Unit, const scratch_target *Target) {
  // An earlier pass of the same run may have changed functions without telling the pass manager yet.
  Unit->FAM.clear();
  auto *Placer = new scratch_placer(*Unit, *Target);
  for (const Function &F : Placer->M)
    if (F.isIntrinsic())
      Placer->OwnIntrinsics.insert(&F);
  return Placer;
}

void scratch_placer_free(scratch_placer *Placer) {
  for (Function &F : make_early_inc_range(Placer->M))
    if (F.isIntrinsic() && F.use_empty() && !Placer->OwnIntrinsics.contains(&F))
      F.eraseFromParent();
  delete Placer;
}

bool scratch_is_kernel(LLVMValueRef F) { return unwrap<Function>(F)->hasKernelCallingConv(); }

bool scratch_is_optimized(LLVMValueRef F) { return !unwrap<Function>(F)->hasOptNone(); }

bool scratch_needs_study(scratch_placer *Placer, LLVMValueRef F) {
  const Summary &Own = Placer->summary(*unwrap<Function>(F));
  return Own.HasObjects || Own.HasCalls;
}

bool scratch_has_allocas_in(LLVMValueRef F, uint32_t Space) {
  return any_of(instructions(unwrap<Function>(F)),
                [&](Instruction &I) { return isa<AllocaInst>(I) && I.getType()->getPointerAddressSpace() == Space; });
}

const LLVMValueRef *scratch_callees(scratch_placer *Placer, LLVMValueRef F, size_t *Count) {
  ArrayRef<Function *> Callees = Placer->summary(*unwrap<Function>(F)).Callees.getArrayRef();
  *Count = Callees.size();
  return reinterpret_cast<const LLVMValueRef *>(Callees.data());
}

uint64_t scratch_fingerprint(LLVMValueRef F) { return StructuralHash(*unwrap<Function>(F)); }

void scratch_delete_unused(scratch_placer *Placer) {
  while (!Placer->FormerCallees.empty()) {
    auto *F = cast_or_null<Function>(static_cast<Value *>(Placer->FormerCallees.pop_back_val()));
    if (!F || !F->use_empty() || !F->isDiscardableIfUnused() || F->hasComdat() || F->hasKernelCallingConv())
      continue;
    append_range(Placer->FormerCallees, Placer->summary(*F).Callees);
    Placer->forget(*F);
    F->eraseFromParent();
  }
  for (Function &F : make_early_inc_range(Placer->M))
    if (F.use_empty() && (F.getName().starts_with(VgprLifetimeStart) || F.getName().starts_with(VgprLifetimeEnd)))
      F.eraseFromParent();
}
