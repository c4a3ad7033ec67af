// Intrinsics and floating-point conversions on wide integers, as plain arithmetic on wide integers.
#ifndef SCRATCH_REPAIR_WIDE_FORMULAS_H
#define SCRATCH_REPAIR_WIDE_FORMULAS_H

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

namespace scratch::repair {

/// Whether `expandIntrinsic` knows the intrinsic.
bool hasFormula(const llvm::IntrinsicInst &Call);
/// The result of a call with scalar operands.
llvm::Value *expandIntrinsic(llvm::IRBuilderBase &B, llvm::IntrinsicInst &Call);

/// Rounds to nearest, as `uitofp` and `sitofp` do.
llvm::Value *integerToFloat(llvm::IRBuilderBase &B, llvm::Value *Integer, llvm::Type *Float, bool Signed);
/// Rounds towards zero and saturates; NaN gives zero.
llvm::Value *floatToInteger(llvm::IRBuilderBase &B, llvm::Value *Float, llvm::Type *Integer, bool Signed);

} // namespace scratch::repair

#endif
