// What the candidates that reshape loops have in common.

#ifndef SCRATCH_PLACE_CANDIDATES_LOOPS_H
#define SCRATCH_PLACE_CANDIDATES_LOOPS_H

#include "place/analysis/parts.h"
#include "place/candidates/candidates.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

namespace scratch {

/// Puts F's loops into the form that LLVM's unroller needs, and returns F's objects with their offset ranges. It
/// returns none if counting the loops' trips would take too long.
std::vector<Object> prepareLoops(llvm::Function &F, scratch_placer &Placer);
bool canCopy(const llvm::Loop &L);
/// Whether an unrolled loop can leave its last few trips, however many each thread has, to code of their own.
bool canSetTripsAside(llvm::Loop &L, llvm::ScalarEvolution &SE);
llvm::LoopUnrollResult unroll(llvm::Loop &L, const llvm::UnrollLoopOptions &Options,
                              llvm::FunctionAnalysisManager &FAM);

/// The loop property by which placement finds the loops that were kept for it.
constexpr const char *DeferredMark = "scratch.held";

} // namespace scratch

#endif
