// The one rewrite that all homes but the slab and the VGPR space share: every pointer into an object becomes a byte
// offset, and every access becomes reads and writes of the object's storage.

#ifndef SCRATCH_PLACE_REWRITE_REWRITER_H
#define SCRATCH_PLACE_REWRITE_REWRITER_H

#include "place/homes/storage.h"
#include "place/placer.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace scratch {

/// The offsets of one object's pointers, as instructions beside those that make the pointers.
class PointerOffsets {
public:
  explicit PointerOffsets(const Object &Obj);

  /// Where an access starts.
  Place placeOf(Builder &B, const Access &A) const;
  /// What a comparison of the pointers, or a conversion of one to an integer, gives.
  llvm::Value *observe(llvm::Instruction &Observer) const;

private:
  struct Offset {
    llvm::Value *Variable = nullptr;
    int64_t Constant = 0;
  };

  Offset offsetOf(llvm::Value *Pointer) const;
  llvm::Value *sum(Builder &B, llvm::Value *Pointer) const;
  llvm::Value *addressOf(Builder &B, llvm::Value *Pointer) const;
  Offset derive(llvm::Instruction &Pointer) const;
  Offset step(Builder &B, llvm::GetElementPtrInst &Step) const;
  void complete(llvm::PHINode &Old) const;

  llvm::IntegerType *Width;
  llvm::DenseMap<const llvm::Value *, Offset> Known;
};

/// One side of an access. Home is null if the access cannot run.
struct Site {
  Storage *Home = nullptr;
  Place At;
  /// Where the variable ends.
  int64_t Limit = 0;
  /// Whether what is written must be free of poison, which would spread to the rest of its word.
  bool Freezes = false;
  const Object *Owner = nullptr;

  Bits read(Builder &B, int64_t Distance, uint64_t Bytes) const;
  void write(Builder &B, int64_t Distance, Bits Data) const;
};

/// Replaces a memset, memcpy or memmove, of which at least one side is in an object. Source is unused by a memset.
void expandTransfer(llvm::MemIntrinsic &Transfer, const Site &Destination, const Site &Source);

class Rewriter {
public:
  /// The object must outlive this.
  void add(const Object &Obj, std::unique_ptr<Storage> Home, bool KeepsAlloca);
  void run();

private:
  struct Entry {
    const Object *Obj;
    std::unique_ptr<Storage> Home;
    bool KeepsAlloca;
  };

  void rewriteAccesses(const Entry &E);
  void rewriteTyped(llvm::Instruction &I, const Site &Where);
  void rewriteTransfers();
  void eraseOld();

  std::vector<Entry> Entries;
  llvm::DenseMap<llvm::MemIntrinsic *, std::array<std::optional<Site>, 2>> Transfers;
  /// No old value is replaced until the end, since offsets may be computed from loads of the objects themselves.
  llvm::SmallVector<std::pair<llvm::Instruction *, llvm::WeakTrackingVH>, 0> Replacements;
  llvm::SmallSetVector<llvm::Instruction *, 32> Dead;
};

/// Removes what would tell a debugger that the object's variables are still in their allocas.
void dropDebugInfo(const Object &Obj);

/// Makes a copy of the kernel's code for the threads that the plan has no shared memory for. The copy uses the same
/// allocas, but for those in Moving, of which it gets its own. Returns the first instruction of the original code.
llvm::Instruction &addFallback(llvm::Function &Kernel, llvm::ArrayRef<llvm::AllocaInst *> Moving,
                               const scratch_plan &Plan, const scratch_target &Target, llvm::ValueToValueMapTy &Map);
/// The same rewritable object in that copy, so that it can be given a home there too.
Object copyIn(const llvm::ValueToValueMapTy &Map, Object Obj);

/// Makes each group of a block's threads wait at Start until the group before it has run the Placed blocks. Returns
/// whether the thread has shared memory from then on.
llvm::Value *takeTurns(llvm::Instruction &Start, llvm::ArrayRef<llvm::BasicBlock *> Placed, const scratch_plan &Plan,
                       const scratch_target &Target);

/// Passes aggregate kernel arguments by address. Each value in Addresses is a stand-in for one, and is replaced.
llvm::Function &passByAddress(llvm::Function &Kernel,
                              const llvm::MapVector<llvm::Argument *, llvm::Instruction *> &Addresses,
                              scratch_placer &Placer);

} // namespace scratch

#endif
