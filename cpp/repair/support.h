// What the repairs share: diagnostics, changes of signature and small queries.
#ifndef SCRATCH_REPAIR_SUPPORT_H
#define SCRATCH_REPAIR_SUPPORT_H

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>

namespace scratch::repair {

/// The host carries on after an error, so the caller must leave IR that its back end survives.
void reportError(const llvm::Instruction &At, const llvm::Twine &Message);
void reportWarning(const llvm::Instruction &At, const llvm::Twine &Message);
void reportWarning(const llvm::Function &At, const llvm::Twine &Message);

/// Turns a value of one type into the same value in another.
using Conversion = llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::Value *, llvm::Type *)>;

/// Replaces `F` with a function of another type, whose body converts the arguments and the result.
/// Calls keep the old type until `retypeCall` changes them.
llvm::Function *retypeFunction(llvm::Function &F, llvm::FunctionType *NewType, Conversion Convert);

/// Gives a call another function type, converting its arguments before it and its result after it.
/// Only a `call` can change its result.
void retypeCall(llvm::CallBase &Call, llvm::FunctionType *NewType, Conversion Convert);

/// A copy of `F` that only this module can see, named `F` plus `Suffix`.
llvm::Function *internalCopy(llvm::Function &F, llvm::StringRef Suffix);

/// Whether the use is the address of a load, a store or an atomic operation.
bool isAccessedThrough(const llvm::Use &Pointer);

/// Points an intrinsic call whose operands changed type at the overload that takes them, if there is one.
bool redeclare(llvm::IntrinsicInst &Call);

/// Gives those of the allocas whose run-time size has a small bound a constant one. Returns whether there were any.
bool fixBoundedSizes(llvm::Function &F, llvm::ArrayRef<llvm::AllocaInst *> Objects, llvm::FunctionAnalysisManager &FAM);
/// Removes the saves and restores of the stack pointer, if it never moves.
void dropNeedlessStackSaves(llvm::Function &F);

/// The instructions of type `T` in `F`, as a list that survives changes to `F`.
template <typename T> llvm::SmallVector<T *> instructionsOf(llvm::Function &F) {
  llvm::SmallVector<T *> Found;
  for (llvm::BasicBlock &Block : F)
    for (llvm::Instruction &I : Block)
      if (auto *Wanted = llvm::dyn_cast<T>(&I))
        Found.push_back(Wanted);
  return Found;
}

} // namespace scratch::repair

#endif
