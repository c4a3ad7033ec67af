// Passes that make a placed kernel faster without deciding where anything lives. A user can switch each off.

#ifndef SCRATCH_EXTRAS_EXTRAS_H
#define SCRATCH_EXTRAS_EXTRAS_H

#include "place/candidates/loops.h"

namespace scratch {

/// The loop's own loads that step through memory outside the objects, on every trip.
llvm::SmallVector<llvm::LoadInst *> findStreams(llvm::Loop &L, llvm::FunctionAnalysisManager &FAM,
                                                const scratch_target &Target);

/// The loops that use one of the objects, run a run-time number of times and carry no request on unrolling. Outer loops
/// come first.
llvm::SmallVector<llvm::Loop *> findOpenLoops(llvm::ArrayRef<const Object *> Objects, llvm::LoopInfo &LI,
                                              llvm::ScalarEvolution &SE);

constexpr const char *VectorizedMark = "llvm.loop.isvectorized";
/// Marks loads, and the stores that they may overtake, while loops are being copied.
constexpr const char *StreamMark = "scratch.stream";

/// Starts the marked loads of consecutive trips together, and takes all marks off.
void gatherLeftovers(llvm::Function &F, const llvm::LoopInfo &LI);

/// Joins runs of narrow stores to an object into aligned pieces.
void joinStores(llvm::Function &F, scratch_placer &Placer);

} // namespace scratch

#endif
