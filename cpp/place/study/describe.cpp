// Finds a variable's name and place in the source, with as much debug info as there is.

#include "place/study/study.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugProgramInstruction.h>

using namespace llvm;
using namespace scratch;

namespace {

const DbgVariableRecord *findRecord(AllocaInst &Alloca) {
  SmallVector<DbgVariableRecord *> Records;
  findDbgUsers(&Alloca, Records);
  // A plain value record describes a pointer to the variable, not the variable.
  auto Own = find_if(Records, [&](DbgVariableRecord *Record) {
    return Record->isDbgDeclare() || Record->getExpression()->startsWithDeref() ||
           (Record->isDbgAssign() && Record->getAddress() == &Alloca);
  });
  return Own == Records.end() ? nullptr : *Own;
}

/// With line tables alone, the earliest use is the nearest thing to a declaration.
const DILocation *earliestUse(AllocaInst &Alloca) {
  const DILocation *Earliest = nullptr;
  for (User *U : Alloca.users()) {
    const DILocation *At = cast<Instruction>(U)->getDebugLoc();
    if (At && At->getLine() &&
        (!Earliest ||
         std::pair(At->getLine(), At->getColumn()) < std::pair(Earliest->getLine(), Earliest->getColumn())))
      Earliest = At;
  }
  return Earliest;
}

} // namespace

Description scratch::describe(AllocaInst &Alloca) {
  Description Result{Alloca.getName().str()};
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
  }
  return Result;
}
