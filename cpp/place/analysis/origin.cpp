// Finds out whether an object is mostly a copy of a constant table or of a kernel argument.
//
//   call void @llvm.memcpy(ptr %a, ptr @primes, i64 64, i1 false)    ; %a is @primes,
//   store i32 %x, ptr %a                                             ; but for word 0
//
// Each write at a constant offset is matched against the origin, and any word that some write may give another value
// counts as written. All other words only ever receive the origin's value. The order of reads and writes does not
// matter: a read before the write is of uninitialised memory, for which that value will do.

#include "place/analysis/parts.h"
#include "place/candidates/candidates.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace scratch;

namespace {

struct Position {
  Value *Base = nullptr;
  int64_t Offset = 0;
};

Position positionOf(Value *Pointer, const DataLayout &DL) {
  APInt Offset(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
  Value *Base = Pointer->stripAndAccumulateConstantOffsets(DL, Offset, /*AllowNonInbounds=*/true);
  return Offset.getSignificantBits() <= 32 ? Position{Base, Offset.getSExtValue()} : Position{};
}

/// Where in memory, or in an aggregate value, a write's data comes from.
Position sourceOf(const Access &Write, const DataLayout &DL) {
  if (auto *Copy = dyn_cast<MemTransferInst>(Write.Inst))
    return positionOf(Copy->getRawSource(), DL);
  auto *Store = dyn_cast<StoreInst>(Write.Inst);
  if (!Store)
    return {};
  Value *Data = Store->getValueOperand();
  int64_t Offset = 0;
  while (auto *Part = dyn_cast<ExtractValueInst>(Data)) {
    Data = Part->getAggregateOperand();
    Type *Index = Type::getInt32Ty(Data->getContext());
    SmallVector<Value *> Path{ConstantInt::get(Index, 0)};
    for (unsigned Step : Part->indices())
      Path.push_back(ConstantInt::get(Index, Step));
    Offset += DL.getIndexedOffsetInType(Data->getType(), Path);
  }
  if (auto *Load = dyn_cast<LoadInst>(Data); Load && Load->isSimple()) {
    Position From = positionOf(Load->getPointerOperand(), DL);
    return {From.Base, From.Offset + Offset};
  }
  return Data->getType()->isAggregateType() && isa<Argument>(Data) ? Position{Data, Offset} : Position{};
}

/// The size of a kernel argument that can be read in place, or zero.
uint64_t inPlaceBytes(Argument &Arg, const scratch_target &Target) {
  Function &F = *Arg.getParent();
  if (!isKernel(F) || Target.argument_space == SCRATCH_NO_SPACE)
    return 0;
  if (Arg.getType()->isAggregateType())
    return F.getDataLayout().getTypeAllocSize(Arg.getType());
  bool IsReadOnly = Arg.hasByValAttr()
                        ? isOnlyRead(Arg)
                        : Arg.hasByRefAttr() && Arg.getType()->getPointerAddressSpace() == Target.argument_space;
  return IsReadOnly ? F.getDataLayout().getTypeAllocSize(Arg.getPointeeInMemoryValueType()) : 0;
}

bool isPlainWrite(const Access &A) { return !A.isDynamic() && !A.Reads; }

void markWritten(Origin &Source, const Access &Write) {
  Source.Written.set(Write.Offsets.First / WordBytes, wordsIn(Write.end()));
}

Origin argumentOrigin(const Object &Obj, ArrayRef<const Access *> Writes, const scratch_target &Target) {
  const DataLayout &DL = Obj.Variables.front().Alloca->getDataLayout();
  Origin Result;
  Result.Written.resize(wordsIn(Obj.Bytes));
  SmallPtrSet<Argument *, 2> Refused;
  for (const Access *Write : Writes) {
    Position From = isPlainWrite(*Write) ? sourceOf(*Write, DL) : Position{};
    auto *Arg = dyn_cast_or_null<Argument>(From.Base);
    int64_t Start = From.Offset - Write->Offsets.First;
    if (Arg && !Result.Argument && Start >= 0 && Refused.insert(Arg).second &&
        Start + Obj.Bytes <= inPlaceBytes(*Arg, Target)) {
      Result.Kind = SCRATCH_ORIGIN_ARGUMENT;
      Result.Argument = Arg;
      Result.Offset = Start;
    }
    if (!Arg || Arg != Result.Argument || Start != Result.Offset)
      markWritten(Result, *Write);
  }
  return Result;
}

/// One byte of what a write stores: a ConstantInt, undefined, or null if it is not a known number.
Constant *byteOf(const Access &Write, Position From, int64_t Index, const DataLayout &DL) {
  if (auto *Fill = dyn_cast<MemSetInst>(Write.Inst))
    return dyn_cast<ConstantInt>(Fill->getValue());
  Constant *Data = nullptr;
  if (auto *Global = dyn_cast_or_null<GlobalVariable>(From.Base))
    Data = Global->isConstant() && Global->hasDefinitiveInitializer() ? Global->getInitializer() : nullptr;
  else if (auto *Store = dyn_cast<StoreInst>(Write.Inst))
    Data = dyn_cast<Constant>(Store->getValueOperand());
  if (!Data || From.Offset < 0)
    return nullptr;
  Constant *Byte =
      ConstantFoldLoadFromConst(Data, Type::getInt8Ty(Data->getContext()), APInt(64, From.Offset + Index), DL);
  return isa_and_nonnull<ConstantInt, UndefValue>(Byte) ? Byte : nullptr;
}

Origin constantOrigin(const Object &Obj, ArrayRef<const Access *> Writes) {
  const DataLayout &DL = Obj.Variables.front().Alloca->getDataLayout();
  Origin Result;
  Result.Written.resize(wordsIn(Obj.Bytes));
  Result.Table.resize(wordsIn(Obj.Bytes) * WordBytes);
  BitVector Set(Obj.Bytes);
  for (const Access *Write : Writes) {
    Position From = isPlainWrite(*Write) ? sourceOf(*Write, DL) : Position{};
    if (!isPlainWrite(*Write) || !byteOf(*Write, From, 0, DL)) {
      markWritten(Result, *Write);
      continue;
    }
    Result.Kind = SCRATCH_ORIGIN_CONSTANT;
    for (int64_t At = Write->Offsets.First; At < Write->end(); ++At) {
      Constant *Byte = byteOf(*Write, From, At - Write->Offsets.First, DL);
      auto *Number = dyn_cast_or_null<ConstantInt>(Byte);
      if (!Byte || (Number && Set[At] && Result.Table[At] != Number->getZExtValue())) {
        Result.Written.set(At / WordBytes);
      } else if (Number) {
        Set.set(At);
        Result.Table[At] = Number->getZExtValue();
      }
    }
  }
  return Result;
}

} // namespace

void scratch::findOrigin(Object &Obj, const scratch_target &Target) {
  SmallVector<const Access *> Writes;
  for (const Access &A : Obj.Accesses)
    if (A.Writes && !A.OutOfBounds)
      Writes.push_back(&A);
  Origin Found = argumentOrigin(Obj, Writes, Target);
  if (Found.Kind == SCRATCH_ORIGIN_NONE && Target.constant_space != SCRATCH_NO_SPACE)
    Found = constantOrigin(Obj, Writes);
  // Reads at constant offsets are best served by the values themselves.
  bool Helps = any_of(Obj.Accesses, [&](const Access &A) {
    return A.Reads && A.isDynamic() &&
           Found.Written.find_first_unset_in(A.Offsets.First / WordBytes, wordsIn(A.end())) >= 0;
  });
  if (Found.Kind != SCRATCH_ORIGIN_NONE && Helps)
    Obj.Source = std::move(Found);
}
