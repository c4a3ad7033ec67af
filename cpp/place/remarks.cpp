// Sends what the planner has to say through the host's diagnostics.

#include "unit.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>

using namespace llvm;
using namespace scratch;

namespace {

template <typename Remark>
void emit(Function &F, StringRef Name, const DiagnosticLocation &At, ArrayRef<scratch_text> Parts) {
  Remark Message("scratch", Name, At, &F.getEntryBlock());
  for (; Parts.size() >= 2; Parts = Parts.drop_front(2)) {
    if (Parts[0].size == 0)
      Message << toRef(Parts[1]);
    else
      Message << DiagnosticInfoOptimizationBase::Argument(toRef(Parts[0]), toRef(Parts[1]));
  }
  F.getContext().diagnose(Message);
}

bool wantsRemarks(LLVMContext &Context) {
  return Context.getLLVMRemarkStreamer() || Context.getDiagHandlerPtr()->isAnyRemarkEnabled("scratch");
}

} // namespace

bool scratch_unit_wants_remarks(scratch_unit *Unit) { return wantsRemarks(Unit->M.getContext()); }

void scratch_unit_warning(scratch_unit *Unit, scratch_text Message) {
  Unit->M.getContext().diagnose(DiagnosticInfoGeneric("scratch: " + toRef(Message), DS_Warning));
}

void scratch_emit_remark(LLVMValueRef Handle, scratch_remark Kind, LLVMMetadataRef Location, scratch_texts Texts) {
  Function &F = *unwrap<Function>(Handle);
  DiagnosticLocation At =
      Location ? DiagnosticLocation(DebugLoc(unwrap<DILocation>(Location))) : DiagnosticLocation(F.getSubprogram());
  ArrayRef<scratch_text> Parts(Texts.data, Texts.size);
  if (Kind == SCRATCH_REMARK_ERROR) {
    std::string Text = "scratch: ";
    for (size_t Index = 1; Index < Parts.size(); Index += 2)
      Text += toRef(Parts[Index]);
    return F.getContext().diagnose(DiagnosticInfoUnsupported(F, Text, At));
  }
  if (!wantsRemarks(F.getContext()))
    return;
  if (Kind == SCRATCH_REMARK_PLACED)
    emit<OptimizationRemark>(F, "Placed", At, Parts);
  else if (Kind == SCRATCH_REMARK_LEFT)
    emit<OptimizationRemarkMissed>(F, "LeftInMemory", At, Parts);
  else if (Kind == SCRATCH_REMARK_RECURSION)
    emit<OptimizationRemarkMissed>(F, "Recursion", At, Parts);
  else
    emit<OptimizationRemarkAnalysis>(F, Kind == SCRATCH_REMARK_LIBRARY ? "LibraryObject" : "KernelSummary", At, Parts);
}
