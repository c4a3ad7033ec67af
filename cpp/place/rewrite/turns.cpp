// Lets a block with more threads than shared memory was laid out for use it in turns.
//
//   body; ret    =>    repeat (thread / 128) times: barrier
//                      body, in the part of thread % 128
//                      barrier; ret
//
// Group N passes N barriers before it starts, and one more when it is done, which starts the next. A barrier does not
// wait for threads that have exited. So only one group is in the body at a time, which is right if no thread waits for
// another.

#include "place/homes/homes.h"
#include "place/rewrite/rewriter.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;
using namespace scratch;

Value *scratch::takeTurns(Instruction &Start, ArrayRef<BasicBlock *> Placed, const scratch_plan &Plan,
                          const scratch_target &Target) {
  Start.getFunction()->removeFnAttr(Attribute::NoSync);
  unsigned Group = Plan.guard_limit;
  // Worked out again at each exit, so that no register holds it in between.
  auto HasTurns = [&](Builder &B) {
    Value *Suits = B.CreateICmpULT(B.CreateSub(threadsInBlock(B, Target), B.getInt32(Group + 1)),
                                   B.getInt32((Plan.turns - 1) * Group));
    if (Plan.turns_grid == 0)
      return Suits;
    return B.CreateAnd(Suits, B.CreateICmpUGE(threadsInGrid(B, Target), B.getInt64(Plan.turns_grid)));
  };
  for (BasicBlock *Block : Placed)
    if (auto *Return = dyn_cast<ReturnInst>(Block->getTerminator())) {
      Builder B(Return);
      B.SetInsertPoint(SplitBlockAndInsertIfThen(HasTurns(B), Return, /*Unreachable=*/false));
      waitForBlock(B, Target);
    }

  Builder B(&Start);
  Value *Turn = B.CreateUDiv(threadInBlock(B, Target), B.getInt32(Group)), *IsFirst = B.CreateIsNull(Turn);
  Value *Shares = HasTurns(B), *HasMemory = B.CreateOr(IsFirst, Shares);
  Instruction *Waiting =
      SplitBlockAndInsertIfThen(B.CreateAnd(B.CreateNot(IsFirst), Shares), &Start, /*Unreachable=*/false);
  if (Plan.turns > 2)
    Waiting = SplitBlockAndInsertSimpleForLoop(Turn, Waiting->getIterator()).first;
  B.SetInsertPoint(Waiting);
  waitForBlock(B, Target);
  return HasMemory;
}
