// `scratch-fuse-updates`: lets shared memory update an interleaved word by itself, so that the thread does not wait.
//
//   %old = load i32, ptr addrspace(3) %p    =>    atomicrmw add ptr addrspace(3) %p, i32 %v
//   %new = add i32 %old, %v
//   store i32 %new, ptr addrspace(3) %p
//
// Neither value has another use, nothing is written in between, and no other thread has the word.

#include "place/object.h"
#include "unit.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace scratch;

namespace {

std::optional<AtomicRMWInst::BinOp> updateOf(const Instruction &I) {
  if (auto *Choice = dyn_cast<MinMaxIntrinsic>(&I)) {
    bool IsMin = ICmpInst::isLT(Choice->getPredicate());
    if (Choice->isSigned())
      return IsMin ? AtomicRMWInst::Min : AtomicRMWInst::Max;
    return IsMin ? AtomicRMWInst::UMin : AtomicRMWInst::UMax;
  }
  switch (I.getOpcode()) {
  case Instruction::Add:
    return AtomicRMWInst::Add;
  case Instruction::Sub:
    return AtomicRMWInst::Sub;
  case Instruction::And:
    return AtomicRMWInst::And;
  case Instruction::Or:
    return AtomicRMWInst::Or;
  case Instruction::Xor:
    return AtomicRMWInst::Xor;
  default:
    return std::nullopt;
  }
}

/// Whether V is a load, used for nothing else, of what the store then overwrites.
bool isOverwrittenBy(Value *V, StoreInst &Store) {
  constexpr unsigned Farthest = 32;
  auto *Load = dyn_cast<LoadInst>(V);
  if (!Load || !Load->isSimple() || !Load->hasOneUse() || Load->getPointerOperand() != Store.getPointerOperand())
    return false;
  Instruction *Next = Load->getNextNode();
  for (unsigned Steps = 0; Next && Steps < Farthest && !Next->mayWriteToMemory(); ++Steps)
    Next = Next->getNextNode();
  return Next == &Store;
}

void fuse(StoreInst &Store) {
  auto *Sum = dyn_cast<Instruction>(Store.getValueOperand());
  std::optional<AtomicRMWInst::BinOp> Update = Sum && Sum->hasOneUse() ? updateOf(*Sum) : std::nullopt;
  if (!Update)
    return;
  for (unsigned Side : seq(Sum->isCommutative() ? 2 : 1))
    if (isOverwrittenBy(Sum->getOperand(Side), Store)) {
      IRBuilder<>(&Store).CreateAtomicRMW(*Update, Store.getPointerOperand(), Sum->getOperand(1 - Side),
                                          Store.getAlign(), AtomicOrdering::Monotonic, SyncScope::SingleThread);
      for (Instruction *Old : {cast<Instruction>(&Store), Sum, cast<Instruction>(Sum->getOperand(Side))})
        Old->eraseFromParent();
      return;
    }
}

} // namespace

bool scratch_fuse_updates(scratch_unit *Unit) {
  bool Changed = false;
  for (Function &F : Unit->M) {
    MDNode *Mark = F.getMetadata(RowsMark);
    if (!Mark)
      continue;
    auto *Rows = Mark->getNumOperands() == 1 ? mdconst::dyn_extract_or_null<Constant>(Mark->getOperand(0)) : nullptr;
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Store = dyn_cast<StoreInst>(&I);
          Store && Store->isSimple() && Store->getValueOperand()->getType()->isIntegerTy(32) &&
          Store->getAlign() >= WordBytes && getUnderlyingObject(Store->getPointerOperand()) == Rows)
        fuse(*Store);
    F.setMetadata(RowsMark, nullptr);
    Changed = true;
  }
  return Changed;
}
