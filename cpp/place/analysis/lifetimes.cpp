// Gives the objects stack colours, and finds those that are live across a call.
//
//   start %a ... end %a, start %b ... end %b    ; one colour
//
// A walk from each start marker to the end markers covers all instructions at which the object may be live. Its life is
// the interval around them in reverse post-order, so objects with disjoint intervals are never live together. A linear
// scan then colours the intervals. LLVM's StackLifetime would take time and memory for every pair of a variable and a
// marker or block.

#include "place/analysis/parts.h"
#include "place/placer.h"

#include <llvm/IR/IntrinsicInst.h>

#include <map>
#include <queue>

using namespace llvm;
using namespace scratch;

namespace {

bool isCall(const Instruction &I, const scratch_target &Target) {
  auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Call && !Call->isInlineAsm() &&
         (!Callee || !Callee->isIntrinsic() || startsWithAny(Callee->getName(), Target.calling));
}

/// The first and last instruction, in reverse post-order, at which an object may be live.
struct Life {
  unsigned First = UINT_MAX, Last = 0;
  bool CrossesCall = false;
};

class Walker {
public:
  Walker(BlockOrder Blocks, const scratch_target &Target) : Allowance(BlocksEach * Blocks.size()) {
    for (BasicBlock *Block : Blocks) {
      unsigned First = CallsBefore.size() - 1;
      for (Instruction &I : *Block) {
        if (isa<CallBase>(I))
          Position[&I] = CallsBefore.size() - 1;
        CallsBefore.push_back(CallsBefore.back() + isCall(I, Target));
      }
      Extent[Block] = {First, CallsBefore.size() - 2};
    }
  }

  Life lifeOf(const Object &Obj) {
    SmallDenseMap<const Value *, Markers, 2> ByVariable;
    for (CallBase *Call : Obj.Markers) {
      Marker Kind = markerKind(*Call);
      if (Kind == Marker::LifetimeStart)
        ByVariable[markedPointer(*Call)].Starts.push_back(Call);
      else if (Kind == Marker::LifetimeEnd)
        ByVariable[markedPointer(*Call)].Ends.push_back(Position.lookup(Call));
    }
    Life Result;
    for (const Variable &V : Obj.Variables) {
      const Markers &Own = ByVariable[V.Alloca];
      if (Own.Starts.empty() || !walk(Own, Result))
        cover(0, CallsBefore.size() - 2, Result);
    }
    return Result;
  }

private:
  /// Once all walks together have taken this many steps for each block, further variables count as always live.
  static constexpr unsigned BlocksEach = 64;

  struct Markers {
    SmallVector<const CallBase *, 1> Starts;
    /// Their positions, in order.
    SmallVector<unsigned, 1> Ends;
  };

  void cover(unsigned First, unsigned Last, Life &Into) const {
    Into = {std::min(Into.First, First), std::max(Into.Last, Last),
            Into.CrossesCall || CallsBefore[Last + 1] > CallsBefore[First]};
  }

  bool walk(const Markers &Own, Life &Into) {
    SmallVector<std::pair<const BasicBlock *, unsigned>> Pending;
    for (const CallBase *Start : Own.Starts)
      Pending.emplace_back(Start->getParent(), Position.lookup(Start));
    SmallPtrSet<const BasicBlock *, 16> Entered;
    while (!Pending.empty()) {
      auto [Block, From] = Pending.pop_back_val();
      unsigned BlockEnd = Extent.lookup(Block).second;
      const unsigned *End = lower_bound(Own.Ends, From);
      bool EndsHere = End != Own.Ends.end() && *End <= BlockEnd;
      cover(From, EndsHere ? *End : BlockEnd, Into);
      if (EndsHere)
        continue;
      for (const BasicBlock *Next : successors(Block)) {
        if (Allowance == 0)
          return false;
        --Allowance;
        if (Entered.insert(Next).second)
          Pending.emplace_back(Next, Extent.lookup(Next).first);
      }
    }
    return true;
  }

  uint64_t Allowance;
  /// Of calls only, which markers are.
  DenseMap<const Instruction *, unsigned> Position;
  DenseMap<const BasicBlock *, std::pair<unsigned, unsigned>> Extent;
  std::vector<unsigned> CallsBefore{0};
};

} // namespace

void scratch::findLifetimes(BlockOrder Blocks, MutableArrayRef<Object> Objects, const scratch_target &Target) {
  Walker Lives(Blocks, Target);
  std::vector<std::pair<Life, Object *>> ByStart;
  for (Object &Obj : Objects)
    ByStart.emplace_back(Lives.lifeOf(Obj), &Obj);
  sort(ByStart, [](auto &Left, auto &Right) {
    return std::pair(Left.first.First, Left.second) < std::pair(Right.first.First, Right.second);
  });

  // Each object follows the one that has ended and is nearest to it in size.
  using Ending = std::tuple<unsigned, uint64_t, unsigned>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> Occupied;
  std::multimap<uint64_t, unsigned> Vacant;
  unsigned Colours = 0;
  for (auto [Span, Obj] : ByStart) {
    for (; !Occupied.empty() && std::get<0>(Occupied.top()) < Span.First; Occupied.pop())
      Vacant.emplace(std::get<1>(Occupied.top()), std::get<2>(Occupied.top()));
    uint64_t Room = Obj->Bytes;
    if (Vacant.empty()) {
      Obj->StackColour = Colours++;
    } else {
      auto Nearest = Vacant.lower_bound(std::min(Room, Vacant.rbegin()->first));
      Room = std::max(Room, Nearest->first);
      Obj->StackColour = Nearest->second;
      Vacant.erase(Nearest);
    }
    Obj->LiveAcrossCall = Span.CrossesCall;
    Occupied.emplace(Span.Last, Room, Obj->StackColour);
  }
}
