#include "place/placer.h"

#include "place/analysis/parts.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/StructuralHash.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;
using namespace scratch;

scratch_placer::scratch_placer(scratch_unit &Unit, const scratch_target &Target)
    : M(Unit.M), FAM(Unit.FAM), Target(Target), Annotations(functionAnnotations(Unit.M)) {
  findCallTrees();
}

const Summary &scratch_placer::summary(Function &F) {
  auto [Entry, IsNew] = Summaries.try_emplace(&F);
  if (IsNew)
    Entry->second = summarize(F, Target);
  return Entry->second;
}

unsigned scratch_placer::liveWords(Function &F, unsigned Depth) {
  constexpr unsigned MostDepth = 64;
  if (auto [Known, IsNew] = LiveWords.try_emplace(&F); !IsNew || Depth == MostDepth)
    return Known->second;
  Profile Facts;
  for (Function *Callee : summary(F).Callees)
    Facts.CalleeWords[Callee] = liveWords(*Callee, Depth + 1);
  std::vector<BasicBlock *> Blocks;
  append_range(Blocks, ReversePostOrderTraversal(&F));
  scratch_workload Work{};
  estimateLiveWords(Blocks, Facts, FAM.getResult<LoopAnalysis>(F), Target, Work);
  return LiveWords[&F] = Work.eager_live_words;
}

void scratch_placer::replace(Function &Old, Function &New) {
  forget(Old);
  CallTrees.try_emplace(&New, callTree(Old));
  CallTrees.erase(&Old);
  Annotations.try_emplace(&New, Annotations.lookup(&Old));
  Annotations.erase(&Old);
  AdmittingSlabs.erase(&Old);
}

void scratch_placer::forget(Function &F) {
  Summaries.erase(&F);
  LiveWords.erase(&F);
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

bool scratch_is_kernel(LLVMValueRef F) { return isKernel(*unwrap<Function>(F)); }

bool scratch_uses_global_isel() {
  cl::Option *Selector = cl::getRegisteredOptions().lookup("global-isel");
  return Selector && static_cast<cl::opt<cl::boolOrDefault> *>(Selector)->getValue() == cl::BOU_TRUE;
}

bool scratch_is_optimized(LLVMValueRef F) { return !unwrap<Function>(F)->hasOptNone(); }

bool scratch_needs_analysis(scratch_placer *Placer, LLVMValueRef F) {
  const Summary &Own = Placer->summary(*unwrap<Function>(F));
  return Own.HasObjects || Own.HasCalls;
}

scratch_surroundings scratch_surroundings_of(scratch_placer *Placer, LLVMValueRef F) {
  return Placer->surroundings(*unwrap<Function>(F), unwrap(F)->getName());
}

bool scratch_is_recursive(scratch_placer *Placer, LLVMValueRef F) {
  return Placer->callTree(*unwrap<Function>(F)).Recursive;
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
    if (!F || !F->use_empty() || !F->isDiscardableIfUnused() || F->hasComdat() || isKernel(*F))
      continue;
    append_range(Placer->FormerCallees, Placer->summary(*F).Callees);
    Placer->forget(*F);
    F->eraseFromParent();
  }
  for (Function &F : make_early_inc_range(Placer->M))
    if (F.use_empty() && (F.getName().starts_with(VgprLifetimeStart) || F.getName().starts_with(VgprLifetimeEnd)))
      F.eraseFromParent();
}
