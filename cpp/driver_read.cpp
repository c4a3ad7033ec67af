// Reads and checks modules. LLVM's C interface cannot: it aborts on invalid IR that has debug info.

#include "driver.h"

#include <llvm-c/Core.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Triple.h>

#include <mutex>

using namespace llvm;
using namespace scratch;

namespace {

/// While one lives, LLVM's readers do not run the verifier. The bitcode reader has only a global switch for that.
class UnverifiedReading {
public:
  UnverifiedReading()
      : Lock(Mutex),
        Switch(static_cast<cl::opt<bool> *>(cl::getRegisteredOptions().lookup("disable-auto-upgrade-debug-info"))) {
    if (Switch) {
      Before = *Switch;
      *Switch = true;
    }
  }
  ~UnverifiedReading() {
    if (Switch)
      *Switch = Before;
  }

private:
  static inline std::mutex Mutex;
  std::lock_guard<std::mutex> Lock;
  cl::opt<bool> *Switch;
  bool Before = false;
};

/// Measures how deep types nest, never recursing further than the limit.
class NestingCheck {
public:
  explicit NestingCheck(unsigned Limit) : Limit(Limit) {}

  bool tooDeep(const User &Root) {
    SmallVector<const User *> Pending{&Root};
    while (!Pending.empty()) {
      const User *Next = Pending.pop_back_val();
      if (tooDeep(Next->getType()) || tooDeep(heldType(*Next)))
        return true;
      for (const Value *Operand : Next->operand_values())
        if (const auto *Nested = dyn_cast_or_null<Constant>(Operand); Nested && Seen.insert(Nested).second)
          Pending.push_back(Nested);
    }
    return false;
  }

  bool tooDeep(AttributeList Attributes) {
    return any_of(Attributes, [&](AttributeSet Set) {
      return any_of(Set, [&](Attribute One) { return One.isTypeAttribute() && tooDeep(One.getValueAsType()); });
    });
  }

private:
  static Type *heldType(const User &Holder) {
    if (const auto *Alloca = dyn_cast<AllocaInst>(&Holder))
      return Alloca->getAllocatedType();
    if (const auto *Address = dyn_cast<GEPOperator>(&Holder))
      return Address->getSourceElementType();
    if (const auto *Global = dyn_cast<GlobalValue>(&Holder))
      return Global->getValueType();
    return nullptr;
  }

  bool tooDeep(Type *Checked) { return Checked && depth(Checked, 0) > Limit; }

  /// Exact up to the limit. Beyond it the check ends, so the inexact entries are never used.
  unsigned depth(Type *Outer, unsigned Above) {
    if (Outer->subtypes().empty())
      return 0;
    if (unsigned Known = Depths.lookup(Outer))
      return Known;
    if (Above >= Limit)
      return 1;
    unsigned Deepest = 0;
    for (Type *Inner : Outer->subtypes())
      Deepest = std::max(Deepest, depth(Inner, Above + 1));
    return Depths[Outer] = Deepest + 1;
  }

  unsigned Limit;
  DenseMap<Type *, unsigned> Depths;
  DenseSet<const Constant *> Seen;
};

/// Empty if there is no back end.
std::string layoutOfBackEnd(const Triple &Parsed) {
  LLVMTargetRef BackEnd = nullptr;
  if (LLVMGetTargetFromTriple(Parsed.str().c_str(), &BackEnd, nullptr))
    return "";
  std::unique_ptr<TargetMachine> Machine(reinterpret_cast<TargetMachine *>(LLVMCreateTargetMachine(
      BackEnd, Parsed.str().c_str(), "", "", LLVMCodeGenLevelNone, LLVMRelocPIC, LLVMCodeModelDefault)));
  return Machine ? Machine->createDataLayout().getStringRepresentation() : "";
}

} // namespace

LLVMModuleRef scratch_read_module(LLVMContextRef Context, scratch_text Name, scratch_text Bytes,
                                  scratch_defaults Defaults, scratch_sink Error) {
  // The layout must be known while parsing, since it gives the alignments that the text leaves out.
  ParserCallbacks Callbacks([&](StringRef Named, StringRef Layout) -> std::optional<std::string> {
    if (!Layout.empty())
      return std::nullopt;
    if (Defaults.data_layout.size != 0)
      return toRef(Defaults.data_layout).str();
    return layoutOfTriple(Triple(Named.empty() ? toRef(Defaults.triple) : Named), layoutOfBackEnd);
  });
  // The text parser needs a terminated buffer.
  std::unique_ptr<MemoryBuffer> Buffer = MemoryBuffer::getMemBufferCopy(toRef(Bytes), toRef(Name));
  SMDiagnostic Problem;
  UnverifiedReading Unverified;
  std::unique_ptr<Module> Read = parseIR(*Buffer, Problem, *unwrap(Context), Callbacks);
  if (!Read) {
    if (Problem.getLineNo() > 0)
      put(Error, Twine(Problem.getLineNo()) + ":" + Twine(Problem.getColumnNo() + 1) + ": ");
    put(Error, Problem.getMessage());
    return nullptr;
  }
  if (Read->getTargetTriple().empty())
    LLVMSetTarget(wrap(Read.get()), toRef(Defaults.triple).str().c_str());
  return wrap(Read.release());
}

bool scratch_types_nest_beyond(LLVMModuleRef Wrapped, uint32_t Limit) {
  const Module &M = *unwrap(Wrapped);
  NestingCheck Check(Limit);
  auto TooDeep = [&](const User &Checked) {
    const auto *Call = dyn_cast<CallBase>(&Checked);
    return Check.tooDeep(Checked) || (Call && Check.tooDeep(Call->getAttributes()));
  };
  return any_of(M.global_values(), TooDeep) || any_of(M, [&](const Function &F) {
           return Check.tooDeep(F.getAttributes()) || any_of(instructions(F), TooDeep);
         });
}

bool scratch_verify_module(LLVMModuleRef Wrapped, scratch_sink Error) {
  Module &M = *unwrap(Wrapped);
  std::string Findings;
  raw_string_ostream Stream(Findings);
  bool BrokenDebugInfo = false;
  if (verifyModule(M, &Stream, &BrokenDebugInfo)) {
    put(Error, Findings);
    return false;
  }
  if ((BrokenDebugInfo || getDebugMetadataVersionFromModule(M) != DEBUG_METADATA_VERSION) && StripDebugInfo(M))
    M.getContext().diagnose(DiagnosticInfoIgnoringInvalidDebugMetadata(M));
  return true;
}
