// What scratch-i128 cannot split.

#include "formulas.h"
#include "steps.h"

using namespace llvm;

namespace scratch::repair {
namespace {

// These bound the code that one instruction grows into.
constexpr uint64_t MaxNumberBits = 4096;
constexpr uint64_t MaxParts = 256;

bool holdsTooLongNumber(Type *Checked, WideTypes &Types) {
  if (isWideNumber(Checked))
    return Checked->getPrimitiveSizeInBits() > MaxNumberBits;
  return Types.isWide(Checked) &&
         any_of(Checked->subtypes(), [&](Type *Inner) { return holdsTooLongNumber(Inner, Types); });
}

std::string whyNotType(Type *Checked, const DataLayout &DL, WideTypes &Types) {
  Type *Scalar = Checked->getScalarType();
  if (Checked->isScalableTy())
    return "its length is not fixed";
  if (Types.partCount(Checked) > MaxParts)
    return "a value has more than " + std::to_string(MaxParts) + " words and members";
  if (holdsTooLongNumber(Checked, Types))
    return "a number has more than " + std::to_string(MaxNumberBits) + " bits";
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
