// Marks what belongs to a vendor's device library, before inlining mixes it with the user's code.

#include "place/object.h"
#include "place/placer.h"

#include <llvm/IR/InstIterator.h>

using namespace llvm;
using namespace scratch;

bool scratch_note_library(scratch_unit *Unit, scratch_texts Prefixes) {
  SmallSetVector<Function *, 16> Library;
  for (Function &F : Unit->M)
    if (startsWithAny(F.getName(), Prefixes))
      Library.insert(&F);
  bool Changed = false;
  for (size_t Next = 0; Next < Library.size(); ++Next) {
    Function &F = *Library[Next];
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction()) {
        Library.insert(Call->getCalledFunction());
      } else if (isa<AllocaInst>(I) && !I.hasMetadata(LibraryMark)) {
        I.setMetadata(LibraryMark, MDNode::get(F.getContext(), {}));
        Changed = true;
      }
    if (!F.isDeclaration() && F.hasFnAttribute(Attribute::NoInline) && !F.hasMetadata(LibraryMark)) {
      F.setMetadata(LibraryMark, MDNode::get(F.getContext(), {}));
      Changed = true;
    }
  }
  return Changed;
}
