// Runs LLVM's optimiser, with our passes in it, and its back ends.

#include "driver.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;
using namespace scratch;

namespace {

TargetMachine *machineOf(LLVMTargetMachineRef Machine) { return reinterpret_cast<TargetMachine *>(Machine); }

std::unique_ptr<MCSubtargetInfo> subtargetOf(scratch_text Name) {
  Triple Parsed(toRef(Name));
  const Target *BackEnd = backEndOf(Parsed);
  auto Create = [&](const auto &T) -> decltype(BackEnd->createMCSubtargetInfo(T, "", "")) {
    return BackEnd->createMCSubtargetInfo(T, "", "");
  };
  return std::unique_ptr<MCSubtargetInfo>(BackEnd ? withTriple(Parsed, Create) : nullptr);
}

} // namespace

void scratch_initialize_back_ends() {
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
}

void scratch_list_processors(scratch_text Name, scratch_sink Names) {
  if (auto Subtarget = subtargetOf(Name))
    for (const SubtargetSubTypeKV &Processor : Subtarget->getAllProcessorDescriptions())
      put(Names, Processor.Key);
}

void scratch_list_features(scratch_text Name, scratch_sink Names) {
  if (auto Subtarget = subtargetOf(Name))
    for (const SubtargetFeatureKV &Feature : Subtarget->getAllProcessorFeatures())
      put(Names, Feature.Key);
}

void scratch_list_unknown_triple_parts(scratch_text Name, scratch_sink Parts) {
  Triple Parsed(toRef(Name));
  auto Check = [&](bool Known, StringRef Part) {
    if (!Known && !is_contained({"", "unknown", "none"}, Part))
      put(Parts, Part);
  };
  Check(Parsed.getArch() != Triple::UnknownArch, Parsed.getArchName());
  Check(Parsed.getVendor() != Triple::UnknownVendor, Parsed.getVendorName());
  Check(Parsed.getOS() != Triple::UnknownOS, Parsed.getOSName());
}

bool scratch_is_intrinsic(scratch_text Name) { return intrinsicNamed(toRef(Name)) != Intrinsic::not_intrinsic; }

bool scratch_check_data_layout(scratch_text Layout, scratch_sink Error) {
  Expected<DataLayout> Parsed = DataLayout::parse(toRef(Layout));
  if (Parsed)
    return true;
  put(Error, toString(Parsed.takeError()));
  return false;
}

bool scratch_run_pipeline(LLVMModuleRef Wrapped, LLVMTargetMachineRef Machine, scratch_text Pipeline,
                          scratch_hooks Hooks, scratch_sink Error) {
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  PassInstrumentationCallbacks Instrumentation;
  OptNoneInstrumentation SkipOptNone(/*DebugLogging=*/false);
  SkipOptNone.registerCallbacks(Instrumentation);

  PassBuilder PB(machineOf(Machine), PipelineTuningOptions(), std::nullopt, &Instrumentation);
  scratch_register(&PB, Hooks);
  PB.registerModuleAnalyses(MAM);
  PB.registerCGSCCAnalyses(CGAM);
  PB.registerFunctionAnalyses(FAM);
  PB.registerLoopAnalyses(LAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);

  ModulePassManager MPM;
  if (llvm::Error Problem = PB.parsePassPipeline(MPM, toRef(Pipeline))) {
    put(Error, toString(std::move(Problem)));
    return false;
  }
  MPM.run(*unwrap(Wrapped), MAM);
  return true;
}

// LLVM's C interface would leave out the library information, and so take a GPU to have a C library.
bool scratch_generate_code(LLVMModuleRef Wrapped, LLVMTargetMachineRef Machine, bool Object, scratch_sink Output) {
  Module &M = *unwrap(Wrapped);
  SmallString<0> Code;
  {
    raw_svector_ostream Stream(Code);
    legacy::PassManager PM;
    Triple Parsed(M.getTargetTriple());
    PM.add(new TargetLibraryInfoWrapperPass(Parsed));
    addRuntimeLibraryInfo(PM, Parsed);
    CodeGenFileType Kind = Object ? CodeGenFileType::ObjectFile : CodeGenFileType::AssemblyFile;
    if (machineOf(Machine)->addPassesToEmitFile(PM, Stream, nullptr, Kind))
      return false;
    PM.run(M);
  }
  put(Output, Code);
  return true;
}
