#include "place/drafts/drafts.h"

#include "place/study/study.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;
using namespace scratch;

void scratch::copyBlocks(ArrayRef<BasicBlock *> Blocks, Function &Into, ValueToValueMapTy &Map) {
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *Block : Blocks)
    Map[Block] = Copies.emplace_back(CloneBasicBlock(Block, Map, "", &Into));
  remapInstructionsInBlocks(Copies, Map);
  DenseMap<DIAssignID *, DIAssignID *> Assignments;
  if (Into.getSubprogram())
    for (BasicBlock *Copy : Copies)
      for (Instruction &I : *Copy)
        at::remapAssignID(Assignments, I);
}

void scratch::moveBody(Function &From, Function &To) {
  for (BasicBlock &Block : To)
    Block.dropAllReferences();
  To.erase(To.begin(), To.end());
  To.splice(To.end(), &From);
  for (auto [Old, New] : zip(From.args(), To.args()))
    if (Old.getType() == New.getType())
      Old.replaceAllUsesWith(&New);
}

namespace {

Function &copyOf(Function &F, ValueToValueMapTy &Map) {
  Function *Draft =
      Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage, F.getAddressSpace(), "", F.getParent());
  Draft->setAttributes(F.getAttributes());
  Draft->setCallingConv(F.getCallingConv());
  Draft->setSubprogram(F.getSubprogram());
  if (F.hasPersonalityFn())
    Draft->setPersonalityFn(F.getPersonalityFn());
  for (auto [Old, New] : zip(F.args(), Draft->args())) {
    New.setName(Old.getName());
    Map[&Old] = &New;
  }
  copyBlocks(SmallVector<BasicBlock *>(make_pointer_range(F)), *Draft, Map);
  return *Draft;
}

/// Runs SROA, and notes the variables that it does away with.
void dissolve(Function &F, scratch_placer &Placer, std::vector<Description> &Dissolved) {
  SmallVector<std::pair<WeakVH, Description>> Before;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Alloca = dyn_cast<AllocaInst>(&I))
      Before.emplace_back(Alloca, describe(*Alloca));
  Placer.forget(F);
  runPass(SROAPass(SROAOptions::PreserveCFG), F, Placer.FAM);
  SmallPtrSet<Value *, 16> Survivors;
  for (auto &[Alloca, Variable] : Before)
    Survivors.insert(Alloca);
  // What SROA only cuts down lives on as new allocas, which are reported for themselves.
  uint64_t Pieces = 0;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Alloca = dyn_cast<AllocaInst>(&I); Alloca && !Survivors.contains(Alloca))
      Pieces += describe(*Alloca).Bytes;
  for (auto &[Alloca, Variable] : Before)
    if (!Alloca) {
      uint64_t Kept = std::min(Pieces, Variable.Bytes);
      Pieces -= Kept;
      if ((Variable.Bytes -= Kept) != 0)
        Dissolved.push_back(std::move(Variable));
    }
}

/// Unoptimised code keeps pointers to its arrays in scalar allocas, where they look as if they escaped.
bool keepsPointersInAllocas(Function &F) {
  return any_of(F.getEntryBlock(), [](Instruction &I) {
    auto *Alloca = dyn_cast<AllocaInst>(&I);
    return Alloca && Alloca->getAllocatedType()->isPointerTy() && isAllocaPromotable(Alloca);
  });
}

scratch_study *studyDraft(scratch_placer &Placer, Function &Original, Function &Draft,
                          std::vector<Description> Dissolved) {
  exposeVectorLanes(Draft, Placer.Target);
  Placer.forget(Draft);
  return new scratch_study(Placer, Original, Draft, std::move(Dissolved));
}

/// Throws the draft away unless it has changed.
scratch_study *studyIf(bool Changed, scratch_study &Base, Function &Draft) {
  if (Changed)
    return studyDraft(Base.Placer, *Base.Original, Draft, Base.Dissolved);
  Base.Placer.forget(Draft);
  Draft.eraseFromParent();
  return nullptr;
}

/// A block whose address is taken cannot be copied.
bool canDraft(Function &F) {
  return none_of(F, [](BasicBlock &Block) { return Block.hasAddressTaken(); });
}

} // namespace

scratch_study *scratch_study_new(scratch_placer *Placer, LLVMValueRef Handle) {
  Function &F = *unwrap<Function>(Handle);
  bool HidesObjects = Placer->summary(F).HasObjects &&
                      (any_of(F.args(), isCopiedToScratch) ||
                       any_of(instructions(F), [&](Instruction &I) { return usesScratchForLane(I, Placer->Target); }));
  bool IsUnoptimised = keepsPointersInAllocas(F);
  if ((!HidesObjects && !IsUnoptimised) || !canDraft(F))
    return new scratch_study(*Placer, F, F, {});
  ValueToValueMapTy Map;
  Function &Draft = copyOf(F, Map);
  std::vector<Description> Dissolved;
  if (IsUnoptimised)
    dissolve(Draft, *Placer, Dissolved);
  exposeArgumentCopies(Draft);
  return studyDraft(*Placer, F, Draft, std::move(Dissolved));
}

scratch_study *scratch_study_inlined(scratch_study *Base, uint32_t Growth, bool EveryCall) {
  scratch_placer &Placer = Base->Placer;
  if (!canDraft(*Base->Body) || !hasCallsToInline(*Base->Body, Placer, Growth, EveryCall))
    return nullptr;
  ValueToValueMapTy Map;
  // From the original, since SROA would undo what the base study has exposed.
  Function &Draft = copyOf(*Base->Original, Map);
  exposeArgumentCopies(Draft);
  std::vector<Description> Dissolved;
  // Splitting a struct of pointers can show that further calls receive objects.
  constexpr unsigned MostRounds = 4;
  for (unsigned Round = 0; Round < MostRounds && inlineCalls(Draft, Placer, Growth, EveryCall, Dissolved); ++Round) {
    dissolve(Draft, Placer, Dissolved);
    runPass(InstSimplifyPass(), Draft, Placer.FAM);
  }
  return studyDraft(Placer, *Base->Original, Draft, std::move(Dissolved));
}

scratch_study *scratch_study_unrolled(scratch_study *Base, uint32_t Growth, const bool *Chosen) {
  scratch_placer &Placer = Base->Placer;
  if (!canDraft(*Base->Body))
    return nullptr;
  ValueToValueMapTy Map;
  Function &Draft = copyOf(*Base->Body, Map);
  SmallVector<Value *> Allocas;
  for (auto [Index, Obj] : enumerate(Base->Objects))
    if (Chosen[Index])
      Allocas.push_back(Map[Obj.Variables.front().Alloca]);
  return studyIf(unrollLoops(Draft, Placer, Allocas, Growth), *Base, Draft);
}

scratch_study *scratch_study_batched(scratch_study *Base, uint32_t Growth) {
  if (!canDraft(*Base->Body) || !hasLoopsToBatch(*Base->Body, Base->Placer, Base->Objects))
    return nullptr;
  ValueToValueMapTy Map;
  Function &Draft = copyOf(*Base->Body, Map);
  return studyIf(batchLoops(Draft, Base->Placer, Growth), *Base, Draft);
}
