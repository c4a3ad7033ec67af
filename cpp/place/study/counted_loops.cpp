// An offset becomes constant under unrolling if it is computed from constants, constant tables and the phis of loops
// that run a small known number of times.

#include "place/study/analyses.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace scratch;

namespace {

constexpr unsigned MostTrips = 256;
/// Bounds the search behind one access.
constexpr unsigned MostSteps = 64;

bool readsTable(const LoadInst &Load) {
  auto *Table = dyn_cast<GlobalVariable>(getUnderlyingObject(Load.getPointerOperand()));
  return Load.isSimple() && Table && Table->isConstant() && Table->hasDefinitiveInitializer();
}

} // namespace

unsigned CountedLoops::trips(const Loop &L) const {
  unsigned Most = SE.getSmallConstantMaxTripCount(&L);
  return Most <= MostTrips ? Most : 0;
}

bool CountedLoops::collect(Value *Root, SmallSetVector<Loop *, 8> &Loops) const {
  SmallSetVector<Value *, 16> Slice;
  SmallVector<Loop *, 4> Needed;
  Slice.insert(Root);
  for (size_t Next = 0; Next < Slice.size(); ++Next) {
    if (isa<Constant, AllocaInst>(Slice[Next]))
      continue;
    auto *I = dyn_cast<Instruction>(Slice[Next]);
    if (!I || Slice.size() > MostSteps)
      return false;
    Loop *L = LI.getLoopFor(I->getParent());
    if (auto *Phi = dyn_cast<PHINode>(I); Phi && Phi->getNumIncomingValues() > 1) {
      if (!L || L->getHeader() != I->getParent() || !trips(*L))
        return false;
      Needed.push_back(L);
    } else if (auto *Load = dyn_cast<LoadInst>(I)) {
      if (!readsTable(*Load))
        return false;
    } else if (I->mayReadOrWriteMemory() ||
               (isa<CallBase>(I) && (!isa<IntrinsicInst>(I) || I->getNumOperands() == 1))) {
      return false;
    }
    Slice.insert_range(I->operand_values());
  }
  // After a loop that may end early, its values are not known.
  auto *User = dyn_cast<Instruction>(Root);
  if (Needed.empty() || any_of(Needed, [&](Loop *L) { return !L->contains(User) && !SE.getSmallConstantTripCount(L); }))
    return false;
  Loops.insert_range(Needed);
  return true;
}

scratch_unrolling CountedLoops::inspect(const Object &Obj, SmallSetVector<Loop *, 8> &Loops) {
  bool Some = false, All = true;
  SmallPtrSet<Value *, 16> Seen;
  for (const Access &A : Obj.Accesses)
    if (A.isDynamic() && Seen.insert(A.pointer()).second) {
      bool Resolves = !LI.empty() && A.Bytes != 0 && collect(A.pointer(), Loops);
      Some |= Resolves;
      All &= Resolves;
    }
  return !Some ? SCRATCH_UNROLLING_NONE : All ? SCRATCH_UNROLLING_ALL : SCRATCH_UNROLLING_SOME;
}
