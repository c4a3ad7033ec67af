// Finds the loops whose unrolling would make an object's run-time offsets constant.
//
//   for (i = 0; i < 8; i++) a[perm[i]]    ; eight copies, if perm is a constant table
//   for (i = 0; i < n; i++) a[i & 3]      ; four copies
//
// It slices backwards from each offset. The slice may hold constants, loads from constant tables, pure arithmetic, and
// either the phis of loops with a small known number of trips or the low bits of a counter. This only says where to
// try: the unrolled copy is analysed afresh.

#include "place/analysis/parts.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace scratch;

namespace {

/// Bounds the search behind one access.
constexpr unsigned MostSteps = 64;

bool readsTable(const LoadInst &Load) {
  auto *Table = dyn_cast<GlobalVariable>(getUnderlyingObject(Load.getPointerOperand()));
  return Load.isSimple() && Table && Table->isConstant() && Table->hasDefinitiveInitializer();
}

void require(Unrollings &Into, Loop *L, unsigned Copies) { Into[L] = std::max(Into.lookup(L), Copies); }

/// Follows one access's offset back to what it is computed from.
class Slicer {
public:
  Slicer(const Instruction &Access, const TripCounts &Trips)
      : Access(Access), Trips(Trips), LI(Trips.LI), SE(Trips.SE) {}

  bool resolves(Value *Pointer) {
    SmallSetVector<Value *, 16> Slice;
    Slice.insert(Pointer);
    for (size_t Next = 0; Next < Slice.size(); ++Next) {
      if (isa<Constant, AllocaInst>(Slice[Next]))
        continue;
      auto *I = dyn_cast<Instruction>(Slice[Next]);
      if (I && repeats(*I))
        continue;
      if (!I || Slice.size() > MostSteps || !followsFromOperands(*I))
        return false;
      insertAll(Slice, I->operand_values());
    }
    return !Needed.empty();
  }

  Unrollings Needed;

private:
  /// The most times that the loop's header runs; zero if that is unknown, or is too many.
  unsigned trips(const Loop &L) const {
    // After a loop that may end early, its values are not known.
    unsigned Most = L.contains(&Access) ? Trips.wholeCopies(L) : SE.getSmallConstantTripCount(&L);
    return Most <= Trips.Tuning.most_unrolled_trips ? Most : 0;
  }

  bool followsFromOperands(Instruction &I) {
    if (auto *Phi = dyn_cast<PHINode>(&I); Phi && Phi->getNumIncomingValues() > 1) {
      Loop *L = LI.getLoopFor(I.getParent());
      if (!L || L->getHeader() != I.getParent() || !trips(*L))
        return false;
      require(Needed, L, trips(*L));
      return true;
    }
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return readsTable(*Load);
    auto *Call = dyn_cast<CallBase>(&I);
    return !I.mayReadOrWriteMemory() && (!Call || (isa<IntrinsicInst>(Call) && !Call->arg_empty()));
  }

  /// Whether I masks a sum of counters, and so has the same value in every run of one copy of their loops' bodies.
  bool repeats(Instruction &I) {
    Value *Counter = nullptr;
    const APInt *Mask = nullptr;
    if (!I.getType()->isIntegerTy() || !match(&I, m_And(m_Value(Counter), m_APInt(Mask))))
      return false;
    Unrollings Periods;
    const SCEV *Rest = SE.getSCEV(Counter);
    while (auto *Sequence = dyn_cast<SCEVAddRecExpr>(Rest)) {
      auto *Step = dyn_cast<SCEVConstant>(Sequence->getStepRecurrence(SE));
      auto *L = const_cast<Loop *>(Sequence->getLoop());
      if (!Step || !L->contains(&Access))
        return false;
      unsigned PeriodBits = Mask->getActiveBits() - std::min(Mask->getActiveBits(), Step->getAPInt().countr_zero());
      if (PeriodBits > Log2_32(Trips.Tuning.longest_ring))
        return false;
      if (PeriodBits > 0)
        Periods[L] = trips(*L) ? std::min(trips(*L), 1U << PeriodBits) : 1U << PeriodBits;
      Rest = Sequence->getStart();
    }
    if (!isa<SCEVConstant>(Rest))
      return false;
    for (auto [L, Copies] : Periods)
      require(Needed, L, Copies);
    return true;
  }

  const Instruction &Access;
  const TripCounts &Trips;
  LoopInfo &LI;
  ScalarEvolution &SE;
};

/// Whether all writes at run-time offsets would store constants at constant offsets. Its reads then need no unrolling.
bool becomesTable(const Object &Obj, const TripCounts &Trips, Unrollings &Into) {
  Unrollings Filling;
  for (const Access &A : Obj.Accesses) {
    if (!A.Writes || !A.isDynamic())
      continue;
    auto *Store = dyn_cast<StoreInst>(A.Inst);
    Slicer Write(*A.Inst, Trips);
    // A loop that stores one constant everywhere only clears the object.
    if (!Store || isa<Constant>(Store->getValueOperand()) || !Write.resolves(A.pointer()) ||
        !Write.resolves(Store->getValueOperand()))
      return false;
    for (auto [L, Copies] : Write.Needed)
      require(Filling, L, Copies);
  }
  for (auto [L, Copies] : Filling)
    require(Into, L, Copies);
  return !Filling.empty();
}

} // namespace

scratch_unrolling scratch::findUnrollings(const Object &Obj, const TripCounts &Trips, Unrollings &Into) {
  if (Trips.LI.empty())
    return SCRATCH_UNROLLING_NONE;
  if (becomesTable(Obj, Trips, Into))
    return SCRATCH_UNROLLING_ALL;
  bool Some = false, All = true;
  SmallPtrSet<Value *, 16> Seen;
  for (const Access &A : Obj.Accesses) {
    if (!A.isDynamic() || !Seen.insert(A.pointer()).second)
      continue;
    Slicer Offset(*A.Inst, Trips);
    bool Resolves = A.Bytes != 0 && Offset.resolves(A.pointer());
    if (Resolves)
      for (auto [L, Copies] : Offset.Needed)
        require(Into, L, Copies);
    Some |= Resolves;
    All &= Resolves;
  }
  return !Some ? SCRATCH_UNROLLING_NONE : All ? SCRATCH_UNROLLING_ALL : SCRATCH_UNROLLING_SOME;
}
