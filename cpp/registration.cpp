// Puts the passes, which Rust implements, into LLVM's pass builder.

#include "unit.h"

#include <llvm/Passes/PassBuilder.h>

using namespace llvm;
using namespace scratch;

namespace {

class DelegatedPass : public PassInfoMixin<DelegatedPass> {
public:
  DelegatedPass(scratch_hooks Hooks, StringRef Text, bool Optimizing)
      : Hooks(Hooks), Text(Text), Optimizing(Optimizing) {}

  static StringRef name() { return "scratch"; }
  static bool isRequired() { return true; }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)> /*ClassToPass*/) const { OS << Text; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) const {
    scratch_unit Unit{M, MAM, MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager()};
    bool Changed = Hooks.run_pass(Hooks.session, toText(Text), Optimizing, &Unit);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

private:
  scratch_hooks Hooks;
  std::string Text;
  bool Optimizing;
};

} // namespace

void scratch_register(void *Builder, scratch_hooks Hooks) {
  auto &PB = *static_cast<PassBuilder *>(Builder);
  PB.registerPipelineParsingCallback(
      [Hooks](StringRef Text, ModulePassManager &MPM, ArrayRef<PassBuilder::PipelineElement> Inner) {
        if (!Inner.empty() || !Hooks.owns_pass(toText(Text)))
          return false;
        MPM.addPass(DelegatedPass(Hooks, Text, /*Optimizing=*/true));
        return true;
      });

  auto Adding = [Hooks](StringRef Text) {
    return [Hooks, Text](ModulePassManager &MPM, OptimizationLevel Level, auto... /*Phase*/) {
      MPM.addPass(DelegatedPass(Hooks, Text, Level != OptimizationLevel::O0));
    };
  };
  PB.registerPipelineStartEPCallback(Adding("scratch-repair"));
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(Adding("scratch-repair"));
  PB.registerOptimizerEarlyEPCallback(Adding("scratch-hold-loops"));
  PB.registerOptimizerLastEPCallback(
      [Adding](ModulePassManager &MPM, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        // What is left before linking may still be freed at the link.
        bool LinkFollows = Phase == ThinOrFullLTOPhase::ThinLTOPreLink || Phase == ThinOrFullLTOPhase::FullLTOPreLink;
        Adding(LinkFollows ? "scratch-place<deny=false>" : "scratch-place")(MPM, Level);
      });
  PB.registerFullLinkTimeOptimizationLastEPCallback(Adding("scratch-place"));
}

LLVMModuleRef scratch_unit_module(scratch_unit *Unit) { return wrap(&Unit->M); }

void scratch_unit_error(scratch_unit *Unit, scratch_text Message) {
  Unit->M.getContext().emitError("scratch: " + toRef(Message));
}
