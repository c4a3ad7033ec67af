// The analyses that an analysis is made of. None changes the IR.

#ifndef SCRATCH_PLACE_ANALYSIS_PARTS_H
#define SCRATCH_PLACE_ANALYSIS_PARTS_H

#include "place/object.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/PassManager.h>

namespace llvm {
class DominatorTree;
class Loop;
class LoopInfo;
class ScalarEvolution;
class SCEV;
} // namespace llvm

namespace scratch {

/// A function's reachable blocks, in reverse post-order.
using BlockOrder = llvm::ArrayRef<llvm::BasicBlock *>;

/// Whether ScalarEvolution can analyse all of F's loops in time that is linear in F's size. If not, the analyses
/// below get a null one, and find less.
bool canCountTrips(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// Finds every alloca's uses, joins the allocas whose pointers meet, and lays each object out.
std::vector<Object> findObjects(BlockOrder Blocks, const scratch_target &Target);

/// A number's lowest Count bits.
struct KnownLowBits {
  static constexpr unsigned Longest = 8;
  unsigned Count;
  uint64_t Value;
};

KnownLowBits knownLowBits(const llvm::SCEV *Number, llvm::ScalarEvolution &SE, unsigned Depth = 0);

/// Works out the offsets that each of the object's accesses can have.
void findOffsetRanges(Object &Obj, llvm::ScalarEvolution *SE);

/// Finds out whether the object mostly holds constants or a kernel argument.
void findOrigin(Object &Obj, const scratch_target &Target);

/// The loads and stores of pointers in a function's objects, for as long as the function does not change.
class PointerSlots {
public:
  PointerSlots(llvm::Function &F, scratch_placer &Placer);

  bool contains(const llvm::Instruction &Inst) const { return Slots.contains(&Inst); }
  /// Adds the stores whose pointer a load may read, or the loads that may read a store's. Returns whether nothing else
  /// can write or read those bytes.
  bool findPartners(llvm::Instruction &Inst, llvm::SmallVectorImpl<llvm::Instruction *> &Into) const;

private:
  std::vector<Object> Objects;
  llvm::DenseMap<const llvm::Instruction *, std::pair<const Object *, const Access *>> Slots;
};

scratch_annotation joinAnnotations(scratch_annotation A, scratch_annotation B);
/// What an annotation's text asks for.
scratch_annotation annotationIn(const llvm::Value *Text);
llvm::DenseMap<const llvm::Function *, scratch_annotation> functionAnnotations(llvm::Module &M);

/// How often each block runs in one run of the function.
using Frequencies = llvm::DenseMap<const llvm::BasicBlock *, double>;
Frequencies estimateFrequencies(llvm::Function &F, BlockOrder Blocks, llvm::ArrayRef<Object> Objects,
                                llvm::ScalarEvolution *SE, const scratch_tuning &Tuning,
                                llvm::FunctionAnalysisManager &FAM);

/// Absent values are the same in all threads. A block is present if threads leave its loop on different trips.
using Uniformities = llvm::DenseMap<const llvm::Value *, scratch_uniformity>;
Uniformities estimateUniformity(llvm::Function &F, BlockOrder Blocks, llvm::FunctionAnalysisManager &FAM,
                                const scratch_target &Target);

struct Profile {
  Frequencies Frequency;
  Uniformities Uniformity;
  llvm::DenseSet<const llvm::BasicBlock *> DeadEnds;
  /// Pointers into the function's objects.
  llvm::DenseSet<const llvm::Value *> Private;
  /// Loads from them at constant offsets.
  llvm::DenseSet<const llvm::Value *> FixedLoads;
  /// The words that are live in each callee, besides the caller's.
  llvm::DenseMap<const llvm::Function *, unsigned> CalleeWords;
};

/// The blocks outside a cold region that holds all of the objects' accesses. Empty if there is no such cold region.
std::vector<llvm::BasicBlock *> blocksOutsideColdRegion(BlockOrder Blocks, llvm::ArrayRef<Object> Objects,
                                                        const Profile &Facts, llvm::FunctionAnalysisManager &FAM);
/// The blocks that lead to no return, in a function that has one: the ways to a trap or a panic.
llvm::DenseSet<const llvm::BasicBlock *> findDeadEnds(BlockOrder Blocks);
scratch_workload estimateWorkload(BlockOrder Blocks, const Profile &Facts, llvm::ScalarEvolution *SE,
                                  const scratch_target &Target);
void estimateLiveWords(BlockOrder Blocks, const Profile &Facts, const llvm::LoopInfo &LI, const scratch_target &Target,
                       scratch_workload &Into);

/// Finds which objects are live across a call, and which can follow each other in the same space.
void findLifetimes(BlockOrder Blocks, llvm::MutableArrayRef<Object> Objects, const scratch_target &Target);
bool fitsVgprSpace(const Object &Obj);

/// How often the header of each loop can run in a defined program.
class TripCounts {
public:
  /// With Walks, a loop that steps through an object is taken to stop at its end. The objects' offset ranges must be
  /// known.
  TripCounts(llvm::Function &F, llvm::ArrayRef<Object> Objects, bool Walks, const scratch_tuning &Tuning,
             llvm::FunctionAnalysisManager &FAM);

  /// Zero if that is unknown.
  unsigned most(const llvm::Loop &L) const;
  /// Whether the loop may be unrolled to a limit that only an object's end sets, and that LLVM does not know.
  bool unrollsToObjectsEnd(const llvm::Loop &L) const;
  /// The copies of the body that leave no loop. Zero if there is no such number.
  unsigned wholeCopies(const llvm::Loop &L) const;

  llvm::LoopInfo &LI;
  llvm::ScalarEvolution &SE;
  const scratch_tuning &Tuning;

private:
  void addWalks(const Object &Obj, const llvm::DominatorTree &DT);

  llvm::DenseMap<const llvm::Loop *, unsigned> ByObject;
  /// The loops that both read and write an object as they step through it.
  llvm::SmallPtrSet<const llvm::Loop *, 4> Updating;
};

/// How many copies of each loop's body to make.
using Unrollings = llvm::SmallMapVector<llvm::Loop *, unsigned, 8>;
/// Adds the unrollings that would make the object's run-time offsets constant.
scratch_unrolling findUnrollings(const Object &Obj, const TripCounts &Trips, Unrollings &Into);

} // namespace scratch

#endif
