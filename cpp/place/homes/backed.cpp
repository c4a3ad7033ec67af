// Objects that are read from a constant table or a kernel argument.
//
//   memcpy(%a, @table)               =>    %x = load i32, ptr (@table + %i)
//   %x = load i32, ptr (%a + %i)
//
// Words that are written otherwise live in registers, and a read that may reach them merges the two under a mask. All
// other words only ever held the origin's values, so the writes of those are dropped.

#include "place/homes/homes.h"

using namespace llvm;
using namespace scratch;

namespace {

class Backed : public Storage {
public:
  Backed(const Object &Obj, Value *Base, Align Alignment, Temporaries &Slots)
      : Written(Obj.Source.Written), Original(makeContiguous(Base, Alignment)),
        Changes(makeSelects(Obj, Written, Slots)), Changed(makeMask(Written)) {}

  Bits read(Builder &B, Place At, uint64_t Bytes) override {
    if (isUnchanged(At, Bytes))
      return Original->read(B, At, Bytes);
    Bits Result = Changes->read(B, At, Bytes);
    if (Written.find_first_unset_in(At.Offsets.First / WordBytes, wordsIn(At.Offsets.Last + Bytes)) < 0)
      return Result;
    Bits Old = Original->read(B, At, Bytes), Mask = Changed->read(B, At, Bytes);
    // Padding in an argument may be poison, which a mask would not clear.
    for (auto [Word, OldWord, MaskWord] : zip(Result.Words, Old.Words, Mask.Words)) {
      Value *Frozen = B.CreateFreeze(OldWord);
      Word = either(B, both(B, Frozen, B.CreateNot(MaskWord)), Word);
    }
    return Result;
  }

  Value *load(Builder &B, Place At, Type *T) override {
    bool Direct = isUnchanged(At, bytesOf(B, T));
    return Direct ? Original->load(B, At, T) : Storage::load(B, At, T);
  }

  void write(Builder &B, Place At, const Bits &Data) override { Changes->write(B, At, Data); }
  void discard(Builder &B, const Variable &V) override { Changes->discard(B, V); }

private:
  bool isUnchanged(Place At, uint64_t Bytes) const {
    return Written.find_first_in(At.Offsets.First / WordBytes, wordsIn(At.Offsets.Last + Bytes)) < 0;
  }

  BitVector Written;
  std::unique_ptr<Storage> Original, Changes, Changed;
};

} // namespace

std::unique_ptr<Storage> scratch::makeBacked(const Object &Obj, Value *Base, Align Alignment, Temporaries &Slots) {
  return std::make_unique<Backed>(Obj, Base, Alignment, Slots);
}

GlobalVariable *scratch::makeTable(const Object &Obj, scratch_placer &Placer) {
  SmallVector<uint32_t> Words(Obj.Source.Table.size() / WordBytes);
  for (auto [Index, Byte] : enumerate(Obj.Source.Table))
    Words[Index / WordBytes] |= uint32_t(Byte) << 8 * (Index % WordBytes);
  Constant *Contents = ConstantDataArray::get(Placer.M.getContext(), Words);
  GlobalVariable *&Table = Placer.Tables[Contents];
  if (!Table) {
    Table =
        new GlobalVariable(Placer.M, Contents->getType(), /*isConstant=*/true, GlobalValue::PrivateLinkage, Contents,
                           "scratch_table", nullptr, GlobalValue::NotThreadLocal, Placer.Target.constant_space);
    Table->setAlignment(Align(WidestPiece));
    Table->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  }
  return Table;
}
