// Makes the back end's copy of a byval kernel argument explicit, so that it is planned like any other object.
//
//   kernel @k(ptr byval(%T) %a)    =>    %a.copy = alloca %T
//   store i32 1, ptr %a                  memcpy(%a.copy, %a)
//                                        store i32 1, ptr %a.copy
//
// Arguments lie in read-only memory, so the back end copies one that may be written. The callee owns a byval argument,
// so nobody else can tell the copy from it.

#include "place/candidates/candidates.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace scratch;

bool scratch::isOnlyRead(const Argument &Arg) {
  SmallVector<const Value *> Pending{&Arg};
  SmallPtrSet<const Value *, 8> Seen;
  while (!Pending.empty())
    for (const Use &U : Pending.pop_back_val()->uses()) {
      const User *By = U.getUser();
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(By)) {
        if (Seen.insert(By).second)
          Pending.push_back(By);
      } else if (!isa<LoadInst>(By) && !(isa<MemTransferInst>(By) && U.getOperandNo() == 1)) {
        return false;
      }
    }
  return true;
}

bool scratch::isCopiedToScratch(const Argument &Arg) {
  const Function &F = *Arg.getParent();
  if (!isKernel(F) || !Arg.hasByValAttr() || Arg.onlyReadsMemory() ||
      Arg.getType()->getPointerAddressSpace() != F.getDataLayout().getAllocaAddrSpace())
    return false;
  return !F.getAttributes().hasParamAttr(Arg.getArgNo(), "nvvm.grid_constant") && !isOnlyRead(Arg);
}

void scratch::exposeArgumentCopies(Function &F) {
  const DataLayout &DL = F.getDataLayout();
  for (Argument &Arg : F.args()) {
    if (!isCopiedToScratch(Arg))
      continue;
    IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
    Type *Contents = Arg.getParamByValType();
    Align Alignment = Arg.getParamAlign().value_or(DL.getABITypeAlign(Contents));
    AllocaInst *Copy = B.CreateAlloca(Contents, nullptr, Arg.hasName() ? Arg.getName() + ".copy" : "");
    Copy->setAlignment(Alignment);
    Arg.replaceAllUsesWith(Copy);
    B.SetInsertPointPastAllocas(&F);
    B.CreateMemCpy(Copy, Alignment, &Arg, Alignment, DL.getTypeAllocSize(Contents));
  }
}

uint64_t scratch::bytesPassedOn(const CallBase &Call) {
  uint64_t Bytes = 0;
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index)
    if (Call.isByValArgument(Index) && !isa<AllocaInst>(getUnderlyingObject(Call.getArgOperand(Index))))
      Bytes += Call.getDataLayout().getTypeAllocSize(Call.getParamByValType(Index)).getKnownMinValue();
  return Bytes;
}
