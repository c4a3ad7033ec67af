// A candidate is a copy of a function, changed to expose its objects. It replaces the function only if a plan uses it.

#ifndef SCRATCH_PLACE_CANDIDATES_CANDIDATES_H
#define SCRATCH_PLACE_CANDIDATES_CANDIDATES_H

#include "place/placer.h"

#include <llvm/IR/InstrTypes.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace scratch {

struct Description;

/// Copies Blocks to the end of Into. Values that Map holds beforehand are substituted.
void copyBlocks(llvm::ArrayRef<llvm::BasicBlock *> Blocks, llvm::Function &Into, llvm::ValueToValueMapTy &Map);

/// Whether a function may hold two copies of the instruction.
bool canDuplicate(const llvm::Instruction &I);

/// Moves From's body into To, whose own body is dropped. Both have the same number of arguments.
void moveBody(llvm::Function &From, llvm::Function &To);

/// Whether the back end would index this instruction's vector through scratch.
bool usesScratchForLane(const llvm::Instruction &I, const scratch_target &Target);
/// Gives such vectors the allocas that the back end would, so that they are planned like any other object.
void exposeVectorLanes(llvm::Function &F, const scratch_target &Target);

bool isOnlyRead(const llvm::Argument &Arg);
/// Whether the back end would copy this byval kernel argument to scratch.
bool isCopiedToScratch(const llvm::Argument &Arg);
/// Makes those copies explicit.
void exposeArgumentCopies(llvm::Function &F);

/// The bytes that the call passes by value from memory other than an object, such as a kernel argument.
uint64_t bytesPassedOn(const llvm::CallBase &Call);

bool passesObject(const llvm::CallBase &Call);
/// Whether inlining would show more of the objects in F or below it.
bool hasCallsToInline(llvm::Function &F, scratch_placer &Placer, unsigned Growth, bool EveryCall);
/// Takes what it adds from Growth, and notes the copies of arguments that go. Returns whether it inlined anything.
bool inlineCalls(llvm::Function &F, scratch_placer &Placer, unsigned &Growth, bool EveryCall,
                 std::vector<Description> &Dissolved);

bool hasIndirectCalls(llvm::Function &F);

/// Makes a candidate's calls through pointers direct. The result only counts once it is proved.
class IndirectCalls {
public:
  /// With Assumes, callees are taken to leave the pointers in private objects alone.
  IndirectCalls(llvm::Function &F, scratch_placer &Placer, bool Assumes) : F(F), Placer(Placer), Assumes(Assumes) {}

  /// Returns whether there were any such calls, whose callees add up to no more than Growth.
  bool promote(llvm::function_ref<bool(llvm::CallBase &)> IsWanted, unsigned Growth);
  /// Returns whether no call can reach a function that was left out.
  bool prove();

private:
  /// The instruction that is given the pointer if it is none of the callees.
  struct Claim {
    llvm::WeakVH Trap;
    llvm::SmallVector<llvm::Function *> Callees;
  };

  llvm::Function &F;
  scratch_placer &Placer;
  bool Assumes;
  llvm::SmallVector<Claim, 2> Claims;
};

/// Whether a pointer into an object is stored, or put in a vector.
bool storesObjectPointers(llvm::Function &F);
/// Keeps offsets in place of such pointers where all that reads them is known. Returns whether it changed any.
bool storeOffsets(llvm::Function &F, scratch_placer &Placer);

/// Unrolls the loops that make offsets into these allocas constant. Returns whether there were any.
bool unrollLoops(llvm::Function &F, scratch_placer &Placer, llvm::ArrayRef<llvm::Value *> Allocas, unsigned Growth);

/// Analyses a copy of what Base analyses, if Change changes it. Otherwise returns null.
scratch_analysis *analyseChanged(scratch_analysis &Base,
                                 llvm::function_ref<bool(llvm::Function &, llvm::ValueToValueMapTy &)> Change);

/// Replaces the function's code with the analysed copy, if there is one.
void adoptCandidate(scratch_analysis &Analysis);
/// Metadata on a function that `scratch-batch-loops` has reshaped for the placement that follows. It lists the
/// variables that dissolved on the way.
constexpr const char *ReshapedMark = "scratch.reshaped";

/// Runs one of LLVM's function passes, out of sight of the host's instrumentation.
template <typename Pass> void runPass(Pass ToRun, llvm::Function &F, llvm::FunctionAnalysisManager &FAM) {
  FAM.invalidate(F, ToRun.run(F, FAM));
}

} // namespace scratch

#endif
