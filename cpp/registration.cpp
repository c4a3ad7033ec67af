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
    CurrentForm Form(M);
    if (Form.changedCode())
      Unit.FAM.clear();
    bool Changed = Hooks.run_pass(Hooks.session, toText(Text), Optimizing, &Unit) || Form.changedCode();
    Form.restore(Changed);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

private:
  scratch_hooks Hooks;
  std::string Text;
  bool Optimizing;
};

/// What the host's instrumentation asks of a pass. One DelegatedPass runs several.
struct Step {
  StringRef Name;
  bool Required;

  StringRef name() const { return Name; }
  bool isRequired() const { return Required; }
};

} // namespace

void scratch_register(void *Builder, scratch_hooks Hooks) {
  auto &PB = *static_cast<PassBuilder *>(Builder);
  if (PassInstrumentationCallbacks *Callbacks = PB.getPassInstrumentationCallbacks())
    for (size_t Number = 0; Hooks.step_name(Number).size != 0; ++Number)
      Callbacks->addClassToPassName(toRef(Hooks.step_name(Number)), toRef(Hooks.step_name(Number)));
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

bool scratch_unit_has_errors(scratch_unit *Unit) { return Unit->M.getContext().getDiagHandlerPtr()->HasErrors; }

bool scratch_unit_begin_step(scratch_unit *Unit, scratch_text Name, bool Required) {
  return Unit->MAM.getResult<PassInstrumentationAnalysis>(Unit->M).runBeforePass(Step{toRef(Name), Required}, Unit->M);
}

void scratch_unit_end_step(scratch_unit *Unit, scratch_text Name, bool Changed) {
  if (Changed)
    Unit->FAM.clear();
  Unit->MAM.getResult<PassInstrumentationAnalysis>(Unit->M).runAfterPass(
      Step{toRef(Name), /*Required=*/true}, Unit->M, Changed ? PreservedAnalyses::none() : PreservedAnalyses::all());
}
