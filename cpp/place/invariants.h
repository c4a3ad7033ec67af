// A broken invariant is a fault of ours. It fails the compilation with an error, and never aborts the host.

#ifndef SCRATCH_PLACE_INVARIANTS_H
#define SCRATCH_PLACE_INVARIANTS_H

#include <llvm/IR/Function.h>
#include <llvm/IR/LLVMContext.h>

namespace scratch {

/// Returns Holds, so that the caller can stop before it does harm.
inline bool invariant(bool Holds, const llvm::Function &F, const char *Claim) {
  if (!Holds)
    F.getContext().emitError("scratch: internal error in `" + F.getName() + "`, please report it: expected that " +
                             Claim);
  return Holds;
}

} // namespace scratch

#endif
