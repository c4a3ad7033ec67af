// Expands memset, memcpy and memmove into reads and writes of the two sides' homes.
//
//   memcpy(%a, %b, %n)    =>    for (d = 0; d < (%n & ~3); d += 4) A.write(d, B.read(d, 4));
//                               for (; d < %n; d++)                A.write(d, B.read(d, 1));
//
// A constant length gives straight code. Where the sides may overlap, that reads everything before it writes, and a
// loop runs backwards if the destination is the higher.

#include "place/rewrite/rewriter.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <numeric>

using namespace llvm;
using namespace scratch;

namespace {

class Expander {
public:
  Expander(MemIntrinsic &Transfer, const Site &Destination, const Site &Source)
      : Transfer(Transfer), Destination(Destination), Source(Source), Fill(dyn_cast<MemSetInst>(&Transfer)),
        MayOverlap(isa<MemMoveInst>(Transfer) && Destination.Owner == Source.Owner) {}

  void run() {
    if (!Destination.Home || (!Fill && !Source.Home))
      return;
    if (auto *Length = dyn_cast<ConstantInt>(Transfer.getLength()))
      straight(Length->getLimitedValue(SCRATCH_LARGEST_OBJECT));
    else
      looped();
  }

private:
  void move(Builder &B, const Site &To, const Site &From, int64_t Distance, uint64_t Bytes) const {
    To.write(B, Distance, Fill ? Bits::repeat(B, Fill->getValue(), Bytes) : From.read(B, Distance, Bytes));
  }

  void straight(uint64_t Length) const {
    // In parts, so that a long copy does not need a register for every word.
    uint64_t Part = MayOverlap ? Length : 4 * uint64_t(WidestPiece);
    Builder B(&Transfer);
    for (uint64_t Done = 0; Done < Length; Done += Part)
      move(B, Destination, Source, Done, std::min(Part, Length - Done));
  }

  /// Whether words can be moved on this side: it is aligned, and has room for one.
  bool takesWords(const Site &Side, unsigned Operand) const {
    if (!Side.Owner)
      return Transfer.getParamAlign(Operand).valueOrOne() >= Align(WordBytes);
    return Side.At.Offsets.alignment() >= WordBytes && Side.Limit - Side.At.Offsets.First >= WordBytes;
  }

  void looped() const {
    Builder B(&Transfer);
    // A length that does not fit in 32 bits would overrun the object.
    Value *Length = B.CreateZExtOrTrunc(Transfer.getLength(), B.getInt32Ty());
    bool ByWords = takesWords(Destination, 0) && (Fill || takesWords(Source, 1));
    bool HasTail = computeKnownBits(Transfer.getLength(), Transfer.getDataLayout()).countMinTrailingZeros() < 2;
    if (!ByWords || (HasTail && MayOverlap))
      return loop(B.getInt32(0), Length, 1);
    Value *WholeWords = B.CreateAnd(Length, ~(WordBytes - 1));
    loop(B.getInt32(0), WholeWords, WordBytes);
    if (HasTail)
      loop(WholeWords, Length, 1);
  }

  /// Moves the bytes from Begin to End, Unit at a time. Where the sides may overlap, Begin is zero.
  void loop(Value *Begin, Value *End, unsigned Unit) const {
    Builder B(&Transfer);
    Value *Backwards = nullptr;
    if (MayOverlap) {
      Value *To = Destination.At.sum(B);
      Backwards = B.CreateICmpUGT(To, Source.At.sum(B));
    }
    Instruction *Entered = SplitBlockAndInsertIfThen(B.CreateICmpULT(Begin, End), &Transfer, /*Unreachable=*/false);
    B.SetInsertPoint(Entered);
    Value *Steps = B.CreateLShr(B.CreateSub(End, Begin), Log2_32(Unit));
    auto [Body, Step] = SplitBlockAndInsertSimpleForLoop(Steps, Entered->getIterator());
    // llc would rewrite a test for equality as an addition with carry, which SPIR-V run times may lack.
    auto *Latch = cast<BranchInst>(Body->getParent()->getTerminator());
    cast<ICmpInst>(Latch->getCondition())->setPredicate(CmpInst::ICMP_UGE);
    B.SetInsertPoint(Body);
    B.SetCurrentDebugLocation(Transfer.getDebugLoc());
    Value *Distance = B.CreateAdd(Begin, B.CreateMul(Step, B.getInt32(Unit)));
    if (Backwards)
      Distance = B.CreateSelect(Backwards, B.CreateSub(B.CreateSub(End, B.getInt32(Unit)), Distance), Distance);
    Site To = stepped(B, Destination, Distance, Unit);
    move(B, To, Fill ? Source : stepped(B, Source, Distance, Unit), 0, Unit);
  }

  static Site stepped(Builder &B, Site Side, Value *Distance, int64_t Unit) {
    OffsetRange &R = Side.At.Offsets;
    R.Last = R.First + (Side.Limit - R.First - Unit) / Unit * Unit;
    R.Stride = Unit;
    Side.At.Variable = Side.At.Variable ? B.CreateAdd(Side.At.Variable, Distance) : Distance;
    if (R.isConstant())
      Side.At = Place::at(R.First);
    return Side;
  }

  MemIntrinsic &Transfer;
  const Site &Destination, &Source;
  MemSetInst *Fill;
  bool MayOverlap;
};

} // namespace

void scratch::expandTransfer(MemIntrinsic &Transfer, const Site &Destination, const Site &Source) {
  Expander(Transfer, Destination, Source).run();
}
