// What the back end for the VGPR address space takes.

#include "place/analysis/parts.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace scratch;

namespace {

/// Naturally aligned 8 and 16 bits, whole aligned words, and a memset of a whole variable.
bool isSimple(const Access &A, const Object &Obj) {
  if (A.OutOfBounds)
    return false;
  if (auto *Fill = dyn_cast<MemSetInst>(A.Inst))
    return isa<AllocaInst>(Fill->getRawDest()) && A.Bytes == Obj.variableOf(Fill->getRawDest()).Bytes;
  if (!isa<LoadInst, StoreInst>(A.Inst) || A.Inst->isAtomic())
    return false;
  Type *T = getLoadStoreType(A.Inst);
  if (T->isAggregateType() || !A.Inst->getDataLayout().typeSizeEqualsStoreSize(T))
    return false;
  return A.Bytes <= 2 ? A.Alignment.value() >= A.Bytes : A.Bytes % WordBytes == 0 && A.Alignment.value() >= WordBytes;
}

} // namespace

bool scratch::fitsVgprSpace(const Object &Obj) {
  // That back end cannot spill the registers, so nothing in them survives a call.
  return Obj.isRewritable() && !Obj.LiveAcrossCall && !Obj.LeavesSpace && none_of(Obj.Observers, IsaPred<CastInst>) &&
         all_of(Obj.Accesses, [&](const Access &A) { return isSimple(A, Obj); });
}
