// Which types hold integers wider than a word, and what stands in for them.
#ifndef SCRATCH_REPAIR_WIDE_TYPES_H
#define SCRATCH_REPAIR_WIDE_TYPES_H

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IRBuilder.h>

namespace scratch::repair {

/// The widest integer that stays as it is.
constexpr unsigned WordBits = 64;

inline unsigned wordsIn(unsigned Bits) { return llvm::divideCeil(Bits, WordBits); }

/// A wide integer, or a vector of them.
inline bool isWideNumber(llvm::Type *Checked) {
  return Checked->isIntOrIntVectorTy() && Checked->getScalarSizeInBits() > WordBits;
}

class WideTypes {
public:
  explicit WideTypes(const llvm::DataLayout &DL) : DL(DL) {}

  /// Whether a wide integer is anywhere in the type.
  bool isWide(llvm::Type *Checked);
  /// Whether the result or an operand is wide.
  bool touchesWide(const llvm::User &Checked);
  /// How many values stand for one of this type once it is split: a word each of its wide integers, and one for each
  /// other member.
  uint64_t partCount(llvm::Type *Whole);
  /// The type with the same members, but words for its wide integers: what calls pass.
  llvm::Type *carrier(llvm::Type *Wide) { return map(Wide, /*InStruct=*/false).Carrier; }
  /// What memory holds: the carrier, or plain bytes where the data layout would give that other offsets.
  llvm::Type *storage(llvm::Type *Wide);

private:
  struct Mapping {
    llvm::Type *Carrier;
    bool SameLayout;
  };
  Mapping map(llvm::Type *Wide, bool InStruct);
  Mapping mapMembers(llvm::Type *Wide, bool InStruct);
  llvm::Type *wordsFor(llvm::Type *Number, bool InStruct) const;

  const llvm::DataLayout &DL;
  llvm::DenseMap<llvm::Type *, bool> Wideness;
  llvm::DenseMap<llvm::Type *, uint64_t> PartCounts;
  llvm::DenseMap<std::pair<llvm::Type *, unsigned>, Mapping> Mappings;
};

// Vectors, arrays and structs alike have members.
uint64_t memberCount(llvm::Type *Whole);
llvm::Type *memberType(llvm::Type *Whole, unsigned Index);
llvm::Value *member(llvm::IRBuilderBase &B, llvm::Value *Whole, unsigned Index);
llvm::Value *fromMembers(llvm::IRBuilderBase &B, llvm::Type *Whole, llvm::function_ref<llvm::Value *(unsigned)> Make);

/// The same bits as another type, cut or extended with zeros. Either type is a number, or a vector or array of such.
llvm::Value *reinterpret(llvm::IRBuilderBase &B, llvm::Value *From, llvm::Type *To);
/// Converts between a type and its carrier, in either direction.
llvm::Value *convertCarrier(llvm::IRBuilderBase &B, llvm::Value *From, llvm::Type *To);

} // namespace scratch::repair

#endif
