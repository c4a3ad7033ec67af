// Computes, beside each pointer into an object, its offset from the object's start.
//
//   %p = getelementptr i32, ptr %a, i32 %i    =>    %p.offset = mul i32 %i, 4
//   %q = select i1 %c, ptr %p, ptr %a               %q.offset = select i1 %c, i32 %p.offset, i32 0
//
// Pointers are visited in reverse post-order, and phis are completed last. An offset is a variable plus a constant, so
// that neighbouring accesses share the variable. The object is imagined at a fixed, aligned address, so comparisons,
// null and integers made from its pointers give what they could have given before.

#include "place/rewrite/rewriter.h"

#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace scratch;

PointerOffsets::PointerOffsets(const Object &Obj)
    : Width(IntegerType::get(Obj.Variables.front().Alloca->getContext(), Obj.WideOffsets ? 64 : 32)) {
  for (const Variable &V : Obj.Variables)
    Known[V.Alloca] = {nullptr, int64_t(V.Start)};
  for (Instruction *Pointer : Obj.Pointers)
    if (!isa<AllocaInst>(Pointer)) {
      Offset Derived = derive(*Pointer);
      Known[Pointer] = Derived;
    }
  for (Instruction *Pointer : Obj.Pointers)
    if (auto *Phi = dyn_cast<PHINode>(Pointer))
      complete(*Phi);
}

PointerOffsets::Offset PointerOffsets::offsetOf(Value *Pointer) const {
  // Any other pointer is null, or is undefined or unreachable and may as well be.
  auto Entry = Known.find(Pointer);
  return Entry == Known.end() ? Offset{nullptr, -ImaginedAddress} : Entry->second;
}

Value *PointerOffsets::sum(Builder &B, Value *Pointer) const {
  auto [Variable, Constant] = offsetOf(Pointer);
  Value *Fixed = B.CreateTrunc(B.getInt64(Constant), Width);
  return !Variable ? Fixed : Constant ? B.CreateAdd(Variable, Fixed) : Variable;
}

Value *PointerOffsets::addressOf(Builder &B, Value *Pointer) const {
  Value *Address = B.CreateAdd(sum(B, Pointer), ConstantInt::get(Width, ImaginedAddress));
  return B.CreateZExtOrTrunc(Address, B.GetInsertBlock()->getDataLayout().getIntPtrType(Pointer->getType()));
}

PointerOffsets::Offset PointerOffsets::derive(Instruction &Pointer) const {
  Builder B(&Pointer);
  auto FromAddress = [&](Value *Address) { return Offset{B.CreateZExtOrTrunc(Address, Width), -ImaginedAddress}; };
  if (auto *Step = dyn_cast<GetElementPtrInst>(&Pointer))
    return step(B, *Step);
  if (auto *Phi = dyn_cast<PHINode>(&Pointer))
    return {B.CreatePHI(Width, Phi->getNumIncomingValues())};
  if (auto *Choice = dyn_cast<SelectInst>(&Pointer)) {
    Value *IfTrue = sum(B, Choice->getTrueValue()), *IfFalse = sum(B, Choice->getFalseValue());
    return {B.CreateSelect(Choice->getCondition(), IfTrue, IfFalse)};
  }
  if (isa<IntToPtrInst>(Pointer))
    return FromAddress(
        B.CreateZExtOrTrunc(Pointer.getOperand(0), Pointer.getDataLayout().getIntPtrType(Pointer.getType())));
  if (!keepsAddress(Pointer)) {
    Value *Address = addressOf(B, Pointer.getOperand(0));
    return FromAddress(B.CreateAnd(Address, B.CreateSExtOrTrunc(Pointer.getOperand(1), Address->getType())));
  }
  Offset Same = offsetOf(Pointer.getOperand(0));
  if (isa<FreezeInst>(Pointer) && Same.Variable)
    Same.Variable = B.CreateFreeze(Same.Variable);
  return Same;
}

PointerOffsets::Offset PointerOffsets::step(Builder &B, GetElementPtrInst &Step) const {
  const DataLayout &DL = Step.getDataLayout();
  unsigned IndexBits = DL.getIndexTypeSizeInBits(Step.getType());
  IntegerType *Narrowest = B.getIntNTy(std::min(IndexBits, Width->getBitWidth()));
  SmallMapVector<Value *, APInt, 4> Terms;
  APInt Fixed(IndexBits, 0);
  Step.collectOffset(DL, IndexBits, Terms, Fixed);

  Offset Result = offsetOf(Step.getPointerOperand());
  Value *Varying = nullptr;
  for (auto &[Term, Scale] : Terms) {
    // With constants taken out, neighbouring elements share their address or their selects.
    Value *Index = Term, *Rest = nullptr;
    const APInt *Addend = nullptr;
    while (Index->getType()->getIntegerBitWidth() >= Narrowest->getBitWidth()) {
      if (match(Index, m_ZExtOrSExt(m_Value(Rest))) && Rest->getType() == Narrowest) {
        Index = Rest;
      } else if (Narrowest == Width && match(Index, m_AddLike(m_Value(Rest), m_APInt(Addend))) &&
                 Addend->abs().ule(SCRATCH_LARGEST_OBJECT)) {
        Fixed += Addend->sextOrTrunc(IndexBits) * Scale;
        Index = Rest;
      } else {
        break;
      }
    }
    // Within the object, and less a small constant, the product is small. Saying so lets a loop step the address.
    bool IsSmall = Step.isInBounds() && Terms.size() == 1 && Fixed.abs().ule(SCRATCH_LARGEST_OBJECT);
    bool IsWider = Index->getType()->getIntegerBitWidth() > Narrowest->getBitWidth();
    Index = IsWider ? B.CreateTrunc(Index, Narrowest, "", /*IsNUW=*/false, IsSmall) : B.CreateSExt(Index, Narrowest);
    if (!Scale.isOne())
      Index = B.CreateMul(Index, B.getInt(Scale.zextOrTrunc(Narrowest->getBitWidth())), "", /*HasNUW=*/false, IsSmall);
    Varying = Varying ? B.CreateAdd(Varying, Index) : Index;
  }
  if (Varying) {
    Varying = B.CreateSExt(Varying, Width);
    Result.Variable = Result.Variable ? B.CreateAdd(Result.Variable, Varying) : Varying;
  }
  Result.Constant =
      SignExtend64(uint64_t(Result.Constant) + Fixed.sextOrTrunc(64).getZExtValue(), Width->getBitWidth());
  return Result;
}

void PointerOffsets::complete(PHINode &Old) const {
  auto *New = cast<PHINode>(offsetOf(&Old).Variable);
  SmallDenseMap<BasicBlock *, Value *, 4> ByBlock;
  for (auto [Pointer, From] : zip(Old.incoming_values(), Old.blocks())) {
    Value *&Incoming = ByBlock[From];
    if (!Incoming) {
      Builder B(From->getTerminator());
      Incoming = sum(B, Pointer);
    }
    New->addIncoming(Incoming, From);
  }
}

Place PointerOffsets::placeOf(Builder &B, const Access &A) const {
  auto [Variable, Constant] = offsetOf(A.pointer());
  if (A.Offsets.isConstant() || !Variable)
    return Place::at(A.Offsets.isConstant() ? A.Offsets.First : std::clamp(Constant, A.Offsets.First, A.Offsets.Last));
  Place At{B.CreateTrunc(Variable, B.getInt32Ty()), SignExtend64<32>(Constant), A.Offsets};
  // Homes scale and widen the two parts separately, so neither may be large.
  return std::abs(At.Constant) > SCRATCH_LARGEST_OBJECT ? Place{At.sum(B), 0, A.Offsets} : At;
}

Value *PointerOffsets::observe(Instruction &Observer) const {
  Builder B(&Observer);
  auto *Compare = dyn_cast<ICmpInst>(&Observer);
  if (!Compare)
    return B.CreateZExtOrTrunc(addressOf(B, Observer.getOperand(0)), Observer.getType());
  unsigned PointerBits = Observer.getDataLayout().getPointerTypeSizeInBits(Compare->getOperand(0)->getType());
  Type *Narrowest = B.getIntNTy(std::min(PointerBits, Width->getBitWidth()));
  Value *Left = B.CreateTrunc(sum(B, Compare->getOperand(0)), Narrowest);
  Value *Right = B.CreateTrunc(sum(B, Compare->getOperand(1)), Narrowest);
  // A pointer just before the object has a negative offset.
  return B.CreateICmp(Compare->getSignedPredicate(), Left, Right);
}
