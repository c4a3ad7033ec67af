// Inline assembly is not parsed. It is taken to do whatever its words suggest, and any that has text to hold a barrier
// and to assume that an address is private, since front ends do not mark these and integers can be addresses.

#include "place/placer.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;
using namespace scratch;

namespace {

bool mentionsAny(StringRef Text, scratch_texts Words) {
  return any_of(ArrayRef(Words.data, Words.size), [&](scratch_text Word) { return Text.contains(toRef(Word)); });
}

} // namespace

void scratch::noteAssembly(const CallBase &Call, const scratch_target &Target, Summary &Into) {
  StringRef Text = StringRef(cast<InlineAsm>(Call.getCalledOperand())->getAsmString()).trim();
  bool Calls = mentionsAny(Text, Target.assembly_calls);
  Into.LeavesCallGraph = true;
  Into.HasAssembly |= !Text.empty();
  Into.Convergent |= !Text.empty();
  Into.TestsSpaces |= !Text.empty() || any_of(Call.args(), [](Value *Arg) { return Arg->getType()->isPointerTy(); });
  Into.HasCalls |= Calls;
  Into.UnknownRegisters |= Calls;
  Into.UnknownShared |= Calls || mentionsAny(Text, Target.assembly_shared);
  Into.IsRayProgram |= mentionsAny(Text, Target.assembly_ray_tracing);
}

bool scratch::hasSharedForAssembly(const Module &M, const scratch_target &Target) {
  SmallVector<GlobalValue *> Kept;
  for (bool CompilerUsed : {false, true})
    collectUsedGlobalVariables(M, Kept, CompilerUsed);
  auto IsShared = [&](const GlobalValue *Global) { return Global->getAddressSpace() == Target.shared_space; };
  return mentionsAny(M.getModuleInlineAsm(), Target.assembly_shared) || any_of(Kept, IsShared) ||
         any_of(M.globals(),
                [&](const GlobalVariable &Variable) { return IsShared(&Variable) && Variable.use_empty(); });
}
