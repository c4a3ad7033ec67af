// A thread's place in its block, and the block's barrier, from the intrinsics that the descriptor names.

#include "place/homes/homes.h"

using namespace llvm;
using namespace scratch;

namespace {

/// Null unless Name is an intrinsic with only one.
FunctionType *signatureOf(scratch_text Name, LLVMContext &Context) {
  Intrinsic::ID ID = intrinsicNamed(toRef(Name));
  return ID == Intrinsic::not_intrinsic || Intrinsic::isOverloaded(ID) ? nullptr : Intrinsic::getType(Context, ID);
}

/// Name's signature has been checked.
Value *call(Builder &B, scratch_text Name, ArrayRef<Value *> Operands = {}) {
  return B.CreateIntrinsic(intrinsicNamed(toRef(Name)), {}, Operands);
}

Value *blockSize(Builder &B, const scratch_target &Target, unsigned Axis) {
  if (Target.block_size.size == 3)
    return call(B, Target.block_size.data[Axis]);
  Value *Packet = call(B, Target.block_size.data[0]);
  Value *Field = B.CreateInBoundsPtrAdd(Packet, B.getInt32(Target.packet_offsets[Axis]));
  LoadInst *Size =
      B.CreateAlignedLoad(B.getInt16Ty(), Field, commonAlignment(Align(WordBytes), Target.packet_offsets[Axis]));
  Size->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(B.getContext(), {}));
  return B.CreateZExt(Size, B.getInt32Ty());
}

} // namespace

Value *scratch::threadInBlock(Builder &B, const scratch_target &Target) {
  Value *Thread = call(B, Target.thread_index.data[2]);
  for (unsigned Axis : {1, 0}) {
    Thread = B.CreateNUWMul(Thread, blockSize(B, Target, Axis));
    Thread = B.CreateNUWAdd(Thread, call(B, Target.thread_index.data[Axis]));
  }
  return Thread;
}

Value *scratch::threadsInBlock(Builder &B, const scratch_target &Target) {
  Value *Threads = blockSize(B, Target, 0);
  for (unsigned Axis : {1, 2})
    Threads = B.CreateNUWMul(Threads, blockSize(B, Target, Axis));
  return Threads;
}

Value *scratch::threadsInGrid(Builder &B, const scratch_target &Target) {
  Value *Threads = B.CreateZExt(threadsInBlock(B, Target), B.getInt64Ty());
  for (unsigned Axis : {0, 1, 2})
    Threads = B.CreateMul(Threads, B.CreateZExt(call(B, Target.grid_size.data[Axis]), B.getInt64Ty()));
  return Threads;
}

void scratch::waitForBlock(Builder &B, const scratch_target &Target) { call(B, Target.barrier, B.getInt32(0)); }

bool scratch_is_barrier(LLVMModuleRef M, scratch_text Name) {
  LLVMContext &Context = unwrap(M)->getContext();
  return signatureOf(Name, Context) == FunctionType::get(Type::getVoidTy(Context), Type::getInt32Ty(Context), false);
}

bool scratch_is_thread_query(LLVMModuleRef M, scratch_text Name, bool GivesPointer) {
  FunctionType *Signature = signatureOf(Name, unwrap(M)->getContext());
  if (!Signature)
    return false;
  Type *Result = Signature->getReturnType();
  return Signature->getNumParams() == 0 && (GivesPointer ? Result->isPointerTy() : Result->isIntegerTy(32));
}
