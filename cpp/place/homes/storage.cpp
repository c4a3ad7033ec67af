#include "place/homes/storage.h"

using namespace llvm;
using namespace scratch;

namespace {

Type *pieceType(Builder &B, unsigned Bytes) {
  return Bytes <= WordBytes ? static_cast<Type *>(B.getIntNTy(8 * Bytes))
                            : FixedVectorType::get(B.getInt32Ty(), Bytes / WordBytes);
}

/// GlobalISel for gfx11 cannot select a uniform 16-bit load that claims a word's alignment.
Value *loadPiece(Builder &B, Type *T, Value *Address, Align Known) {
  return B.CreateAlignedLoad(T, Address, bytesOf(B, T) == 2 ? std::min(Known, Align(2)) : Known);
}

class Contiguous : public AddressedStorage {
public:
  Contiguous(Value *Base, Align Alignment)
      : AddressedStorage(std::min<uint64_t>(Alignment.value(), WidestPiece)), Base(Base) {}

private:
  Value *address(Builder &B, Place At) override {
    Value *Start = At.Variable ? B.CreatePtrAdd(Base, At.Variable) : Base;
    return At.Constant ? B.CreatePtrAdd(Start, wrapped32(B, At.Constant)) : Start;
  }

  Value *Base;
};

} // namespace

Value *Place::sum(Builder &B) const {
  if (!Variable)
    return wrapped32(B, Constant);
  return Constant ? B.CreateAdd(Variable, wrapped32(B, Constant)) : Variable;
}

Value *Storage::load(Builder &B, Place At, Type *T) { return read(B, At, bytesOf(B, T)).as(B, T); }

void Storage::store(Builder &B, Place At, Value *V) { write(B, At, Bits::of(B, V)); }

unsigned AddressedStorage::pieceAt(Place At, uint64_t Remaining) const {
  return std::min<uint64_t>(alignmentAt(At).value(), bit_floor(Remaining));
}

bool AddressedStorage::isOnePiece(Builder &B, Place At, Type *T) const {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  return DL.typeSizeEqualsStoreSize(T->getScalarType()) && pieceAt(At, bytesOf(B, T)) == bytesOf(B, T);
}

Bits AddressedStorage::read(Builder &B, Place At, uint64_t Bytes) {
  Bits Result;
  while (Result.Size < Bytes) {
    Place Next = At + Result.Size;
    Type *Piece = pieceType(B, pieceAt(Next, Bytes - Result.Size));
    Result.append(B, Bits::of(B, loadPiece(B, Piece, address(B, Next), alignmentAt(Next))));
  }
  return Result;
}

void AddressedStorage::write(Builder &B, Place At, const Bits &Data) {
  for (uint64_t Done = 0; Done < Data.Size;) {
    Place Next = At + Done;
    unsigned Bytes = pieceAt(Next, Data.Size - Done);
    Value *Piece = Data.slice(B, Done, Bytes).as(B, pieceType(B, Bytes));
    B.CreateAlignedStore(Piece, address(B, Next), alignmentAt(Next));
    Done += Bytes;
  }
}

Value *AddressedStorage::load(Builder &B, Place At, Type *T) {
  return isOnePiece(B, At, T) ? loadPiece(B, T, address(B, At), alignmentAt(At)) : Storage::load(B, At, T);
}

void AddressedStorage::store(Builder &B, Place At, Value *V) {
  if (isOnePiece(B, At, V->getType()))
    B.CreateAlignedStore(V, address(B, At), alignmentAt(At));
  else
    Storage::store(B, At, V);
}

std::unique_ptr<Storage> scratch::makeContiguous(Value *Base, Align Alignment) {
  return std::make_unique<Contiguous>(Base, Alignment);
}
