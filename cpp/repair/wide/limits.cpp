// What scratch-i128 cannot split.

#include "formulas.h"
#include "steps.h"

#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace scratch::repair {
namespace {

// These bound the code that one instruction grows into.
constexpr uint64_t MaxNumberBits = 4096;
constexpr int64_t MaxMembers = 256;

/// Counts the members at every depth against `Left`, and stops when that runs out.
bool isTooLarge(Type *Checked, WideTypes &Types, int64_t &Left) {
  if (!Types.isWide(Checked))
    return false;
  if (isWideNumber(Checked))
    return Checked->getPrimitiveSizeInBits() > MaxNumberBits;
  for (uint64_t Index = 0; Index < memberCount(Checked); ++Index)
    if (--Left < 0 || isTooLarge(memberType(Checked, Index), Types, Left))
      return true;
  return false;
}

std::string whyNotType(Type *Checked, const DataLayout &DL, WideTypes &Types) {
  Type *Scalar = Checked->getScalarType();
  if (Checked->isScalableTy())
    return "its length is not fixed";
  if (int64_t Left = MaxMembers; isTooLarge(Checked, Types, Left))
    return formatv("the limit is {0} bits for a number or vector, and {1} members for an aggregate", MaxNumberBits,
                   MaxMembers);
  if ((Scalar->isFloatingPointTy() || Scalar->isPointerTy()) && DL.getTypeSizeInBits(Scalar) > WordBits)
    return "a float or pointer in it is wider than 64 bits too";
  return {};
}

std::string whyNotCall(const CallInst &Call, WideTypes &Types) {
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return hasFormula(*Intrinsic) ? "" : "the intrinsic has no form in words";
  if (Call.isInlineAsm())
    return "it is inline assembly";
  if (auto *Callee = dyn_cast<Function>(Call.getCalledOperand()); Callee && Callee->isDeclaration())
    return "the external signature of the callee cannot change";
  auto Extra = drop_begin(Call.operands(), Call.getFunctionType()->getNumParams());
  if (any_of(Extra, [&](Value *Operand) { return Types.isWide(Operand->getType()); }))
    return "it is passed outside the callee's parameters";
  return {};
}

} // namespace

std::string whyUnsplittable(const Instruction &I, WideTypes &Types) {
  const DataLayout &DL = I.getDataLayout();
  if (DL.isBigEndian())
    return "the target is big-endian";
  if (I.isAtomic())
    return "the parts would not be atomic together";
  if (isa<InvokeInst, CallBrInst, VAArgInst, LandingPadInst, ResumeInst, FuncletPadInst>(I))
    return "the instruction has no form in words";
  if (std::string Cause = whyNotType(I.getType(), DL, Types); !Cause.empty())
    return Cause;
  for (const Value *Operand : I.operand_values())
    if (std::string Cause = whyNotType(Operand->getType(), DL, Types); !Cause.empty())
      return Cause;
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call ? whyNotCall(*Call, Types) : "";
}

} // namespace scratch::repair
