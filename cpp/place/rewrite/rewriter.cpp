// Turns every access to an object into reads and writes of bytes at an offset, which its home then carries out.
//
//   %old = atomicrmw add ptr %p, i32 1    =>    %old = Home.load(%p.offset)
//                                               Home.store(%p.offset, %old + 1)
//
// No other thread can see the object, so atomic accesses are plain ones. Where values share a word they are frozen,
// since poison would spread to their neighbours. Old instructions are replaced only when all new ones exist, because an
// offset may be loaded from an object that is being rewritten.

#include "place/rewrite/rewriter.h"

#include "place/invariants.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugProgramInstruction.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;
using namespace scratch;

namespace {

Value *frozen(Builder &B, Value *V) { return isa<ConstantInt, ConstantFP, FreezeInst>(V) ? V : B.CreateFreeze(V); }

/// How many of the bytes lie within the variable. Front ends do read a vector of three as one of four.
uint64_t bytesWithin(const Site &Where, int64_t Distance, uint64_t Bytes) {
  return Where.Home ? std::clamp<int64_t>(Where.Limit - Where.At.Offsets.Last - Distance, 0, Bytes) : 0;
}

/// Calls Visit with the index and offset of each member of an aggregate.
void forEachMember(Builder &B, Type *T, function_ref<void(unsigned, Type *, int64_t)> Visit) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  if (auto *Struct = dyn_cast<StructType>(T)) {
    for (auto [Index, Member] : enumerate(Struct->elements()))
      Visit(Index, Member, DL.getStructLayout(Struct)->getElementOffset(Index));
  } else if (uint64_t Stride = DL.getTypeAllocSize(T->getArrayElementType())) {
    for (uint64_t Index = 0; Index < T->getArrayNumElements(); ++Index)
      Visit(Index, T->getArrayElementType(), Index * Stride);
  }
}

Value *load(Builder &B, const Site &Where, int64_t Distance, Type *T) {
  if (T->isAggregateType()) {
    Value *Result = UndefValue::get(T);
    forEachMember(B, T, [&](unsigned Index, Type *Member, int64_t Offset) {
      Result = B.CreateInsertValue(Result, load(B, Where, Distance + Offset, Member), Index);
    });
    return Result;
  }
  uint64_t Bytes = bytesOf(B, T);
  if (bytesWithin(Where, Distance, Bytes) == Bytes)
    return Where.Home->load(B, Where.At + Distance, T);
  return Where.read(B, Distance, Bytes).as(B, T);
}

void store(Builder &B, const Site &Where, int64_t Distance, Value *V) {
  if (V->getType()->isAggregateType())
    return forEachMember(B, V->getType(), [&](unsigned Index, Type * /*Member*/, int64_t Offset) {
      store(B, Where, Distance + Offset, B.CreateExtractValue(V, Index));
    });
  uint64_t Bytes = bytesOf(B, V->getType());
  if (Where.Freezes)
    V = frozen(B, V);
  if (bytesWithin(Where, Distance, Bytes) == Bytes)
    Where.Home->store(B, Where.At + Distance, V);
  else
    Where.write(B, Distance, Bits::of(B, V));
}

} // namespace

Bits Site::read(Builder &B, int64_t Distance, uint64_t Bytes) const {
  uint64_t Within = bytesWithin(*this, Distance, Bytes);
  Bits Result = Within ? Home->read(B, At + Distance, Within) : Bits();
  Result.append(B, Bits::repeat(B, B.getInt8(0), Bytes - Within));
  return Result;
}

void Site::write(Builder &B, int64_t Distance, Bits Data) const {
  if (Freezes)
    for (Value *&Word : Data.Words)
      Word = frozen(B, Word);
  if (uint64_t Within = bytesWithin(*this, Distance, Data.Size))
    Home->write(B, At + Distance, Data.slice(B, 0, Within));
}

void Rewriter::add(const Object &Obj, std::unique_ptr<Storage> Home, bool KeepsAlloca) {
  Entries.push_back({&Obj, std::move(Home), KeepsAlloca});
}

void Rewriter::run() {
  for (const Entry &E : Entries)
    rewriteAccesses(E);
  rewriteTransfers();
  eraseOld();
}

void Rewriter::rewriteAccesses(const Entry &E) {
  const Object &Obj = *E.Obj;
  PointerOffsets Offsets(Obj);
  for (const Access &A : Obj.Accesses) {
    Builder B(A.Inst);
    Site Where;
    if (!A.OutOfBounds)
      Where = {E.Home.get(), Offsets.placeOf(B, A), A.Limit, Obj.SharesWords, &Obj};
    if (auto *Transfer = dyn_cast<MemIntrinsic>(A.Inst))
      Transfers[Transfer][A.Operand] = Where;
    else
      rewriteTyped(*A.Inst, Where);
    Dead.insert(A.Inst);
  }
  for (Instruction *Observer : Obj.Observers) {
    Replacements.emplace_back(Observer, Offsets.observe(*Observer));
    Dead.insert(Observer);
  }
  for (CallBase *Lifetime : Obj.Markers) {
    Builder B(Lifetime);
    if (markerKind(*Lifetime) == Marker::LifetimeStart)
      E.Home->discard(B, Obj.variableOf(markedPointer(*Lifetime)));
    if (!E.KeepsAlloca)
      Dead.insert(Lifetime);
  }
  for (Instruction *Pointer : Obj.Pointers)
    if (!E.KeepsAlloca || !isa<AllocaInst>(Pointer))
      Dead.insert(Pointer);
}

void Rewriter::rewriteTyped(Instruction &I, const Site &Where) {
  Builder B(&I);
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return store(B, Where, 0, Store->getValueOperand());
  // No other thread can see the object, so an atomic operation is a plain one.
  auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I);
  Value *Old = load(B, Where, 0, Exchange ? Exchange->getNewValOperand()->getType() : I.getType());
  Value *Result = Old;
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    store(B, Where, 0, buildAtomicRMWValue(Update->getOperation(), B, Old, Update->getValOperand()));
  } else if (Exchange) {
    Value *Matches = B.CreateICmpEQ(Old, Exchange->getCompareOperand());
    store(B, Where, 0, B.CreateSelect(Matches, Exchange->getNewValOperand(), Old));
    Result = B.CreateInsertValue(B.CreateInsertValue(PoisonValue::get(I.getType()), Old, 0), Matches, 1);
  }
  Replacements.emplace_back(&I, Result);
}

void Rewriter::rewriteTransfers() {
  if (Transfers.empty())
    return;
  // From the last one up, since a loop moves all that follows it to a new block.
  SmallVector<MemIntrinsic *> Ordered;
  for (Instruction &I : instructions(Transfers.begin()->first->getFunction()))
    if (auto *Transfer = dyn_cast<MemIntrinsic>(&I); Transfer && Transfers.contains(Transfer))
      Ordered.push_back(Transfer);
  for (MemIntrinsic *Transfer : reverse(Ordered)) {
    auto &Sides = Transfers[Transfer];
    std::unique_ptr<Storage> Elsewhere;
    for (unsigned Side = 0; Side < (isa<MemSetInst>(Transfer) ? 1U : 2U); ++Side)
      if (!Sides[Side]) {
        Elsewhere = makeContiguous(Transfer->getArgOperand(Side), Transfer->getParamAlign(Side).valueOrOne());
        Sides[Side] = {Elsewhere.get(), Place::at(0), ImaginedAddress};
      }
    expandTransfer(*Transfer, *Sides[0], Sides[1].value_or(Site()));
  }
}

void Rewriter::eraseOld() {
  for (auto &[Old, New] : Replacements)
    Old->replaceAllUsesWith(New);
  for (Instruction *Old : Dead)
    Old->dropAllReferences();
  for (Instruction *Old : Dead) {
    if (!invariant(Old->use_empty(), *Old->getFunction(), "every use of a moved object was rewritten"))
      Old->replaceAllUsesWith(PoisonValue::get(Old->getType()));
    Old->eraseFromParent();
  }
}

void scratch::dropDebugInfo(const Object &Obj) {
  if (!Obj.Variables.front().Alloca->getFunction()->getSubprogram())
    return;
  // Tracked assignments give a variable's value between stores, and say nothing of those at run-time offsets.
  SmallSetVector<DbgVariableRecord *, 8> Records;
  for (Instruction *Pointer : Obj.Pointers) {
    SmallVector<DbgVariableRecord *> Users;
    findDebugRecords(Pointer, Users);
    insertAll(Records, Users);
    insertAll(Records, at::getDVRAssignmentMarkers(Pointer));
  }
  for (const Access &A : Obj.Accesses)
    if (A.Writes)
      insertAll(Records, at::getDVRAssignmentMarkers(A.Inst));
  for (DbgVariableRecord *Record : Records) {
    Record->setKillLocation();
    if (Record->isDbgAssign())
      Record->setKillAddress();
  }
}
