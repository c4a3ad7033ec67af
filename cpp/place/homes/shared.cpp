// Objects in shared memory, interleaved among the threads.
//
//   store i32 %v, ptr (%a + %i)    =>    store i32 %v, ptr addrspace(3) (@rows + 4 * %thread + %i * threads)
//
// An object is cut into granules, and row N holds granule N of every thread, so no two threads share a byte. A row is a
// whole number of passes over the banks, so a thread stays in its own bank whatever its offset. A split object chooses
// at each access between its rows and its alloca.

#include "place/homes/homes.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace scratch;

namespace {

class Interleaved : public AddressedStorage {
public:
  /// The thread's first granule is Start bytes after Column. Rest holds the bytes from the split on, at their offsets.
  Interleaved(Value *Column, int64_t Start, const scratch_placement &Layout, Value *Rest, unsigned GenericSpace)
      : AddressedStorage(Layout.unit), Column(Column), Start(Start), Layout(Layout), Rest(Rest),
        GenericSpace(GenericSpace) {}

private:
  Value *address(Builder &B, Place At) override {
    if (At.Offsets.Last < Layout.split)
      return inShared(B, At + -int64_t(Layout.begin));
    Value *Offset = At.sum(B), *Beyond = B.CreatePtrAdd(Rest, Offset);
    if (At.Offsets.First >= Layout.split)
      return Beyond;
    Type *Generic = B.getPtrTy(GenericSpace);
    Value *Within = B.CreateAddrSpaceCast(inShared(B, At + -int64_t(Layout.begin)), Generic);
    Beyond = B.CreateAddrSpaceCast(Beyond, Generic);
    return B.CreateSelect(B.CreateICmpULT(Offset, B.getInt32(Layout.split)), Within, Beyond);
  }

  Value *inShared(Builder &B, Place At) const {
    int64_t Granule = Layout.unit, Threads = Layout.threads;
    if (!At.Offsets.agreesModulo(Granule)) {
      Value *Offset = At.sum(B), *Within = B.CreateAnd(Offset, Granule - 1);
      Value *Row = B.CreateMul(B.CreateAnd(Offset, wrapped32(B, -Granule)), B.getInt32(Threads));
      return B.CreatePtrAdd(B.CreatePtrAdd(Column, B.CreateAdd(Row, Within)), wrapped32(B, Start));
    }
    // Rows are Granule * Threads long, so the offset of a granule's start only needs scaling by Threads.
    int64_t Within = At.Offsets.First % Granule;
    Value *Address = At.Variable ? B.CreatePtrAdd(Column, scaled(B, At.Variable, Threads)) : Column;
    return B.CreatePtrAdd(Address, wrapped32(B, Start + (At.Constant - Within) * Threads + Within));
  }

  /// Widens the index before scaling it. The other way round, a loop cannot step the whole address.
  Value *scaled(Builder &B, Value *Offset, int64_t Factor) const {
    Value *Index = nullptr;
    const APInt *Scale = nullptr;
    if (match(Offset, m_NSWMul(m_Value(Index), m_APInt(Scale))) && Scale->abs().ule(SCRATCH_LARGEST_OBJECT)) {
      Offset = Index;
      Factor *= Scale->getSExtValue();
    }
    if (match(Offset, m_NSWTrunc(m_Value(Index))))
      Offset = Index;
    Type *Width = B.GetInsertBlock()->getDataLayout().getIndexType(Column->getType());
    return B.CreateNSWMul(B.CreateSExtOrTrunc(Offset, Width), ConstantInt::getSigned(Width, Factor));
  }

  Value *Column;
  int64_t Start;
  scratch_placement Layout;
  Value *Rest;
  unsigned GenericSpace;
};

/// The part that run-time offsets can reach is in one storage. The words around it are in registers.
class Windowed : public Storage {
public:
  Windowed(std::unique_ptr<Storage> Inside, std::unique_ptr<Storage> Outside, int64_t Begin, int64_t End)
      : Inside(std::move(Inside)), Outside(std::move(Outside)), Begin(Begin), End(End) {}

  Bits read(Builder &B, Place At, uint64_t Bytes) override {
    Bits Result;
    while (Result.Size < Bytes) {
      Place Next = At + Result.Size;
      Result.append(B, holder(Next).read(B, Next, stretch(Next, Bytes - Result.Size)));
    }
    return Result;
  }

  void write(Builder &B, Place At, const Bits &Data) override {
    for (uint64_t Done = 0; Done < Data.Size;) {
      uint64_t Bytes = stretch(At + Done, Data.Size - Done);
      holder(At + Done).write(B, At + Done, Data.slice(B, Done, Bytes));
      Done += Bytes;
    }
  }

  Value *load(Builder &B, Place At, Type *T) override {
    return isUndivided(B, At, T) ? holder(At).load(B, At, T) : Storage::load(B, At, T);
  }

  void store(Builder &B, Place At, Value *V) override {
    isUndivided(B, At, V->getType()) ? holder(At).store(B, At, V) : Storage::store(B, At, V);
  }

  void discard(Builder &B, const Variable &V) override { Outside->discard(B, V); }

private:
  Storage &holder(Place At) const { return At.Offsets.First >= Begin && At.Offsets.First < End ? *Inside : *Outside; }

  /// How many of the bytes from At on have the same holder.
  uint64_t stretch(Place At, uint64_t Bytes) const {
    int64_t Start = At.Offsets.First;
    return Start >= End ? Bytes : std::min<uint64_t>(Bytes, (Start < Begin ? Begin : End) - Start);
  }

  bool isUndivided(Builder &B, Place At, Type *T) const {
    uint64_t Bytes = bytesOf(B, T);
    return stretch(At, Bytes) == Bytes;
  }

  std::unique_ptr<Storage> Inside, Outside;
  int64_t Begin, End;
};

} // namespace

SharedMemory::SharedMemory(Instruction &Start, const scratch_target &Target, ArrayRef<scratch_placement> Placements,
                           unsigned Turn)
    : B(&Start), Target(Target), Turn(Turn) {
  B.SetCurrentDebugLocation({});
  MapVector<unsigned, uint64_t> SlotBytes;
  for (const scratch_placement &P : Placements)
    if (P.form == SCRATCH_FORM_INTERLEAVED)
      SlotBytes[P.slot] = std::max(SlotBytes.lookup(P.slot), uint64_t(P.split - P.begin) * P.threads);
  uint64_t Total = 0;
  for (auto [Slot, Bytes] : SlotBytes) {
    SlotStarts[Slot] = Total;
    Total += alignTo(Bytes, WidestPiece);
  }
  if (Total)
    Rows = makeVariable(Total, Align(WidestPiece));
}

Value *SharedMemory::thread() {
  if (!Thread) {
    Thread = threadInBlock(B, Target);
    if (Turn)
      Thread = B.CreateURem(Thread, B.getInt32(Turn));
  }
  return Thread;
}

GlobalVariable *SharedMemory::makeVariable(uint64_t Bytes, Align Alignment) {
  Type *Contents = ArrayType::get(B.getInt32Ty(), wordsIn(Bytes));
  auto *Variable = new GlobalVariable(*B.GetInsertBlock()->getModule(), Contents, /*isConstant=*/false,
                                      GlobalValue::InternalLinkage, UndefValue::get(Contents), "scratch_shared",
                                      nullptr, GlobalValue::NotThreadLocal, Target.shared_space);
  Variable->setAlignment(Alignment);
  return Variable;
}

Value *SharedMemory::column(unsigned Granule) {
  Value *&Column = Columns[Granule];
  if (Column)
    return Column;
  Value *Position = nullptr;
  if (Granule >= WordBytes) {
    Position = B.CreateNUWMul(thread(), B.getInt32(Granule));
  } else {
    // Threads that share a word are a whole number of banks apart, so that no two of a pass meet in one bank.
    unsigned Sharers = WordBytes / Granule, Pass = Target.banks * WordBytes;
    Value *Bank = B.CreateAnd(thread(), Target.banks - 1), *Group = B.CreateLShr(thread(), Log2_32(Target.banks));
    Position = B.CreateMul(Bank, B.getInt32(WordBytes));
    Position = B.CreateAdd(Position, B.CreateMul(B.CreateAnd(Group, Sharers - 1), B.getInt32(Granule)));
    Position = B.CreateAdd(Position, B.CreateMul(B.CreateLShr(Group, Log2_32(Sharers)), B.getInt32(Pass)));
  }
  return Column = B.CreatePtrAdd(Rows, Position);
}

std::unique_ptr<Storage> SharedMemory::interleave(const Object &Obj, const scratch_placement &Placement,
                                                  Temporaries &Slots) {
  auto Inside = std::make_unique<Interleaved>(column(Placement.unit), SlotStarts.lookup(Placement.slot), Placement,
                                              Obj.Variables.front().Alloca, Target.generic_space);

  BitVector Outside(wordsIn(Obj.Bytes), true);
  Outside.reset(Placement.begin / WordBytes, std::min<uint64_t>(wordsIn(Placement.end), Outside.size()));
  if (Outside.none())
    return Inside;
  return std::make_unique<Windowed>(std::move(Inside), makeSelects(Obj, Outside, Slots), Placement.begin,
                                    Placement.end);
}

Value *SharedMemory::slab(const Object &Obj, const scratch_placement &Placement) {
  Value *Position = B.CreateNUWMul(thread(), B.getInt32(Placement.unit));
  return B.CreateInBoundsPtrAdd(makeVariable(uint64_t(Placement.unit) * Placement.threads, Obj.Alignment), Position);
}
