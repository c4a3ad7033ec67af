// The steps of scratch-i128, in the order in which they run.
#ifndef SCRATCH_REPAIR_WIDE_STEPS_H
#define SCRATCH_REPAIR_WIDE_STEPS_H

#include "types.h"

#include <llvm/IR/Module.h>

namespace scratch::repair {

/// Takes wide integers out of the types of allocas, globals, addresses and attributes, and out of constant
/// expressions. No byte moves. Returns whether the module changed.
bool retypeStorage(llvm::Module &M, WideTypes &Types);

/// Why an instruction that touches a wide value cannot be split; empty if it can.
std::string whyUnsplittable(const llvm::Instruction &I, WideTypes &Types);

/// Rewrites every operation on wide values in terms of the few that `splitValues` knows.
void expandOperations(llvm::Function &F, WideTypes &Types);

/// Replaces each wide value with its words.
void splitValues(llvm::Function &F, WideTypes &Types);

} // namespace scratch::repair

#endif
