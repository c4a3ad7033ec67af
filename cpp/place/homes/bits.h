// Data on its way to or from a home, as 32-bit words. No wider integer is made, since SPIR-V has none over 64 bits.

#ifndef SCRATCH_PLACE_HOMES_BITS_H
#define SCRATCH_PLACE_HOMES_BITS_H

#include "place/object.h"

#include <llvm/IR/IRBuilder.h>

namespace scratch {

/// It folds constants only: a folder that reasons about values would see phis that are not complete yet.
using Builder = llvm::IRBuilder<>;

/// The bytes that storing a T writes.
inline uint64_t bytesOf(Builder &B, llvm::Type *T) { return B.GetInsertBlock()->getDataLayout().getTypeStoreSize(T); }

/// Little-endian. The bytes of the last word that lie beyond Size are zero.
struct Bits {
  llvm::SmallVector<llvm::Value *, 4> Words;
  uint64_t Size = 0;

  /// The bytes that storing V would write. V is no aggregate.
  static Bits of(Builder &B, llvm::Value *V);
  static Bits repeat(Builder &B, llvm::Value *Byte, uint64_t Size);

  /// What loading a T from these bytes would give.
  llvm::Value *as(Builder &B, llvm::Type *T) const;
  Bits slice(Builder &B, uint64_t From, uint64_t Bytes) const;
  void append(Builder &B, const Bits &More);
};

/// Like the builder's own, but with nothing made where an operand decides the result.
llvm::Value *either(Builder &B, llvm::Value *Left, llvm::Value *Right);
llvm::Value *both(Builder &B, llvm::Value *Left, llvm::Value *Right);

} // namespace scratch

#endif
