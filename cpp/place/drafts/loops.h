// What the drafts that reshape loops have in common.

#ifndef SCRATCH_PLACE_DRAFTS_LOOPS_H
#define SCRATCH_PLACE_DRAFTS_LOOPS_H

#include "place/drafts/drafts.h"
#include "place/study/analyses.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

namespace scratch {

/// Puts F's loops into the form that LLVM's unroller needs, and returns F's objects with their reach. It
/// returns none if counting the loops' trips would take too long.
std::vector<Object> prepareLoops(llvm::Function &F, scratch_placer &Placer);
bool canCopy(const llvm::Loop &L);
/// Whether an unrolled loop can leave its last few trips, however many each thread has, to code of their own.
bool canSetTripsAside(llvm::Loop &L, llvm::ScalarEvolution &SE);
llvm::LoopUnrollResult unroll(llvm::Loop &L, const llvm::UnrollLoopOptions &Options,
                              llvm::FunctionAnalysisManager &FAM);

/// The loop property by which placement finds the loops that were kept for it.
constexpr const char *HeldMark = "scratch.held";
constexpr const char *VectorizedMark = "llvm.loop.isvectorized";

/// The loops that use one of the objects, run a run-time number of times and carry no request on unrolling. Outer loops
/// come first.
llvm::SmallVector<llvm::Loop *> findOpenLoops(llvm::ArrayRef<const Object *> Objects, llvm::LoopInfo &LI,
                                              llvm::ScalarEvolution &SE);
/// The loop's own loads that step through memory outside the objects, on every trip.
llvm::SmallVector<llvm::LoadInst *> findStreams(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM,
                                                const scratch_target &Target);

/// Marks loads, and the stores that they may overtake, while loops are being copied.
constexpr const char *StreamMark = "scratch.stream";
/// Starts the marked loads of consecutive trips together, and takes all marks off.
void gatherLeftovers(llvm::Function &F, const llvm::LoopInfo &LI);

/// Joins runs of narrow stores to an object into aligned pieces.
void joinStores(llvm::Function &F, scratch_placer &Placer);

} // namespace scratch

#endif
