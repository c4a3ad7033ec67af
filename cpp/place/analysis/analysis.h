// A function's objects and the facts that the planner gets about them.

#ifndef SCRATCH_PLACE_ANALYSIS_ANALYSIS_H
#define SCRATCH_PLACE_ANALYSIS_ANALYSIS_H

#include "place/analysis/parts.h"
#include "place/placer.h"

#include <llvm/Support/StringSaver.h>

namespace scratch {

/// A variable as its user knows it.
struct Description {
  std::string Name;
  const llvm::DILocation *Location = nullptr;
  uint64_t Bytes = UINT64_MAX;
  const llvm::DILocation *Mention = nullptr;
};

Description describe(llvm::AllocaInst &Alloca);

} // namespace scratch

struct scratch_analysis {
  /// Body is Original, or a candidate of it that the analysis then owns.
  scratch_analysis(scratch_placer &Placer, llvm::Function &Original, llvm::Function &Body,
                   std::vector<scratch::Description> Dissolved);
  ~scratch_analysis();
  scratch_analysis(const scratch_analysis &) = delete;
  scratch_analysis &operator=(const scratch_analysis &) = delete;

  scratch_placer &Placer;
  llvm::Function *Original;
  llvm::Function *Body;
  std::vector<scratch::Object> Objects;
  std::vector<scratch::Description> Dissolved;
  scratch_facts Facts{};

private:
  void analyse();
  scratch_variable publish(const scratch::Description &Variable);
  scratch_object publish(const scratch::Object &Obj, const scratch::Profile &Profile);
  template <typename T> const T *keep(llvm::ArrayRef<T> Items) { return Items.copy(Arena).data(); }

  /// Holds all that Facts points to.
  llvm::BumpPtrAllocator Arena;
};

#endif
