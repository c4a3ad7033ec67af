// Makes candidates: changed copies of a function that are analysed and planned like the original.
//
// A copy lives in the module, without a name, for as long as its analysis does. It is either erased with the analysis
// or its body replaces the original's, so a change that does not pay leaves no trace.

#include "place/candidates/candidates.h"

#include "place/analysis/analysis.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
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
  Function *Copy =
      Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage, F.getAddressSpace(), "", F.getParent());
  Copy->setAttributes(F.getAttributes());
  Copy->setCallingConv(F.getCallingConv());
  Copy->setSubprogram(F.getSubprogram());
  if (F.hasPersonalityFn())
    Copy->setPersonalityFn(F.getPersonalityFn());
  for (auto [Old, New] : zip(F.args(), Copy->args())) {
    New.setName(Old.getName());
    Map[&Old] = &New;
  }
  copyBlocks(SmallVector<BasicBlock *>(make_pointer_range(F)), *Copy, Map);
  return *Copy;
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

scratch_analysis *analyseCandidate(scratch_placer &Placer, Function &Original, Function &Copy,
                                   std::vector<Description> Dissolved) {
  exposeVectorLanes(Copy, Placer.Target);
  Placer.forget(Copy);
  return new scratch_analysis(Placer, Original, Copy, std::move(Dissolved));
}

std::vector<Description> dissolvedIn(const MDNode &Mark) {
  std::vector<Description> Dissolved;
  for (const MDOperand &Operand : Mark.operands())
    if (auto *Variable = dyn_cast_or_null<MDNode>(Operand); Variable && Variable->getNumOperands() == 3) {
      auto *Name = dyn_cast_or_null<MDString>(Variable->getOperand(0));
      auto *Bytes = mdconst::dyn_extract_or_null<ConstantInt>(Variable->getOperand(2));
      if (Name && Bytes)
        Dissolved.push_back(
            {Name->getString().str(), dyn_cast_or_null<DILocation>(Variable->getOperand(1)), Bytes->getLimitedValue()});
    }
  return Dissolved;
}

/// Of all the functions that F reaches by direct calls, each counted once.
uint32_t instructionsBelow(Function &F, scratch_placer &Placer) {
  SmallSetVector<Function *, 16> Reached;
  insertAll(Reached, Placer.summary(F).Callees);
  uint32_t Size = 0;
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const Summary &Own = Placer.summary(*Reached[Next]);
    Size = SaturatingAdd(Size, Own.Size);
    insertAll(Reached, Own.Callees);
  }
  return Size;
}

/// Brings the uses of F's objects into view. Returns whether it found any to bring.
bool exposeUses(Function &F, scratch_placer &Placer, IndirectCalls &Indirect, unsigned Growth, bool EveryCall,
                std::vector<Description> &Dissolved) {
  // Each step can show more for the others, as when a struct of pointers is split.
  constexpr unsigned MostRounds = 6;
  for (unsigned Round = 0; Round < MostRounds; ++Round) {
    bool Changed = Indirect.promote([&](CallBase &Call) { return EveryCall || passesObject(Call); }, Growth);
    Placer.forget(F);
    if (Changed || Round > 0 || hasCallsToInline(F, Placer, Growth, EveryCall))
      Changed |= inlineCalls(F, Placer, Growth, EveryCall, Dissolved);
    if (!Changed && storesObjectPointers(F)) {
      // This forwards a pointer that is stored over earlier contents, which offsets alone cannot tell.
      runPass(EarlyCSEPass(/*UseMemorySSA=*/true), F, Placer.FAM);
      Changed = storeOffsets(F, Placer);
    }
    if (!Changed)
      return Round > 0;
    dissolve(F, Placer, Dissolved);
    runPass(InstSimplifyPass(), F, Placer.FAM);
  }
  return true;
}

/// The most accesses to objects at run-time offsets in any one block.
size_t longestRun(Function &F) {
  auto IsIndexed = [](Instruction &I) {
    const Value *Pointer = getLoadStorePointerOperand(&I);
    return Pointer && !isa<AllocaInst>(Pointer->stripInBoundsConstantOffsets()) &&
           isa<AllocaInst>(getUnderlyingObject(Pointer));
  };
  size_t Longest = 0;
  for (BasicBlock &Block : F)
    Longest = std::max<size_t>(Longest, count_if(Block, IsIndexed));
  return Longest;
}

/// A back end orders the accesses of a block in pairs or worse, so a few hundred more cost it many seconds.
bool stallsBackEnd(Function &Copy, Function &Original) {
  constexpr size_t MostAdded = 256;
  return longestRun(Copy) > longestRun(Original) + MostAdded;
}

/// A block whose address is taken cannot be copied.
bool canCopyBody(Function &F) {
  return none_of(F, [](BasicBlock &Block) { return Block.hasAddressTaken(); });
}

} // namespace

scratch_analysis *scratch_analysis_new(scratch_placer *Placer, LLVMValueRef Handle) {
  Function &F = *unwrap<Function>(Handle);
  if (MDNode *Earlier = F.getMetadata(ReshapedMark))
    return new scratch_analysis(*Placer, F, F, dissolvedIn(*Earlier));
  bool HidesObjects = Placer->summary(F).HasObjects &&
                      (any_of(F.args(), isCopiedToScratch) ||
                       any_of(instructions(F), [&](Instruction &I) { return usesScratchForLane(I, Placer->Target); }));
  bool IsUnoptimised = keepsPointersInAllocas(F);
  if ((!HidesObjects && !IsUnoptimised) || !canCopyBody(F))
    return new scratch_analysis(*Placer, F, F, {});
  ValueToValueMapTy Map;
  Function &Copy = copyOf(F, Map);
  std::vector<Description> Dissolved;
  if (IsUnoptimised)
    dissolve(Copy, *Placer, Dissolved);
  exposeArgumentCopies(Copy);
  return analyseCandidate(*Placer, F, Copy, std::move(Dissolved));
}

scratch_analysis *scratch_analysis_inlined(scratch_analysis *Base, uint32_t Growth, bool EveryCall) {
  scratch_placer &Placer = Base->Placer;
  // The back end compiles each callee once anyway.
  if (EveryCall)
    Growth = SaturatingAdd(Growth, instructionsBelow(*Base->Original, Placer));
  Function &Body = *Base->Body;
  if (!canCopyBody(Body) ||
      !(hasCallsToInline(Body, Placer, Growth, EveryCall) || hasIndirectCalls(Body) || storesObjectPointers(Body)))
    return nullptr;
  for (bool Assumes : {true, false}) {
    ValueToValueMapTy Map;
    // From the original, since SROA would undo what the base analysis has exposed.
    Function &Copy = copyOf(*Base->Original, Map);
    exposeArgumentCopies(Copy);
    std::vector<Description> Dissolved;
    IndirectCalls Indirect(Copy, Placer, Assumes);
    bool Changed = exposeUses(Copy, Placer, Indirect, Growth, EveryCall, Dissolved);
    Changed = Changed && !stallsBackEnd(Copy, *Base->Original);
    if (Changed && Indirect.prove())
      return analyseCandidate(Placer, *Base->Original, Copy, std::move(Dissolved));
    Placer.forget(Copy);
    Copy.eraseFromParent();
    if (!Changed)
      break;
  }
  return nullptr;
}

scratch_analysis *scratch::analyseChanged(scratch_analysis &Base,
                                          function_ref<bool(Function &, ValueToValueMapTy &)> Change) {
  if (!canCopyBody(*Base.Body))
    return nullptr;
  ValueToValueMapTy Map;
  Function &Copy = copyOf(*Base.Body, Map);
  if (Change(Copy, Map))
    return analyseCandidate(Base.Placer, *Base.Original, Copy, Base.Dissolved);
  Base.Placer.forget(Copy);
  Copy.eraseFromParent();
  return nullptr;
}

scratch_analysis *scratch_analysis_unrolled(scratch_analysis *Base, uint32_t Growth, const bool *Chosen) {
  return analyseChanged(*Base, [&](Function &Copy, ValueToValueMapTy &Map) {
    SmallVector<Value *> Allocas;
    for (auto [Index, Obj] : enumerate(Base->Objects))
      if (Chosen[Index])
        Allocas.push_back(Map[Obj.Variables.front().Alloca]);
    return unrollLoops(Copy, Base->Placer, Allocas, Growth);
  });
}

void scratch::adoptCandidate(scratch_analysis &Analysis) {
  scratch_placer &Placer = Analysis.Placer;
  Function &F = *Analysis.Original;
  append_range(Placer.FormerCallees, Placer.summary(F).Callees);
  Placer.forget(F);
  if (Analysis.Body == &F)
    return;
  Placer.forget(*Analysis.Body);
  for (Object &Obj : Analysis.Objects)
    if (Obj.Source.Argument)
      Obj.Source.Argument = F.getArg(Obj.Source.Argument->getArgNo());
  moveBody(*Analysis.Body, F);
  F.setAttributes(Analysis.Body->getAttributes());
  if (Analysis.Body->hasPersonalityFn())
    F.setPersonalityFn(Analysis.Body->getPersonalityFn());
  std::exchange(Analysis.Body, &F)->eraseFromParent();
}

void scratch_analysis_adopt(scratch_analysis *Analysis) {
  adoptCandidate(*Analysis);
  LLVMContext &Context = Analysis->Original->getContext();
  SmallVector<Metadata *> Variables;
  for (const Description &Variable : Analysis->Dissolved)
    Variables.push_back(
        MDNode::get(Context, {MDString::get(Context, Variable.Name), const_cast<DILocation *>(Variable.Location),
                              ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(Context), Variable.Bytes))}));
  Analysis->Original->setMetadata(ReshapedMark, MDNode::get(Context, Variables));
}
