#ifndef SCRATCH_REPAIR_WIDEN_CASTS_H
#define SCRATCH_REPAIR_WIDEN_CASTS_H

#include <llvm/IR/Instructions.h>

namespace scratch::repair {

/// Each of `Casts` takes a private pointer back to the address space that its users expect. That is only right for
/// the generic space: through a global pointer, say, the hardware would read global memory. So the users of the other
/// casts move to the generic space, with a warning for any that cannot. Debug variables live in the object itself,
/// so their declarations skip the casts.
void widenCasts(llvm::ArrayRef<llvm::AddrSpaceCastInst *> Casts, unsigned GenericSpace);

} // namespace scratch::repair

#endif
