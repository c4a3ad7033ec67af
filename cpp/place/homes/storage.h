// A home only says how to read and write bytes at an offset.

#ifndef SCRATCH_PLACE_HOMES_STORAGE_H
#define SCRATCH_PLACE_HOMES_STORAGE_H

#include "place/homes/bits.h"

#include <memory>

namespace scratch {

/// An offset into an object: an i32, absent if the offset is constant, plus a constant.
struct Place {
  llvm::Value *Variable = nullptr;
  int64_t Constant = 0;
  OffsetRange Offsets;

  static Place at(int64_t Offset) { return {nullptr, Offset, {Offset, Offset, 0}}; }
  Place operator+(int64_t Bytes) const {
    return {Variable, Constant + Bytes, {Offsets.First + Bytes, Offsets.Last + Bytes, Offsets.Stride}};
  }
  llvm::Value *sum(Builder &B) const;
};

inline llvm::ConstantInt *wrapped32(Builder &B, int64_t Number) { return B.getInt32(uint32_t(Number)); }

class Storage {
public:
  virtual ~Storage() = default;
  virtual Bits read(Builder &B, Place At, uint64_t Bytes) = 0;
  virtual void write(Builder &B, Place At, const Bits &Data) = 0;
  /// T is no aggregate.
  virtual llvm::Value *load(Builder &B, Place At, llvm::Type *T);
  virtual void store(Builder &B, Place At, llvm::Value *V);
  /// The variable's contents are no longer needed.
  virtual void discard(Builder & /*B*/, const Variable & /*V*/) {}
};

/// Storage that has addresses, and is accessed in aligned pieces.
class AddressedStorage : public Storage {
public:
  Bits read(Builder &B, Place At, uint64_t Bytes) override;
  void write(Builder &B, Place At, const Bits &Data) override;
  llvm::Value *load(Builder &B, Place At, llvm::Type *T) override;
  void store(Builder &B, Place At, llvm::Value *V) override;

protected:
  /// No piece is wider than Widest, a power of two.
  explicit AddressedStorage(unsigned Widest) : Widest(Widest) {}
  virtual llvm::Value *address(Builder &B, Place At) = 0;

private:
  unsigned pieceAt(Place At, uint64_t Remaining) const;
  llvm::Align alignmentAt(Place At) const { return llvm::Align(std::min(Widest, At.Offsets.alignment())); }
  bool isOnePiece(Builder &B, Place At, llvm::Type *T) const;

  unsigned Widest;
};

/// Ordinary memory from Base on.
std::unique_ptr<Storage> makeContiguous(llvm::Value *Base, llvm::Align Alignment);

} // namespace scratch

#endif
