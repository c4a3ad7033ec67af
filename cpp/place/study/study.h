// A function's objects and the facts that the planner gets about them.

#ifndef SCRATCH_PLACE_STUDY_STUDY_H
#define SCRATCH_PLACE_STUDY_STUDY_H

#include "place/placer.h"
#include "place/study/analyses.h"

#include <llvm/Support/StringSaver.h>

namespace scratch {

/// A variable as its user knows it.
struct Description {
  std::string Name;
  const llvm::DILocation *Location = nullptr;
  uint64_t Bytes = UINT64_MAX;
};

Description describe(llvm::AllocaInst &Alloca);

} // namespace scratch

struct scratch_study {
  /// Body is Original, or a draft of it that the study then owns.
  scratch_study(scratch_placer &Placer, llvm::Function &Original, llvm::Function &Body,
                std::vector<scratch::Description> Dissolved);
  ~scratch_study();
  scratch_study(const scratch_study &) = delete;
  scratch_study &operator=(const scratch_study &) = delete;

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
