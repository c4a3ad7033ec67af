// What follows from the objects' lifetime markers.

#include "place/placer.h"
#include "place/study/analyses.h"

#include <llvm/Analysis/StackLifetime.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace scratch;

namespace {

SmallVector<const AllocaInst *> allocasOf(ArrayRef<Object> Objects) {
  SmallVector<const AllocaInst *> Allocas;
  for (const Object &Obj : Objects)
    for (const Variable &V : Obj.Variables)
      Allocas.push_back(V.Alloca);
  return Allocas;
}

/// The VGPR address space takes naturally aligned 8 and 16 bits, whole aligned words, and a memset of a whole variable.
bool isSimple(const Access &A, const Object &Obj) {
  if (A.OutOfBounds)
    return false;
  if (auto *Fill = dyn_cast<MemSetInst>(A.Inst))
    return isa<AllocaInst>(Fill->getRawDest()) && A.Bytes == Obj.variableOf(Fill->getRawDest()).Bytes;
  if (!isa<LoadInst, StoreInst>(A.Inst) || A.Inst->isAtomic())
    return false;
  Type *T = getLoadStoreType(A.Inst);
  if (T->isAggregateType() || !A.Inst->getDataLayout().typeSizeEqualsStoreSize(T))
    return false;
  return A.Bytes <= 2 ? A.Alignment.value() >= A.Bytes : A.Bytes % WordBytes == 0 && A.Alignment.value() >= WordBytes;
}

} // namespace

SmallVector<uint32_t> scratch::findDisjoint(Function &F, ArrayRef<Object> Objects) {
  SmallVector<uint32_t> Disjoint(Objects.size());
  if (Objects.size() < 2 || Objects.size() > 32)
    return Disjoint;
  SmallVector<const AllocaInst *> Allocas = allocasOf(Objects);
  StackLifetime Lifetimes(F, Allocas, StackLifetime::LivenessType::May);
  Lifetimes.run();
  SmallVector<StackLifetime::LiveRange> Ranges;
  for (const Object &Obj : Objects) {
    Ranges.push_back(Lifetimes.getLiveRange(Obj.Variables.front().Alloca));
    for (const Variable &V : drop_begin(Obj.Variables))
      Ranges.back().join(Lifetimes.getLiveRange(V.Alloca));
  }
  for (auto [Index, Range] : enumerate(Ranges))
    for (auto [OtherIndex, Other] : enumerate(Ranges))
      if (Index != OtherIndex && !Range.overlaps(Other))
        Disjoint[Index] |= uint32_t(1) << OtherIndex;
  return Disjoint;
}

BitVector scratch::findVgprCandidates(Function &F, BlockOrder Blocks, ArrayRef<Object> Objects,
                                      const scratch_target &Target) {
  BitVector Fits(Objects.size());
  if (Target.vgpr_space == SCRATCH_NO_SPACE)
    return Fits;
  for (auto [Index, Obj] : enumerate(Objects))
    Fits[Index] = Obj.isRewritable() && !Obj.LeavesSpace && none_of(Obj.Observers, IsaPred<CastInst>) &&
                  all_of(Obj.Accesses, [&Obj = Obj](const Access &A) { return isSimple(A, Obj); });

  // That back end cannot spill the registers, so nothing in them survives a call.
  SmallVector<const CallBase *> Calls;
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm()) {
        const Function *Callee = Call->getCalledFunction();
        if (!Callee || !Callee->isIntrinsic() || startsWithAny(Callee->getName(), Target.calling))
          Calls.push_back(Call);
      }
  if (Fits.none() || Calls.empty())
    return Fits;
  SmallVector<const AllocaInst *> Allocas = allocasOf(Objects);
  StackLifetime Lifetimes(F, Allocas, StackLifetime::LivenessType::May);
  Lifetimes.run();
  for (auto [Index, Obj] : enumerate(Objects))
    for (const Variable &V : Obj.Variables)
      if (Fits[Index] && any_of(Calls, [&](const CallBase *Call) { return Lifetimes.isAliveAfter(V.Alloca, Call); }))
        Fits.reset(Index);
  return Fits;
}
