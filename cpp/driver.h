#ifndef SCRATCH_DRIVER_H
#define SCRATCH_DRIVER_H

#include "unit.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/Twine.h>

namespace scratch {

inline void put(scratch_sink Sink, const llvm::Twine &Text) {
  llvm::SmallString<128> Storage;
  Sink.put(Sink.state, toText(Text.toStringRef(Storage)));
}

} // namespace scratch

#endif
