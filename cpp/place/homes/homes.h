// The homes that an object can be given.

#ifndef SCRATCH_PLACE_HOMES_HOMES_H
#define SCRATCH_PLACE_HOMES_HOMES_H

#include "place/homes/storage.h"
#include "place/placer.h"

namespace scratch {

/// Registers are allocas of one value each while the rewrite lasts. Then they are promoted to SSA values together.
class Temporaries {
public:
  explicit Temporaries(llvm::Function &F) : F(F) {}
  llvm::AllocaInst *make(llvm::Constant *Initial);
  /// Returns whether there were any.
  bool promote();

private:
  llvm::Function &F;
  llvm::SmallVector<llvm::AllocaInst *, 0> Slots;
};

/// A register for each word in Present. Other words read as zero, and ignore writes.
std::unique_ptr<Storage> makeSelects(const Object &Obj, const llvm::BitVector &Present, Temporaries &Slots);
/// Reads as all ones in the words in Present, and as zero elsewhere.
std::unique_ptr<Storage> makeMask(const llvm::BitVector &Present);
/// One vector of Words words, a power of two.
std::unique_ptr<Storage> makeVector(const Object &Obj, unsigned Words, Temporaries &Slots);

/// The object's origin, found at Base, with its written words in registers.
std::unique_ptr<Storage> makeBacked(const Object &Obj, llvm::Value *Base, llvm::Align Alignment, Temporaries &Slots);
llvm::GlobalVariable *makeTable(const Object &Obj, scratch_placer &Placer);

/// Hands out a kernel's shared memory, and finds each thread's part of it.
class SharedMemory {
public:
  /// Its code goes before Start, which must stay in place while this lives.
  /// Unless Turn is zero, threads that many apart get the same part.
  SharedMemory(llvm::Instruction &Start, const scratch_target &Target, llvm::ArrayRef<scratch_placement> Placements,
               unsigned Turn);

  std::unique_ptr<Storage> interleave(const Object &Obj, const scratch_placement &Placement, Temporaries &Slots);
  /// The thread's own contiguous piece.
  llvm::Value *slab(const Object &Obj, const scratch_placement &Placement);
  /// The variable that holds the interleaved objects, if there are any.
  llvm::GlobalVariable *rows() const { return Rows; }

private:
  llvm::GlobalVariable *makeVariable(uint64_t Bytes, llvm::Align Alignment);
  /// The thread's granule in the first of all rows.
  llvm::Value *column(unsigned Granule);
  llvm::Value *thread();

  Builder B;
  const scratch_target &Target;
  unsigned Turn;
  llvm::Value *Thread = nullptr;
  /// All interleaved objects are in one variable, so that those with the same index share its address arithmetic.
  llvm::GlobalVariable *Rows = nullptr;
  llvm::DenseMap<unsigned, uint64_t> SlotStarts;
  llvm::DenseMap<unsigned, llvm::Value *> Columns;
};

/// The thread's number within its block, in all three dimensions.
llvm::Value *threadInBlock(Builder &B, const scratch_target &Target);
llvm::Value *threadsInBlock(Builder &B, const scratch_target &Target);
/// Modulo 2 to the 64.
llvm::Value *threadsInGrid(Builder &B, const scratch_target &Target);
/// Waits until each thread of the block has come to some such call.
void waitForBlock(Builder &B, const scratch_target &Target);

/// Gives the object's variables real addresses from Base on, in shared memory. Its accesses stay as they are.
void moveToSlab(Object &Obj, llvm::Value *Base, llvm::Instruction &Start, const scratch_target &Target);
/// Moves the object's allocas to the VGPR address space, from Offset in the register file on.
void moveToVgprSpace(Object &Obj, unsigned Offset, const scratch_target &Target);

} // namespace scratch

#endif
