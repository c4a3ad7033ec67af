// What may not appear twice in a function, beyond the calls that are marked so.

#include "place/candidates/candidates.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace scratch;

namespace {

/// A directive, or a label with a name. Numbered labels may repeat.
bool definesName(StringRef Statement) {
  StringRef Rest = Statement.drop_while([](char C) { return isAlnum(C) || StringRef("_$%.").contains(C); }).ltrim();
  bool IsLabel = Rest.starts_with(":") && !Rest.starts_with("::") && !isDigit(Statement.front());
  return IsLabel || Statement.starts_with(".");
}

/// Whether the assembly defines a name outside braces, which a second copy would define again.
bool definesNames(StringRef Assembly) {
  int Depth = 0;
  while (!Assembly.empty()) {
    size_t End = std::min(Assembly.find_first_of(";\n{}"), Assembly.size() - 1);
    if (Depth <= 0 && definesName(Assembly.take_front(End + 1).ltrim()))
      return true;
    Depth += int(Assembly[End] == '{') - int(Assembly[End] == '}');
    Assembly = Assembly.drop_front(End + 1);
  }
  // A scope that is left open reaches into other statements.
  return Depth != 0;
}

} // namespace

bool scratch::canDuplicate(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return true;
  if (auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
      Assembly && definesNames(Assembly->getAsmString()))
    return false;
  // These two must also stay in the entry block.
  return !Call->cannotDuplicate() &&
         !is_contained({Intrinsic::localescape, Intrinsic::experimental_convergence_entry}, Call->getIntrinsicID());
}
