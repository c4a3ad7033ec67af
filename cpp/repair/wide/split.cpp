// Each wide value becomes a list of parts: the words of its wide integers and its other members, in order.
// Blocks are visited in reverse post-order, so only phis see a value before it is split.

#include "steps.h"
#include "words.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstVisitor.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace scratch::repair {
namespace {

using Parts = Words;

/// Each `visit` returns the parts of the instruction's result.
class Splitter : public InstVisitor<Splitter, Parts> {
public:
  Splitter(Function &F, WideTypes &Types)
      : F(F), Types(Types),
        B(F.getContext(), ConstantFolder(), IRBuilderCallbackInserter([this](Instruction *I) { Made.push_back(I); })) {}

  void run() {
    SmallVector<Instruction *> Old;
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      for (Instruction &I : *Block)
        if (Types.touchesWide(I))
          Old.push_back(&I);
    for (Instruction *I : Old) {
      B.SetInsertPoint(I);
      Parts Result = visit(*I);
      if (Types.isWide(I->getType()))
        Split[I] = std::move(Result);
      else if (!I->getType()->isVoidTy())
        I->replaceAllUsesWith(Result.front());
    }
    for (Instruction *I : Old)
      if (auto *Phi = dyn_cast<PHINode>(I))
        connect(*Phi);
    for (Instruction *I : Old)
      I->dropAllReferences();
    for (Instruction *I : Old)
      I->eraseFromParent();
    tidy();
  }

  static Parts visitInstruction(Instruction & /*I*/) { llvm_unreachable("expandOperations leaves no other operation"); }

  Parts visitBinaryOperator(BinaryOperator &I) {
    return combine(B, I.getOpcode(), partsOf(I.getOperand(0)), partsOf(I.getOperand(1)), bitsOf(&I));
  }

  Parts visitICmpInst(ICmpInst &I) {
    return {compare(B, I.getPredicate(), partsOf(I.getOperand(0)), partsOf(I.getOperand(1)), bitsOf(I.getOperand(0)))};
  }

  Parts visitCastInst(CastInst &I) {
    Value *Source = I.getOperand(0);
    bool Signed = isa<SExtInst>(I);
    if (!isWideNumber(I.getType()))
      return {B.CreateTrunc(partsOf(Source).front(), I.getType())};
    if (!isWideNumber(Source->getType()))
      return resize(B, {B.CreateIntCast(Source, B.getInt64Ty(), Signed)}, WordBits, bitsOf(&I), Signed);
    return resize(B, partsOf(Source), bitsOf(Source), bitsOf(&I), Signed);
  }

  Parts visitFreezeInst(FreezeInst &I) {
    Parts Result = partsOf(I.getOperand(0));
    for (Value *&Word : Result)
      Word = B.CreateFreeze(Word);
    return cutTo(Result, bitsOf(&I));
  }

  Parts visitSelectInst(SelectInst &I) {
    Parts Result = partsOf(I.getTrueValue());
    for (auto [Part, Other] : zip(Result, partsOf(I.getFalseValue())))
      Part = B.CreateSelect(I.getCondition(), Part, Other);
    return Result;
  }

  Parts visitPHINode(PHINode &I) {
    Parts Result = partsOf(PoisonValue::get(I.getType()));
    for (Value *&Part : Result)
      Part = B.CreatePHI(Part->getType(), I.getNumIncomingValues(), I.getName());
    return Result;
  }

  Parts visitExtractValueInst(ExtractValueInst &I) { return extract(I, I.getIndices()); }
  Parts visitInsertValueInst(InsertValueInst &I) { return insert(I, I.getIndices()); }
  Parts visitExtractElementInst(ExtractElementInst &I) { return extract(I, laneOf(I.getOperand(1))); }
  Parts visitInsertElementInst(InsertElementInst &I) { return insert(I, laneOf(I.getOperand(2))); }

  Parts visitLoadInst(LoadInst &I) {
    Parts Result(wordsIn(bitsOf(&I)), B.getInt64(0));
    forEachPiece(I, [&](Type *Piece, Value *Address, Align Alignment, unsigned Low) {
      LoadInst *Load = B.CreateAlignedLoad(Piece, Address, Alignment, I.isVolatile(), I.getName());
      Value *&Word = Result[Low / WordBits];
      Word = B.CreateOr(B.CreateShl(B.CreateZExt(Load, B.getInt64Ty()), Low % WordBits), Word);
      return Load;
    });
    return bitsOf(&I) % 8 == 0 ? Result : cutTo(Result, bitsOf(&I));
  }

  Parts visitStoreInst(StoreInst &I) {
    Parts Stored = partsOf(I.getValueOperand());
    forEachPiece(I, [&](Type *Piece, Value *Address, Align Alignment, unsigned Low) {
      Value *Bits = B.CreateTrunc(B.CreateLShr(Stored[Low / WordBits], Low % WordBits), Piece);
      return B.CreateAlignedStore(Bits, Address, Alignment, I.isVolatile());
    });
    return {};
  }

private:
  static unsigned bitsOf(Value *Integer) { return Integer->getType()->getIntegerBitWidth(); }
  static unsigned laneOf(Value *Position) { return cast<ConstantInt>(Position)->getZExtValue(); }
  Parts cutTo(const Parts &Number, unsigned Bits) {
    return resize(B, Number, Number.size() * WordBits, Bits, /*Signed=*/false);
  }

  Parts partsOf(Value *Whole) {
    Type *Shape = Whole->getType();
    if (!Types.isWide(Shape))
      return {Whole};
    auto *Known = dyn_cast<Constant>(Whole);
    if (!Known)
      return Split.lookup(Whole);
    Parts Result;
    if (Shape->isIntegerTy()) {
      // Undef and poison may be any number.
      APInt Number = isa<ConstantInt>(Known) ? Known->getUniqueInteger() : APInt::getZero(bitsOf(Known));
      for (unsigned Low = 0; Low < bitsOf(Known); Low += WordBits)
        Result.push_back(B.getInt64(Number.extractBitsAsZExtValue(std::min(WordBits, bitsOf(Known) - Low), Low)));
      return Result;
    }
    for (unsigned Index = 0; Index < memberCount(Shape); ++Index)
      Result.append(partsOf(Known->getAggregateElement(Index)));
    return Result;
  }

  /// Follows `Path` for as long as the members are wide, and drops those steps from it. Returns the first part there.
  uint64_t locate(Type *Whole, ArrayRef<unsigned> &Path) {
    uint64_t First = 0;
    for (; !Path.empty() && Types.isWide(Whole); Path = Path.drop_front()) {
      for (unsigned Index = 0; Index < Path.front(); ++Index)
        First += Types.partCount(memberType(Whole, Index));
      Whole = memberType(Whole, Path.front());
    }
    return First;
  }

  Parts extract(Instruction &I, ArrayRef<unsigned> Path) {
    Parts Whole = partsOf(I.getOperand(0));
    uint64_t First = locate(I.getOperand(0)->getType(), Path);
    if (!Path.empty())
      return {B.CreateExtractValue(Whole[First], Path)};
    return Parts(ArrayRef(Whole).slice(First, Types.partCount(I.getType())));
  }

  Parts insert(Instruction &I, ArrayRef<unsigned> Path) {
    Parts Whole = partsOf(I.getOperand(0));
    uint64_t First = locate(I.getType(), Path);
    if (!Path.empty())
      Whole[First] = B.CreateInsertValue(Whole[First], I.getOperand(1), Path);
    else
      copy(partsOf(I.getOperand(1)), Whole.begin() + First);
    return Whole;
  }

  /// Covers exactly the bytes of an access, with words and then smaller powers of two.
  void forEachPiece(Instruction &Access, function_ref<Instruction *(Type *, Value *, Align, unsigned)> Make) {
    Value *Base = getLoadStorePointerOperand(&Access);
    unsigned Size = divideCeil(getLoadStoreType(&Access)->getIntegerBitWidth(), 8);
    for (unsigned Offset = 0, Bytes = 0; Offset < Size; Offset += Bytes) {
      Bytes = bit_floor(std::min(Size - Offset, WordBits / 8));
      Value *Address = Offset ? B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Base, Offset) : Base;
      Make(B.getIntNTy(Bytes * 8), Address, commonAlignment(getLoadStoreAlignment(&Access), Offset), Offset * 8)
          ->copyMetadata(Access, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias, LLVMContext::MD_nontemporal,
                                  LLVMContext::MD_invariant_load, LLVMContext::MD_access_group});
    }
  }

  void connect(PHINode &Phi) {
    Parts Phis = partsOf(&Phi);
    for (auto [Incoming, From] : zip(Phi.incoming_values(), Phi.blocks()))
      for (auto [Part, Arriving] : zip(Phis, partsOf(Incoming)))
        cast<PHINode>(Part)->addIncoming(Arriving, From);
  }

  /// No optimiser may follow, so this removes the new instructions that do nothing.
  void tidy() {
    SimplifyQuery Query = SimplifyQuery(F.getDataLayout()).getWithoutUndef();
    for (Instruction *I : Made)
      if (Value *Simpler = simplifyInstruction(I, Query))
        I->replaceAllUsesWith(Simpler);
    for (Instruction *I : reverse(Made))
      if (isInstructionTriviallyDead(I))
        I->eraseFromParent();
  }

  Function &F;
  WideTypes &Types;
  SmallVector<Instruction *> Made;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;
  DenseMap<Value *, Parts> Split;
};

} // namespace

void splitValues(Function &F, WideTypes &Types) { Splitter(F, Types).run(); }

} // namespace scratch::repair
