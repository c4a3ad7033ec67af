// Links the vendor's mathematics library, and takes options for LLVM's back ends.

#include "driver.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/IPO/Internalize.h>

using namespace llvm;
using namespace scratch;

namespace {

/// libdevice asks whether to round division and square roots correctly. nvcc says yes, and LLVM would say no.
void askForPrecision(Module &M) {
  Function *Reflect = M.getFunction("__nvvm_reflect");
  if (!Reflect || !Reflect->getReturnType()->isIntegerTy())
    return;
  for (User *U : make_early_inc_range(Reflect->users())) {
    auto *Call = dyn_cast<CallInst>(U);
    StringRef Question;
    if (!Call || Call->arg_size() != 1 || !getConstantStringInfo(Call->getArgOperand(0), Question))
      continue;
    if (Question == "__CUDA_PREC_DIV" ||
        (Question == "__CUDA_PREC_SQRT" && !M.getModuleFlag("nvvm-reflect-prec-sqrt"))) {
      Call->replaceAllUsesWith(ConstantInt::get(Call->getType(), 1));
      Call->eraseFromParent();
    }
  }
}

} // namespace

bool scratch_link_libdevice(LLVMModuleRef Wrapped, scratch_text Bitcode, scratch_sink Error) {
  Module &M = *unwrap(Wrapped);
  auto Library = getLazyBitcodeModule(MemoryBufferRef(toRef(Bitcode), "libdevice"), M.getContext());
  if (!Library) {
    put(Error, toString(Library.takeError()));
    return false;
  }
  (*Library)->setTargetTriple(M.getTargetTriple());
  (*Library)->setDataLayout(M.getDataLayout());
  auto HideLinked = [](Module &Whole, const StringSet<> &Linked) {
    internalizeModule(Whole, [&](const GlobalValue &Symbol) { return !Linked.contains(Symbol.getName()); });
  };
  if (Linker::linkModules(M, std::move(*Library), Linker::LinkOnlyNeeded, HideLinked)) {
    put(Error, "it does not link");
    return false;
  }
  askForPrecision(M);
  return true;
}

bool scratch_set_llvm_option(scratch_text Option, scratch_sink Error) {
  std::string Text(toRef(Option)), Complaint;
  raw_string_ostream Stream(Complaint);
  const char *Words[] = {"scratch", Text.c_str()};
  StringRef Name = toRef(Option).ltrim('-').split('=').first;
  if (!cl::getRegisteredOptions().contains(Name))
    Stream << "this LLVM has no such option";
  else if (cl::ParseCommandLineOptions(2, Words, "", &Stream))
    return true;
  put(Error, Complaint.empty() ? "its value is not valid" : Complaint);
  return false;
}
