// A draft is a copy of a function, changed to expose its objects. It replaces the function only if a plan uses it.

#ifndef SCRATCH_PLACE_DRAFTS_DRAFTS_H
#define SCRATCH_PLACE_DRAFTS_DRAFTS_H

#include "place/placer.h"

#include <llvm/IR/InstrTypes.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace scratch {

struct Description;
struct Object;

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

/// Whether inlining would show more of the objects in F or below it.
bool hasCallsToInline(llvm::Function &F, scratch_placer &Placer, unsigned Growth, bool EveryCall);
/// Takes what it adds from Growth, and notes the copies of arguments that go. Returns whether it inlined anything.
bool inlineCalls(llvm::Function &F, scratch_placer &Placer, unsigned &Growth, bool EveryCall,
                 std::vector<Description> &Dissolved);

/// Unrolls the loops that make offsets into these allocas constant. Returns whether there were any.
bool unrollLoops(llvm::Function &F, scratch_placer &Placer, llvm::ArrayRef<llvm::Value *> Allocas, unsigned Growth);

/// Whether batchLoops would find anything to do.
bool hasLoopsToBatch(llvm::Function &F, scratch_placer &Placer, llvm::ArrayRef<Object> Objects);
/// Makes loops of run-time length over F's objects do several trips at a time. Returns whether there were any.
bool batchLoops(llvm::Function &F, scratch_placer &Placer, unsigned Growth);

/// Runs one of LLVM's function passes, out of sight of the host's instrumentation.
template <typename Pass> void runPass(Pass ToRun, llvm::Function &F, llvm::FunctionAnalysisManager &FAM) {
  FAM.invalidate(F, ToRun.run(F, FAM));
}

} // namespace scratch

#endif
