// Estimates register pressure in linear time: each value is live from its definition to its last use in one ordering
// of the blocks, or to the end of a loop that uses it and does not define it.

#include "place/analysis/parts.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DataLayout.h>

using namespace llvm;
using namespace scratch;

namespace {

/// Reverse post-order, but with each loop's blocks together.
std::vector<const BasicBlock *> keepLoopsTogether(BlockOrder Blocks, const LoopInfo &LI) {
  // Each loop's own blocks, and the headers of the loops just inside it.
  DenseMap<const Loop *, SmallVector<const BasicBlock *, 4>> Parts;
  for (const BasicBlock *Block : Blocks) {
    const Loop *L = LI.getLoopFor(Block);
    Parts[LI.isLoopHeader(Block) ? L->getParentLoop() : L].push_back(Block);
  }
  std::vector<const BasicBlock *> Ordered;
  SmallVector<const BasicBlock *> Pending(reverse(Parts[nullptr]));
  while (!Pending.empty()) {
    Ordered.push_back(Pending.pop_back_val());
    if (LI.isLoopHeader(Ordered.back()))
      append_range(Pending, reverse(Parts[LI.getLoopFor(Ordered.back())]));
  }
  return Ordered;
}

int wordsOf(const Instruction &I, const Profile &Facts, const scratch_target &Target) {
  Type *T = I.getType();
  if (!T->isSized() || T->isScalableTy() || T->isIntOrIntVectorTy(1) || isa<AllocaInst>(I))
    return 0;
  if (Target.scalar_file && !Facts.Uniformity.contains(&I) && !T->isFPOrFPVectorTy())
    return 0;
  // A constant offset folds into the access. Its base's life is extended instead.
  if (auto *Step = dyn_cast<GetElementPtrInst>(&I); Step && Step->hasAllConstantIndices())
    return 0;
  if (Facts.Private.contains(&I))
    return isa<CastInst>(I) ? 0 : 1;
  // Arithmetic on a vector of bytes is done with a register for each.
  if (auto *Vector = dyn_cast<FixedVectorType>(T); Vector && isa<BinaryOperator>(I) && T->isIntOrIntVectorTy(8))
    return std::min(Vector->getNumElements(), 1024U);
  return std::min<uint64_t>(wordsIn(I.getDataLayout().getTypeStoreSize(T)), 1024);
}

/// A load that is widened at once lands in the registers of its wide value.
int wordsLoaded(const LoadInst &Load, const Profile &Facts, const scratch_target &Target) {
  auto IsStoredWide = [](const User *U) {
    return isa<ZExtInst, SExtInst>(U) && any_of(U->users(), IsaPred<StoreInst>);
  };
  auto Wide = find_if(Load.users(), IsStoredWide);
  return wordsOf(Wide == Load.user_end() ? Load : *cast<Instruction>(*Wide), Facts, Target);
}

uint32_t peakOf(ArrayRef<int64_t> Changes) {
  int64_t Live = 0, Most = 0;
  for (int64_t Change : Changes)
    Most = std::max(Most, Live += Change);
  return std::min<int64_t>(Most, 1 << 20);
}

} // namespace

void scratch::estimateLiveWords(BlockOrder Blocks, const Profile &Facts, const LoopInfo &LI,
                                const scratch_target &Target, scratch_workload &Into) {
  std::vector<const Instruction *> Ordered;
  DenseMap<const Instruction *, unsigned> Position;
  DenseMap<const Loop *, unsigned> LoopEnd;
  for (const BasicBlock *Block : keepLoopsTogether(Blocks, LI)) {
    for (const Instruction &I : *Block) {
      Position[&I] = Ordered.size();
      Ordered.push_back(&I);
    }
    for (const Loop *L = LI.getLoopFor(Block); L; L = L->getParentLoop())
      LoopEnd[L] = Ordered.size() - 1;
  }

  std::vector<unsigned> LastUse(Ordered.size());
  std::vector<int64_t> Change(Ordered.size()), OtherChange(Ordered.size());
  for (unsigned At = Ordered.size(); At-- > 0;) {
    const Instruction &I = *Ordered[At];
    unsigned End = At;
    for (const Use &U : I.uses()) {
      auto *User = cast<Instruction>(U.getUser());
      if (auto *Phi = dyn_cast<PHINode>(User))
        User = Phi->getIncomingBlock(U)->getTerminator();
      unsigned Used = Position.lookup(User);
      auto *Step = dyn_cast<GetElementPtrInst>(User);
      End = std::max(End, Step && Step->hasAllConstantIndices() ? LastUse[Used] : Used);
      for (const Loop *L = LI.getLoopFor(User->getParent()); L && !L->contains(&I); L = L->getParentLoop())
        End = std::max(End, LoopEnd.lookup(L));
    }
    LastUse[At] = End;
    int Words = wordsOf(I, Facts, Target);
    Change[At] += Words;
    Change[End] -= Words;
    if (auto *Call = dyn_cast<CallBase>(&I); Call && At > 0)
      for (std::vector<int64_t> *Changes : {&Change, &OtherChange}) {
        unsigned Inside = Facts.CalleeWords.lookup(Call->getCalledFunction());
        (*Changes)[At - 1] += Inside;
        (*Changes)[At] -= Inside;
      }
    if (!Facts.FixedLoads.contains(&I)) {
      OtherChange[At] += Words;
      OtherChange[End] -= Words;
    }
  }
  Into.live_words = peakOf(Change);
  Into.other_live_words = peakOf(OtherChange);

  // A back end with registers to spare starts a block's global loads together, and never loads the same word twice.
  DenseMap<std::pair<const Value *, int64_t>, unsigned> LiveUntil;
  for (auto [At, I] : enumerate(Ordered)) {
    auto *Load = dyn_cast<LoadInst>(I);
    if (!Load || !Load->isSimple() || Facts.Private.contains(Load->getPointerOperand()))
      continue;
    int64_t Offset = 0;
    const Value *Base = GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset, I->getDataLayout());
    auto *Source = dyn_cast<Instruction>(Base);
    bool WaitsForAddress = Source && Source->getParent() == I->getParent();
    unsigned Earliest = Position.lookup(WaitsForAddress ? Source : &I->getParent()->front());
    unsigned &Until = LiveUntil.try_emplace({Base, Offset}, Earliest).first->second;
    if (Until < At) {
      int Words = wordsLoaded(*Load, Facts, Target);
      Change[Until] += Words;
      Change[At] -= Words;
    }
    Until = std::max(Until, LastUse[At]);
  }
  Into.eager_live_words = peakOf(Change);
}
