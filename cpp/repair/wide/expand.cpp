// Reduces the operations on wide values to those that split.cpp knows: scalar arithmetic but division, comparisons,
// extensions and truncations, scalar loads and stores, phis, selects, and members at constant positions.
// An expansion may use any operation, so this repeats until none is left; that takes a few rounds at most.

#include "../support.h"
#include "formulas.h"
#include "steps.h"

#include <llvm/IR/InstVisitor.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>

using namespace llvm;

namespace scratch::repair {
namespace {

/// Each `visit` returns what replaces the instruction: null to keep it, the instruction itself if it changed in place.
class Expander : public InstVisitor<Expander, Value *> {
public:
  Expander(Function &F, WideTypes &Types) : DL(F.getDataLayout()), Types(Types), B(F.getContext()) {}

  bool expand(Instruction &I) {
    if (!Types.touchesWide(I))
      return false;
    if (I.isIntDivRem() && !I.getType()->isVectorTy()) {
      bool IsDivision = I.getOpcode() == Instruction::UDiv || I.getOpcode() == Instruction::SDiv;
      return IsDivision ? expandDivision(cast<BinaryOperator>(&I)) : expandRemainder(cast<BinaryOperator>(&I));
    }
    B.SetInsertPoint(&I);
    Value *New = isLaneWise(I) ? laneByLane(I) : visit(I);
    if (New && New != &I) {
      if (!I.getType()->isVoidTy())
        I.replaceAllUsesWith(New);
      I.eraseFromParent();
    }
    return New;
  }

  static Value *visitInstruction(Instruction & /*I*/) { return nullptr; }
  Value *visitIntrinsicInst(IntrinsicInst &I) { return expandIntrinsic(B, I); }
  Value *visitBitCastInst(BitCastInst &I) { return reinterpret(B, I.getOperand(0), I.getType()); }
  Value *visitUIToFPInst(UIToFPInst &I) { return integerToFloat(B, I.getOperand(0), I.getType(), /*Signed=*/false); }
  Value *visitSIToFPInst(SIToFPInst &I) { return integerToFloat(B, I.getOperand(0), I.getType(), /*Signed=*/true); }
  Value *visitFPToUIInst(FPToUIInst &I) { return floatToInteger(B, I.getOperand(0), I.getType(), /*Signed=*/false); }
  Value *visitFPToSIInst(FPToSIInst &I) { return floatToInteger(B, I.getOperand(0), I.getType(), /*Signed=*/true); }
  Value *visitPtrToIntInst(PtrToIntInst &I) {
    return B.CreateZExt(B.CreatePtrToInt(I.getOperand(0), B.getInt64Ty()), I.getType());
  }
  Value *visitIntToPtrInst(IntToPtrInst &I) { return narrowOperands(I, 0); }
  Value *visitAllocaInst(AllocaInst &I) { return narrowOperands(I, 0); }
  Value *visitGetElementPtrInst(GetElementPtrInst &I) { return narrowOperands(I, 1); }

  Value *visitFreezeInst(FreezeInst &I) {
    if (I.getType()->isIntegerTy())
      return nullptr;
    return fromMembers(B, I.getType(),
                       [&](unsigned Index) { return B.CreateFreeze(member(B, I.getOperand(0), Index)); });
  }

  Value *visitExtractElementInst(ExtractElementInst &I) {
    Value *Vector = I.getVectorOperand(), *Position = I.getIndexOperand();
    if (Types.isWide(Position->getType()))
      return narrowOperands(I, 1);
    if (isLaneOf(Vector, Position))
      return nullptr;
    Value *Picked = member(B, Vector, 0);
    for (unsigned Lane = 1; Lane < memberCount(Vector->getType()); ++Lane) {
      Value *Candidate = member(B, Vector, Lane);
      Picked = B.CreateSelect(equals(Position, Lane), Candidate, Picked);
    }
    return Picked;
  }

  Value *visitInsertElementInst(InsertElementInst &I) {
    Value *Vector = I.getOperand(0), *Position = I.getOperand(2);
    if (Types.isWide(Position->getType()))
      return narrowOperands(I, 2);
    if (isLaneOf(Vector, Position))
      return nullptr;
    return fromMembers(B, I.getType(), [&](unsigned Lane) {
      Value *Old = member(B, Vector, Lane);
      return B.CreateSelect(equals(Position, Lane), I.getOperand(1), Old);
    });
  }

  Value *visitShuffleVectorInst(ShuffleVectorInst &I) {
    unsigned Length = memberCount(I.getOperand(0)->getType());
    return fromMembers(B, I.getType(), [&](unsigned Lane) {
      unsigned Source = std::max(I.getMaskValue(Lane), 0);
      return member(B, I.getOperand(Source / Length), Source % Length);
    });
  }

  Value *visitLoadInst(LoadInst &I) {
    auto Load = [&](Type *Piece, uint64_t Offset) {
      return B.CreateAlignedLoad(Piece, offset(I.getPointerOperand(), Offset), commonAlignment(I.getAlign(), Offset),
                                 I.isVolatile());
    };
    Type *Whole = I.getType();
    if (Whole->isVectorTy())
      return reinterpret(B, Load(integerLike(Whole), 0), Whole);
    if (Whole->isIntegerTy())
      return nullptr;
    return fromMembers(B, Whole,
                       [&](unsigned Index) { return Load(memberType(Whole, Index), offsetOf(Whole, Index)); });
  }

  Value *visitStoreInst(StoreInst &I) {
    auto Store = [&](Value *Piece, uint64_t Offset) {
      return B.CreateAlignedStore(Piece, offset(I.getPointerOperand(), Offset), commonAlignment(I.getAlign(), Offset),
                                  I.isVolatile());
    };
    Value *Stored = I.getValueOperand();
    Type *Whole = Stored->getType();
    if (Whole->isVectorTy())
      return Store(reinterpret(B, Stored, integerLike(Whole)), 0);
    if (Whole->isIntegerTy())
      return nullptr;
    for (unsigned Index = 0; Index < memberCount(Whole); ++Index)
      Store(member(B, Stored, Index), offsetOf(Whole, Index));
    return Stored;
  }

  /// Switches on the number of the case that matches.
  Value *visitSwitchInst(SwitchInst &I) {
    Value *Matched = B.getInt32(I.getNumCases());
    for (auto Case : I.cases()) {
      ConstantInt *Number = B.getInt32(Case.getCaseIndex());
      Matched = B.CreateSelect(B.CreateICmpEQ(I.getCondition(), Case.getCaseValue()), Number, Matched);
      Case.setValue(Number);
    }
    I.setCondition(Matched);
    return &I;
  }

private:
  static bool isLaneWise(const Instruction &I) {
    if (const auto *Choice = dyn_cast<SelectInst>(&I))
      return Choice->getCondition()->getType()->isVectorTy();
    return I.getType()->isVectorTy() && isa<BinaryOperator, CmpInst, CastInst, IntrinsicInst>(I) &&
           !isa<BitCastInst>(I);
  }

  Value *laneByLane(Instruction &I) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    return fromMembers(B, I.getType(), [&](unsigned Lane) -> Value * {
      SmallVector<Value *> Operands;
      for (Value *Operand : Call ? Call->args() : I.operands())
        Operands.push_back(Operand->getType()->isVectorTy() ? member(B, Operand, Lane) : Operand);
      if (Call)
        return B.CreateIntrinsic(I.getType()->getScalarType(), Call->getIntrinsicID(), Operands);
      Instruction *Scalar = I.clone();
      Scalar->mutateType(I.getType()->getScalarType());
      for (auto [Index, Operand] : enumerate(Operands))
        Scalar->setOperand(Index, Operand);
      return B.Insert(Scalar);
    });
  }

  /// For operands of which only the low word can matter.
  Value *narrowOperands(Instruction &I, unsigned First) {
    for (Use &Operand : drop_begin(I.operands(), First))
      if (isWideNumber(Operand->getType()))
        Operand.set(B.CreateTrunc(Operand, Operand->getType()->getWithNewBitWidth(WordBits)));
    return &I;
  }

  static bool isLaneOf(Value *Vector, Value *Position) {
    auto *Known = dyn_cast<ConstantInt>(Position);
    return Known && Known->getValue().ult(memberCount(Vector->getType()));
  }

  Value *equals(Value *Position, unsigned Lane) {
    return B.CreateICmpEQ(B.CreateZExt(Position, B.getInt64Ty()), B.getInt64(Lane));
  }
  Type *integerLike(Type *Vector) { return B.getIntNTy(DL.getTypeSizeInBits(Vector)); }
  Value *offset(Value *Base, uint64_t Bytes) {
    return Bytes ? B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Base, Bytes) : Base;
  }

  uint64_t offsetOf(Type *Whole, unsigned Index) const {
    if (auto *Record = dyn_cast<StructType>(Whole))
      return DL.getStructLayout(Record)->getElementOffset(Index);
    return Index * DL.getTypeAllocSize(memberType(Whole, Index));
  }

  const DataLayout &DL;
  WideTypes &Types;
  IRBuilder<> B;
};

} // namespace

void expandOperations(Function &F, WideTypes &Types) {
  Expander Step(F, Types);
  for (bool Again = true; Again;) {
    Again = false;
    // Backwards, since a division moves the rest of its block to a new one.
    SmallVector<Instruction *> Round = instructionsOf<Instruction>(F);
    for (Instruction *I : reverse(Round))
      Again |= Step.expand(*I);
  }
}

} // namespace scratch::repair
