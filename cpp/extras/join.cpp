// Joins narrow stores to neighbouring bytes of an object, so that the planner can choose a wide granule.
//
//   store i8 %x, ptr %p          =>    store <2 x i8> <%x, %y>, ptr %p
//   store i8 %y, ptr (%p + 1)
//
// The stores follow each other among the object's accesses in one block, so nothing sees the object between them.
// LLVM's own vectoriser would also change accesses outside the objects, and make masked ones that no home takes.

#include "extras/extras.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IRBuilder.h>

using namespace llvm;
using namespace scratch;

namespace {

bool isNarrowStore(const Access &A) {
  auto *Store = dyn_cast<StoreInst>(A.Inst);
  return Store && Store->isSimple() && A.isDynamic() && A.Bytes < WordBytes &&
         Store->getValueOperand()->getType()->isIntegerTy(8 * A.Bytes) && isPowerOf2_64(A.Bytes);
}

/// How many of the accesses make one aligned piece with the first. Nothing else sees the object between them.
size_t countJoinable(ArrayRef<Access> Accesses, ScalarEvolution &SE) {
  const Access &First = Accesses.front();
  auto Follows = [&](size_t Place) {
    const Access &Next = Accesses[Place];
    if (!isNarrowStore(Next) || Next.Bytes != First.Bytes || Next.Inst->getParent() != First.Inst->getParent())
      return false;
    auto Distance = SE.computeConstantDifference(SE.getSCEV(Next.pointer()), SE.getSCEV(First.pointer()));
    return Distance && *Distance == Place * First.Bytes;
  };
  size_t Count = 1;
  while (isNarrowStore(First) && Count < std::min<size_t>(Accesses.size(), First.Offsets.alignment() / First.Bytes) &&
         Follows(Count))
    ++Count;
  return bit_floor(Count);
}

void join(ArrayRef<Access> Stores, Align Alignment) {
  IRBuilder<> B(Stores.back().Inst);
  Value *Joined = PoisonValue::get(FixedVectorType::get(B.getIntNTy(8 * Stores.front().Bytes), Stores.size()));
  for (auto [Lane, A] : enumerate(Stores))
    Joined = B.CreateInsertElement(Joined, A.Inst->getOperand(0), B.getInt32(Lane));
  B.CreateAlignedStore(Joined, Stores.front().pointer(), Alignment);
  for (const Access &A : Stores)
    A.Inst->eraseFromParent();
}

} // namespace

void scratch::joinStores(Function &F, scratch_placer &Placer) {
  for (Object &Obj : prepareLoops(F, Placer)) {
    if (!Obj.isRewritable() || Obj.Variables.size() > 1)
      continue;
    AllocaInst &Alloca = *Obj.Variables.front().Alloca;
    for (ArrayRef<Access> Rest = Obj.Accesses; !Rest.empty();) {
      size_t Count = countJoinable(Rest, Placer.FAM.getResult<ScalarEvolutionAnalysis>(F));
      if (Count > 1) {
        // No further than a word, or the frame would grow by its padding.
        Align Piece(Count * Rest.front().Bytes);
        Alloca.setAlignment(std::max(Alloca.getAlign(), std::min(Piece, Align(WordBytes))));
        join(Rest.take_front(Count), std::min(Piece, Alloca.getAlign()));
      }
      Rest = Rest.drop_front(Count);
    }
  }
}
