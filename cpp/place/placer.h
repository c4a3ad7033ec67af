// What placement knows of the whole module.

#ifndef SCRATCH_PLACE_PLACER_H
#define SCRATCH_PLACE_PLACER_H

#include "unit.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/ValueHandle.h>

#include <map>
#include <memory>

namespace scratch {

inline bool startsWithAny(llvm::StringRef Name, scratch_texts Prefixes) {
  return llvm::any_of(llvm::ArrayRef(Prefixes.data, Prefixes.size),
                      [&](scratch_text Prefix) { return Name.starts_with(toRef(Prefix)); });
}

/// The facts that pass from a function to its callers.
struct Inherited {
  void inherit(const Inherited &From);

  uint64_t ObjectBytes = 0;
  /// What its calls copy to the stack from memory other than its objects.
  uint64_t PassedBytes = 0;
  bool HasObjects = false, TestsSpaces = false, Convergent = false, HasAssembly = false, IsRayProgram = false;
  /// It runs code whose shared memory, or whose registers, cannot be seen.
  bool UnknownShared = false, UnknownRegisters = false;
  /// It calls a defined function that a limit on the kernel's registers may not bind.
  bool HasOpenCallees = false;
  /// LLVM's call graph takes it to call any function whose address is taken.
  bool LeavesCallGraph = false;
  /// It has a volatile access that may be to an object whose address has escaped.
  bool UntracedVolatile = false;
  /// A loop that ends on what a call returns also waits for other blocks, if some callee observes them.
  bool WaitsForBlocks = false, LoopsOnCall = false, ObservesBlocks = false;
};

/// What one function's own instructions do.
struct Summary : Inherited {
  llvm::SmallSetVector<llvm::Function *, 4> Callees;
  llvm::SmallSetVector<llvm::GlobalVariable *, 4> SharedVariables;
  unsigned Size = 0;
  bool HasDynamicAllocas = false, HasCalls = false, CannotDuplicate = false;
  bool MayPoll = false, HasDeferredLoops = false, VectorsUseStack = false;
  /// It makes shared addresses from numbers, which is one way to reach dynamic shared memory.
  bool NumbersShared = false;
};

Summary summarize(llvm::Function &F, const scratch_target &Target);
void noteAssembly(const llvm::CallBase &Call, const scratch_target &Target, Summary &Into);
void noteWaits(llvm::Function &F, const scratch_target &Target, Summary &Into);
/// Whether the module has shared variables that only assembly may name.
bool hasSharedForAssembly(const llvm::Module &M, const scratch_target &Target);

/// The same for a function and all that it can reach by direct calls. Bytes count once for each path to them.
struct CallTree : Inherited {
  using Variables = llvm::SmallPtrSet<llvm::GlobalVariable *, 4>;

  void add(const Summary &Own);
  void add(const CallTree &Below);

  /// Trees with the same shared variables share one set. Null if there are none.
  std::shared_ptr<Variables> SharedVariables;
  bool Recursive = false, DynamicShared = false;

private:
  void add(llvm::GlobalVariable *Variable);
};

} // namespace scratch

struct scratch_placer {
  scratch_placer(scratch_unit &Unit, const scratch_target &Target);

  const scratch::Summary &summary(llvm::Function &F);
  scratch::CallTree callTree(llvm::Function &F) const { return CallTrees.lookup(&F); }
  /// For F as it is now, which may be a candidate, without F's own objects.
  scratch::CallTree treeAround(llvm::Function &F);
  /// The estimated most words that are live at once in F and its callees.
  unsigned liveWords(llvm::Function &F, unsigned Depth = 0);
  /// F may be a copy, which has no name of its own.
  scratch_surroundings surroundings(llvm::Function &F, llvm::StringRef Name);
  /// Before Old is deleted in favour of New, a kernel that nothing calls.
  void replace(llvm::Function &Old, llvm::Function &New);
  /// Drops all that is cached about F. Call it after every change to F, and before deleting it.
  void forget(llvm::Function &F);

  llvm::Module &M;
  llvm::FunctionAnalysisManager &FAM;
  const scratch_target &Target;
  /// What annotations on whole functions ask for.
  llvm::DenseMap<const llvm::Function *, scratch_annotation> Annotations;
  llvm::DenseMap<llvm::Constant *, llvm::GlobalVariable *> Tables;
  /// The callees of functions that have been replaced by their candidates.
  llvm::SmallVector<llvm::WeakVH, 0> FormerCallees;
  /// The intrinsics that the module declared to begin with. Candidates that are thrown away declare others.
  llvm::SmallPtrSet<const llvm::Function *, 16> OwnIntrinsics;

  /// The functions that have been told that a private pointer may be in shared memory.
  llvm::SmallPtrSet<const llvm::Function *, 16> AdmittingSlabs;

private:
  void findCallTrees();

  std::map<const llvm::Function *, scratch::Summary> Summaries;
  llvm::DenseMap<const llvm::Function *, scratch::CallTree> CallTrees;
  llvm::DenseMap<const llvm::Function *, unsigned> LiveWords;
  /// What lies below the functions whose address is taken.
  scratch::CallTree BehindPointers;
  bool HasSharedForAssembly = false, DeclaresDynamicShared = false;
};

#endif
