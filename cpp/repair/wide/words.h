// Arithmetic on an integer that is held as 64-bit words, lowest first.
#ifndef SCRATCH_REPAIR_WIDE_WORDS_H
#define SCRATCH_REPAIR_WIDE_WORDS_H

#include <llvm/IR/IRBuilder.h>

namespace scratch::repair {

/// The bits of the top word that lie beyond the integer's width are always zero.
using Words = llvm::SmallVector<llvm::Value *, 2>;

/// Changes the width of an integer from `From` bits to `To`.
Words resize(llvm::IRBuilderBase &B, Words Number, unsigned From, unsigned To, bool Signed);
/// Any integer operator but division and remainder.
Words combine(llvm::IRBuilderBase &B, llvm::Instruction::BinaryOps Operator, Words Left, Words Right, unsigned Bits);
llvm::Value *compare(llvm::IRBuilderBase &B, llvm::CmpInst::Predicate Test, Words Left, Words Right, unsigned Bits);

} // namespace scratch::repair

#endif
