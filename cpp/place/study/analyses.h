// The analyses that a study is made of. None changes the IR.

#ifndef SCRATCH_PLACE_STUDY_ANALYSES_H
#define SCRATCH_PLACE_STUDY_ANALYSES_H

#include "place/object.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/PassManager.h>

namespace llvm {
class Loop;
class LoopInfo;
class ScalarEvolution;
} // namespace llvm

namespace scratch {

/// A function's reachable blocks, in reverse post-order.
using BlockOrder = llvm::ArrayRef<llvm::BasicBlock *>;

/// Finds every alloca's uses, joins the allocas whose pointers meet, and lays each object out.
std::vector<Object> findObjects(BlockOrder Blocks, const scratch_target &Target);

/// Works out the offsets that each of the object's accesses can have.
void findReach(Object &Obj, llvm::ScalarEvolution &SE);

/// Finds out whether the object mostly holds constants or a kernel argument.
void findOrigin(Object &Obj, const scratch_target &Target);

scratch_demand joinDemands(scratch_demand A, scratch_demand B);
/// What an annotation's text asks for.
scratch_demand demandIn(const llvm::Value *Text);
llvm::DenseMap<const llvm::Function *, scratch_demand> functionDemands(llvm::Module &M);

/// How often each block runs in one run of the function.
using Frequencies = llvm::DenseMap<const llvm::BasicBlock *, double>;
Frequencies estimateFrequencies(llvm::Function &F, BlockOrder Blocks, llvm::FunctionAnalysisManager &FAM);

/// Absent values are the same in all threads.
using Variations = llvm::DenseMap<const llvm::Value *, scratch_variation>;
Variations estimateVariations(llvm::Function &F, BlockOrder Blocks, llvm::FunctionAnalysisManager &FAM,
                              const scratch_target &Target);

struct Profile {
  Frequencies Frequency;
  Variations Variation;
  /// Pointers into the function's objects.
  llvm::DenseSet<const llvm::Value *> Private;
};

scratch_workload estimateWorkload(BlockOrder Blocks, const Profile &Facts, const scratch_target &Target);
/// The most 32-bit words that are live at once.
unsigned estimateLiveWords(BlockOrder Blocks, const Profile &Facts, const llvm::LoopInfo &LI,
                           const scratch_target &Target);

/// For each object, a mask of those never live at the same time; all zero when there are too many to compare.
llvm::SmallVector<uint32_t> findDisjoint(llvm::Function &F, llvm::ArrayRef<Object> Objects);
/// For each object, whether the VGPR address space can hold it.
llvm::BitVector findVgprCandidates(llvm::Function &F, BlockOrder Blocks, llvm::ArrayRef<Object> Objects,
                                   const scratch_target &Target);

/// Finds the loops that, fully unrolled, would make an object's run-time offsets constant.
class CountedLoops {
public:
  CountedLoops(llvm::LoopInfo &LI, llvm::ScalarEvolution &SE) : LI(LI), SE(SE) {}

  scratch_unrolling inspect(const Object &Obj, llvm::SmallSetVector<llvm::Loop *, 8> &Loops);
  /// The most times that the loop's header runs; zero if unknown or too many.
  unsigned trips(const llvm::Loop &L) const;

private:
  bool collect(llvm::Value *Root, llvm::SmallSetVector<llvm::Loop *, 8> &Loops) const;

  llvm::LoopInfo &LI;
  llvm::ScalarEvolution &SE;
};

} // namespace scratch

#endif
