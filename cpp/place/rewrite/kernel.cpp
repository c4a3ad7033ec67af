// Changes to a kernel as a whole: its entry and its signature.
//
//   entry: body    =>    entry:    br (thread < 128), placed, original
//                        placed:   body, with the new homes
//                        original: body, with scratch in place of shared memory
//
// Each thread runs one copy from start to end, and each copy has objects of its own. Where threads wait for each other,
// the test is on the block's size, so that they all run the same copy.
//
// An aggregate argument that is read in place is passed by address, at the same place among the launch's parameters.

#include "place/candidates/candidates.h"
#include "place/homes/homes.h"
#include "place/rewrite/rewriter.h"

using namespace llvm;
using namespace scratch;

Instruction &scratch::addFallback(Function &Kernel, ArrayRef<AllocaInst *> Moving, const scratch_plan &Plan,
                                  const scratch_target &Target, ValueToValueMapTy &Map) {
  BasicBlock &Entry = Kernel.getEntryBlock();
  BasicBlock *Placed = Entry.splitBasicBlock(Entry.getFirstNonPHIOrDbgOrAlloca(), "scratch.placed");
  for (AllocaInst *Alloca : Moving) {
    Instruction *Copy = Alloca->clone();
    Copy->insertBefore(Alloca->getIterator());
    Copy->takeName(Alloca);
    Copy->setMetadata(RemainderMark, MDNode::get(Kernel.getContext(), {}));
    Map[Alloca] = Copy;
  }
  SmallVector<BasicBlock *> Code(make_pointer_range(drop_begin(Kernel)));
  copyBlocks(Code, Kernel, Map);
  auto *Original = cast<BasicBlock>(Map[Placed]);
  Original->setName("scratch.original");

  Instruction *Jump = Entry.getTerminator();
  Builder B(Jump);
  Value *Limit = B.getInt32(Plan.guard_limit), *Fits = nullptr;
  if (Plan.turns > 1)
    Fits = takeTurns(*Jump, Code, Plan, Target);
  else if (Plan.guard == SCRATCH_GUARD_THREAD)
    Fits = B.CreateICmpULT(threadInBlock(B, Target), Limit);
  else
    Fits = B.CreateICmpULE(threadsInBlock(B, Target), Limit);
  B.SetInsertPoint(Jump);
  B.CreateCondBr(Fits, Placed, Original);
  Jump->eraseFromParent();
  return Placed->front();
}

Object scratch::copyIn(const ValueToValueMapTy &Map, Object Obj) {
  auto Remap = [&](auto *&Old) { Old = cast<std::remove_reference_t<decltype(*Old)>>(Map.lookup(Old)); };
  Obj.Numbers.clear();
  for (auto [Number, V] : enumerate(Obj.Variables)) {
    Remap(V.Alloca);
    V.Alloca->setMetadata(RemainderMark, nullptr);
    Obj.Numbers[V.Alloca] = Number;
  }
  for_each(Obj.Pointers, Remap);
  for_each(Obj.Observers, Remap);
  for_each(Obj.Markers, Remap);
  for (Access &A : Obj.Accesses)
    Remap(A.Inst);
  return Obj;
}

Function &scratch::passByAddress(Function &Kernel, const MapVector<Argument *, Instruction *> &Addresses,
                                 scratch_placer &Placer) {
  const scratch_target &Target = Placer.Target;
  LLVMContext &Context = Kernel.getContext();
  SmallVector<Type *> Parameters(Kernel.getFunctionType()->params());
  AttributeList Attributes = Kernel.getAttributes();
  for (auto [Arg, Address] : Addresses) {
    // The argument keeps its place in the launch's parameters: the same size, at the same alignment.
    Type *Contents = Arg->getType();
    AttrBuilder Passing(Context);
    Target.argument_space == Target.generic_space ? Passing.addByValAttr(Contents) : Passing.addByRefAttr(Contents);
    Passing.addAlignmentAttr(Kernel.getDataLayout().getABITypeAlign(Contents));
    if (MaybeAlign Stack = Arg->getParamStackAlign())
      Passing.addStackAlignmentAttr(Stack);
    Attributes = Attributes.removeParamAttributes(Context, Arg->getArgNo())
                     .addParamAttributes(Context, Arg->getArgNo(), Passing);
    Parameters[Arg->getArgNo()] = Address->getType();
  }
  Function *New = Function::Create(FunctionType::get(Kernel.getReturnType(), Parameters, Kernel.isVarArg()),
                                   Kernel.getLinkage(), Kernel.getAddressSpace());
  Kernel.getParent()->getFunctionList().insert(Kernel.getIterator(), New);
  New->copyAttributesFrom(&Kernel);
  New->setAttributes(Attributes);
  New->setMemoryEffects(New->getMemoryEffects() | MemoryEffects::argMemOnly(ModRefInfo::Ref));
  New->setComdat(Kernel.getComdat());
  New->copyMetadata(&Kernel, 0);
  New->takeName(&Kernel);
  moveBody(Kernel, *New);
  for (auto [Old, Replacement] : zip(Kernel.args(), New->args()))
    Replacement.takeName(&Old);

  for (auto [Arg, Address] : Addresses) {
    Argument *Pointer = New->getArg(Arg->getArgNo());
    Address->replaceAllUsesWith(Pointer);
    Address->eraseFromParent();
    // Members are loaded where they are used, so that the whole argument is not.
    SmallVector<std::pair<Value *, SmallVector<Value *, 4>>> Pending{
        {Arg, {ConstantInt::get(Type::getInt32Ty(Context), 0)}}};
    while (!Pending.empty()) {
      auto [Part, Path] = Pending.pop_back_val();
      for (User *U : make_early_inc_range(Part->users()))
        if (auto *Member = dyn_cast<ExtractValueInst>(U)) {
          Pending.emplace_back(Member, Path);
          for (unsigned Index : Member->indices())
            Pending.back().second.push_back(ConstantInt::get(Type::getInt32Ty(Context), Index));
        }
      Builder B(Context);
      isa<Argument>(Part) ? B.SetInsertPointPastAllocas(New) : B.SetInsertPoint(cast<Instruction>(Part));
      int64_t Offset = New->getDataLayout().getIndexedOffsetInType(Arg->getType(), Path);
      Value *Start = B.CreateInBoundsPtrAdd(Pointer, B.getInt64(Offset));
      Part->replaceAllUsesWith(
          B.CreateAlignedLoad(Part->getType(), Start, commonAlignment(*Pointer->getParamAlign(), Offset)));
    }
  }
  Placer.replace(Kernel, *New);
  Kernel.replaceAllUsesWith(New);
  Kernel.eraseFromParent();
  return *New;
}
