// Adds up the work that a thread does besides using its objects.

#include "place/analysis/parts.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace scratch;

namespace {

/// Roughly the machine instructions that an IR instruction becomes on any GPU.
double weightOf(const Instruction &I, const scratch_tuning &Tuning) {
  double Iterative = Tuning.iterative_instructions;
  if (isa<PHINode, AllocaInst, BitCastInst, AddrSpaceCastInst, FreezeInst, TruncInst, ZExtInst, ExtractValueInst,
          InsertValueInst, ExtractElementInst, InsertElementInst, ShuffleVectorInst>(I))
    return 0;
  if (auto *Step = dyn_cast<GetElementPtrInst>(&I))
    return Step->hasAllConstantIndices() ? 0 : 1;
  auto *Vector = dyn_cast<FixedVectorType>(I.getType());
  double Lanes = Vector && !isa<LoadInst>(I) ? Vector->getNumElements() : 1;
  if (auto *Builtin = dyn_cast<IntrinsicInst>(&I))
    return Builtin->isAssumeLikeIntrinsic() ? 0
                                            : Lanes * (Builtin->getIntrinsicID() == Intrinsic::sqrt ? Iterative : 1);
  if (I.isIntDivRem() || I.getOpcode() == Instruction::FDiv)
    return Lanes * (isa<Constant>(I.getOperand(1)) ? Iterative / 3 : Iterative);
  return isa<CallBase>(I) ? Tuning.call_instructions : Lanes;
}

/// Whether the pointer stays within so few bytes that they remain in any cache.
bool isInSmallTable(const Value *Pointer, ScalarEvolution *SE, uint64_t Small) {
  if (auto *Table = dyn_cast<GlobalVariable>(getUnderlyingObject(Pointer)); Table && Table->hasInitializer())
    return Table->getDataLayout().getTypeAllocSize(Table->getValueType()) <= Small;
  if (!SE)
    return false;
  const SCEV *Address = SE->getSCEV(const_cast<Value *>(Pointer));
  auto *Base = dyn_cast<SCEVUnknown>(SE->getPointerBase(Address));
  return Base && isa<Argument>(Base->getValue()) &&
         !SE->getSignedRange(SE->removePointerBase(Address)).isSizeLargerThan(Small);
}

/// Accesses to the same piece of a record become one, or at least miss the cache only once.
std::pair<const Value *, int64_t> pieceOf(const Value &Pointer, const DataLayout &DL) {
  int64_t Offset = 0;
  const Value *Record = GetPointerBaseWithConstantOffset(&Pointer, Offset, DL);
  return {Record, divideFloorSigned(Offset, int64_t(WidestPiece))};
}

} // namespace

scratch_workload scratch::estimateWorkload(BlockOrder Blocks, const Profile &Facts, ScalarEvolution *SE,
                                           const scratch_target &Target) {
  scratch_workload Work{};
  for (BasicBlock *Block : Blocks) {
    double Frequency = Facts.Frequency.lookup(Block);
    // How many global loads of this block each value waits for in turn. Independent loads overlap.
    SmallDenseMap<const Value *, unsigned, 16> Waits;
    SmallVector<scratch_uniformity, 4> Slowest;
    SmallDenseSet<std::pair<const Value *, int64_t>, 8> Pieces;
    for (Instruction &I : *Block) {
      const Value *Pointer = getLoadStorePointerOperand(&I);
      // What an access to an object takes depends on its home.
      if (!Pointer || !Facts.Private.contains(Pointer))
        Work.instructions += Frequency * weightOf(I, Target.tuning);
      unsigned Before = 0;
      if (!Slowest.empty())
        for (const Value *Operand : I.operands())
          Before = std::max(Before, Waits.lookup(Operand));

      if (Pointer && !Facts.Private.contains(Pointer)) {
        scratch_uniformity Uniformity = Facts.Uniformity.lookup(Pointer);
        if (getUnderlyingObject(Pointer)->getType()->getPointerAddressSpace() == Target.shared_space) {
          Work.shared_accesses += Frequency;
        } else if (Uniformity == SCRATCH_UNIFORMITY_SCATTERED &&
                   isInSmallTable(Pointer, SE, Target.tuning.small_table_bytes)) {
          Work.table_accesses += Frequency;
        } else {
          if (Uniformity == SCRATCH_UNIFORMITY_SCATTERED)
            Work.scattered_accesses += Pieces.insert(pieceOf(*Pointer, I.getDataLayout())).second ? Frequency : 0;
          else if (Uniformity != SCRATCH_UNIFORMITY_UNIFORM)
            Work.streamed_bytes +=
                Frequency * I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I)).getKnownMinValue();
          // What only goes into a phi is not waited for here.
          if (isa<LoadInst>(I) && !all_of(I.users(), IsaPred<PHINode>)) {
            Slowest.resize(std::max<size_t>(Slowest.size(), Before + 1), SCRATCH_UNIFORMITY_UNIFORM);
            Slowest[Before] = std::max(Slowest[Before], Uniformity);
            ++Before;
          }
        }
      }
      if (Before)
        Waits[&I] = Before;
    }
    for (scratch_uniformity Uniformity : Slowest)
      (Uniformity == SCRATCH_UNIFORMITY_UNIFORM     ? Work.uniform_waits
       : Uniformity == SCRATCH_UNIFORMITY_SCATTERED ? Work.scattered_waits
                                                    : Work.streamed_waits) += Frequency;
  }
  return Work;
}
