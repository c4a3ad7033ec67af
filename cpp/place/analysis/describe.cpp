// Finds a variable's name and place in the source, with as much debug info as there is.

#include "place/analysis/analysis.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugProgramInstruction.h>

using namespace llvm;
using namespace scratch;

namespace {

unsigned inlinedDepth(const DILocation *At) {
  unsigned Depth = 0;
  for (; At->getInlinedAt(); At = At->getInlinedAt())
    ++Depth;
  return Depth;
}

const DbgVariableRecord *findRecord(AllocaInst &Alloca) {
  SmallVector<DbgVariableRecord *> Records;
  findDebugRecords(&Alloca, Records);
  // A plain value record describes a pointer to the variable, not the variable.
  erase_if(Records, [&](DbgVariableRecord *Record) {
    return !Record->isDbgDeclare() && !Record->getExpression()->startsWithDeref() &&
           !(Record->isDbgAssign() && Record->getAddress() == &Alloca);
  });
  // A variable that is moved into an inlined callee is also described as that callee's parameter.
  auto Remoteness = [](const DbgVariableRecord *Record) {
    return std::tuple(Record->getVariable()->isParameter(), inlinedDepth(Record->getDebugLoc()),
                      Record->getVariable()->getLine());
  };
  auto Own = min_element(Records, [&](auto *Left, auto *Right) { return Remoteness(Left) < Remoteness(Right); });
  return Own == Records.end() ? nullptr : *Own;
}

/// With line tables alone, the start of its lifetime is its declaration. Failing that, its earliest use is nearest.
const DILocation *earliestUse(AllocaInst &Alloca) {
  auto Remoteness = [](const Instruction *Use) {
    const DILocation *At = Use->getDebugLoc();
    bool Starts = isa<CallBase>(Use) && markerKind(*cast<CallBase>(Use)) == Marker::LifetimeStart;
    return std::tuple(!Starts, inlinedDepth(At), At->getLine(), At->getColumn());
  };
  const Instruction *Earliest = nullptr;
  for (User *U : Alloca.users())
    if (auto *Use = cast<Instruction>(U); Use->getDebugLoc() && Use->getDebugLoc().getLine())
      if (!Earliest || Remoteness(Use) < Remoteness(Earliest))
        Earliest = Use;
  return Earliest ? Earliest->getDebugLoc().get() : nullptr;
}

/// The first place after its declaration at which an instruction of the same function takes its address.
const DILocation *firstMention(const AllocaInst &Alloca, const DILocation &Declared) {
  auto Position = [](const DILocation *At) { return std::pair(At->getLine(), At->getColumn()); };
  const DILocation *First = nullptr;
  for (SmallVector<const Value *> Pending{&Alloca}; !Pending.empty();)
    for (const User *U : Pending.pop_back_val()->users()) {
      const DILocation *At = cast<Instruction>(U)->getDebugLoc();
      if (isa<AddrSpaceCastInst>(U))
        Pending.push_back(U);
      else if (At && !isa<LifetimeIntrinsic>(U) && At->getInlinedAt() == Declared.getInlinedAt() &&
               Position(At) > Position(&Declared) && (!First || Position(At) < Position(First)))
        First = At;
    }
  return First;
}

/// Without what SROA adds to a piece, the `.i` that each inlining adds, and the number that keeps copies apart.
StringRef sourceName(StringRef Name) {
  Name = Name.split(".sroa.").first;
  for (StringRef Stem = Name; (Stem = Stem.rtrim("0123456789")).consume_back(".i");)
    Name = Stem;
  return Name;
}

} // namespace

Description scratch::describe(AllocaInst &Alloca) {
  Description Result{sourceName(Alloca.getName()).str()};
  if (auto Size = Alloca.getAllocationSize(Alloca.getDataLayout()); Size && Size->isFixed())
    Result.Bytes = Size->getFixedValue();
  const DbgVariableRecord *Record = findRecord(Alloca);
  const DILocalVariable *Source = Record ? Record->getVariable() : nullptr;
  if (Source && !Source->getName().empty())
    Result.Name = Source->getName().str();
  if (Source && Source->getLine()) {
    const DILocation *Declared = Record->getDebugLoc();
    unsigned Column = Declared->getLine() == Source->getLine() ? Declared->getColumn() : 0;
    Result.Location = DILocation::get(Alloca.getContext(), Source->getLine(), Column, Source->getScope());
  } else {
    Result.Location = earliestUse(Alloca);
    if (Result.Location && Result.Name.empty())
      Result.Mention = firstMention(Alloca, *Result.Location);
  }
  return Result;
}
