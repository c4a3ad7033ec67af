// A private object: one alloca, or several whose pointers meet, with everything that uses it.

#ifndef SCRATCH_PLACE_OBJECT_H
#define SCRATCH_PLACE_OBJECT_H

#include "compat.h"
#include "ffi.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/Instructions.h>

#include <vector>

namespace scratch {

constexpr unsigned WordBytes = 4;
/// The widest access that a home makes.
constexpr unsigned WidestPiece = 16;

/// An object is rewritten as if it lay at this address, so that null and integers made from pointers keep their
/// meaning.
constexpr int64_t ImaginedAddress = int64_t(1) << 30;

/// Metadata on an alloca that only holds what did not fit in shared memory.
constexpr const char *RemainderMark = "scratch.remainder";
/// Metadata on a kernel that names the variable of its interleaved objects, until `scratch-fuse-updates` has run.
constexpr const char *RowsMark = "scratch.rows";
/// Metadata on an alloca that stands for vector values.
constexpr const char *VectorValueMark = "scratch.vector";
/// Metadata on the allocas of a vendor's device library, and on its functions that stay out of line.
constexpr const char *LibraryMark = "scratch.library";

inline uint64_t wordsIn(uint64_t Bytes) { return llvm::divideCeil(Bytes, WordBytes); }

/// The offsets at which an access may start: First, First + Stride, ... Last.
struct OffsetRange {
  int64_t First = 0, Last = 0, Stride = 0;

  bool isConstant() const { return First == Last; }
  /// The largest power of two, up to the widest piece, that divides them all.
  unsigned alignment() const { return llvm::MinAlign(First | Stride, WidestPiece); }
  /// Whether they all leave the same remainder by Modulus.
  bool agreesModulo(int64_t Modulus) const { return Stride % Modulus == 0; }
};

struct Access {
  llvm::Instruction *Inst;
  /// The operand that points into the object.
  unsigned Operand;
  /// Zero for a transfer whose length is not constant. Its Offsets are those of its start.
  uint64_t Bytes;
  llvm::Align Alignment;
  bool Reads, Writes;
  OffsetRange Offsets = {};
  /// The end of the last variable that it may touch.
  int64_t Limit = 0;
  /// It lies outside the object, and so never runs in a defined program.
  bool OutOfBounds = false;

  llvm::Value *pointer() const { return Inst->getOperand(Operand); }
  bool isDynamic() const { return !OutOfBounds && (Bytes == 0 || !Offsets.isConstant()); }
  int64_t end() const { return Bytes ? std::min<int64_t>(Offsets.Last + Bytes, Limit) : Limit; }
};

struct Variable {
  llvm::AllocaInst *Alloca;
  uint64_t Start = 0, Bytes = 0;
};

/// What an object is a copy of, apart from the words that are written otherwise.
struct Origin {
  scratch_origin Kind = SCRATCH_ORIGIN_NONE;
  llvm::Argument *Argument = nullptr;
  /// Where the object starts in the argument.
  int64_t Offset = 0;
  std::vector<uint8_t> Table;
  llvm::BitVector Written;
};

/// Instruction lists are in reverse post-order, and leave out unreachable code.
struct Object {
  llvm::SmallVector<Variable, 1> Variables;
  /// Each alloca's place among the variables, but for the first.
  llvm::DenseMap<const llvm::Value *, unsigned> Numbers;
  uint64_t Bytes = 0;
  llvm::Align Alignment;

  /// The allocas, and all pointers derived from them.
  llvm::SmallVector<llvm::Instruction *, 0> Pointers;
  /// Comparisons of those pointers, and their conversions to integers.
  llvm::SmallVector<llvm::Instruction *, 0> Observers;
  /// Lifetime markers and other hints.
  llvm::SmallVector<llvm::CallBase *, 0> Markers;
  llvm::SmallVector<Access, 0> Accesses;
  /// Calls that receive its address.
  llvm::SmallVector<llvm::CallBase *, 0> Calls;

  scratch_blocker Blocker = SCRATCH_BLOCKER_NONE;
  llvm::Instruction *BlockedBy = nullptr;
  scratch_annotation Annotation = SCRATCH_ANNOTATION_NONE;
  bool HasVolatile = false;
  bool Escapes = false;
  /// Some use needs a pointer in the alloca address space itself.
  bool PinnedToSpace = false;
  bool LeavesSpace = false;
  /// Offsets far outside the object can be observed, so they need 64 bits.
  bool WideOffsets = false;
  /// A word may hold parts of several values.
  bool SharesWords = false;
  bool LiveAcrossCall = false;
  /// Objects with the same number are never live together.
  unsigned StackColour = 0;
  Origin Source;

  bool isRewritable() const { return Blocker == SCRATCH_BLOCKER_NONE; }
  bool hasLayout() const { return Blocker < SCRATCH_BLOCKER_RUN_TIME_SIZE; }
  const Variable &variableOf(const llvm::Value *Alloca) const { return Variables[Numbers.lookup(Alloca)]; }
};

enum class Marker { None, LifetimeStart, LifetimeEnd, ObjectSize, Hint };

constexpr const char *VgprLifetimeStart = "llvm.amdgcn.vgpr.lifetime.start";
constexpr const char *VgprLifetimeEnd = "llvm.amdgcn.vgpr.lifetime.end";

Marker markerKind(const llvm::CallBase &Call);
/// Whether the instruction returns its first operand's address unchanged.
bool keepsAddress(const llvm::Instruction &I);

} // namespace scratch

#endif
