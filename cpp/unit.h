#ifndef SCRATCH_UNIT_H
#define SCRATCH_UNIT_H

#include "compat.h"
#include "ffi.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

struct scratch_unit {
  llvm::Module &M;
  llvm::ModuleAnalysisManager &MAM;
  llvm::FunctionAnalysisManager &FAM;
};

namespace scratch {

inline llvm::StringRef toRef(scratch_text Text) { return {Text.data, Text.size}; }
inline scratch_text toText(llvm::StringRef Ref) { return {Ref.data(), Ref.size()}; }

} // namespace scratch

#endif
