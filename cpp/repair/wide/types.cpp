#include "types.h"

using namespace llvm;

namespace scratch::repair {
namespace {

bool hasMembers(Type *Checked) { return Checked->isVectorTy() || Checked->isArrayTy(); }

unsigned bitsIn(Type *Packed) {
  return hasMembers(Packed) ? memberCount(Packed) * bitsIn(memberType(Packed, 0)) : Packed->getScalarSizeInBits();
}

Value *toInteger(IRBuilderBase &B, Value *From);
Value *fromInteger(IRBuilderBase &B, Value *Integer, Type *To);

/// Sets the bits of `Integer` that stand for one of its equal members.
Value *withMember(IRBuilderBase &B, Value *Integer, Value *Member, uint64_t Index) {
  Value *Piece = B.CreateZExt(toInteger(B, Member), Integer->getType());
  return B.CreateOr(B.CreateShl(Piece, Index * bitsIn(Member->getType())), Integer);
}

Value *memberOf(IRBuilderBase &B, Value *Integer, Type *Member, uint64_t Index) {
  return fromInteger(B, B.CreateLShr(Integer, Index * bitsIn(Member)), Member);
}

// Member by member: a bitcast could need a vector length that the target lacks.
Value *toInteger(IRBuilderBase &B, Value *From) {
  Type *Whole = From->getType();
  if (!hasMembers(Whole))
    return B.CreateBitCast(From, B.getIntNTy(bitsIn(Whole)));
  Value *Result = B.getIntN(bitsIn(Whole), 0);
  for (unsigned Index = 0; Index < memberCount(Whole); ++Index)
    Result = withMember(B, Result, member(B, From, Index), Index);
  return Result;
}

Value *fromInteger(IRBuilderBase &B, Value *Integer, Type *To) {
  Integer = B.CreateZExtOrTrunc(Integer, B.getIntNTy(bitsIn(To)));
  if (!hasMembers(To))
    return B.CreateBitCast(Integer, To);
  return fromMembers(B, To, [&](unsigned Index) { return memberOf(B, Integer, memberType(To, Index), Index); });
}

/// Reads and writes each leaf by its whole path, since the SPIR-V back end loses aggregates taken out of others.
class CarrierConversion {
public:
  CarrierConversion(IRBuilderBase &B, Value *From, Type *To) : B(B), From(From), Result(PoisonValue::get(To)) {}

  Value *run() {
    convert(From->getType(), Result->getType());
    return Result;
  }

private:
  void convert(Type *Old, Type *New) {
    if (Old == New) {
      put(get());
    } else if (Old->isAggregateType() && New->isAggregateType()) {
      forEachMember(Old, [&](unsigned Index) { convert(memberType(Old, Index), memberType(New, Index)); });
    } else if (Old->isArrayTy()) {
      Value *Bits = B.getIntN(bitsIn(Old), 0);
      forEachMember(Old, [&](unsigned Index) { Bits = withMember(B, Bits, get(), Index); });
      put(fromInteger(B, Bits, New));
    } else if (New->isArrayTy()) {
      Value *Bits = B.CreateZExt(toInteger(B, get()), B.getIntNTy(bitsIn(New)));
      forEachMember(New, [&](unsigned Index) { put(memberOf(B, Bits, memberType(New, Index), Index)); });
    } else {
      put(reinterpret(B, get(), New));
    }
  }

  void forEachMember(Type *Whole, function_ref<void(unsigned)> Visit) {
    for (Path.push_back(0); Path.back() < memberCount(Whole); ++Path.back())
      Visit(Path.back());
    Path.pop_back();
  }

  Value *get() { return Path.empty() ? From : B.CreateExtractValue(From, Path); }
  void put(Value *Leaf) { Result = Path.empty() ? Leaf : B.CreateInsertValue(Result, Leaf, Path); }

  IRBuilderBase &B;
  Value *From, *Result;
  SmallVector<unsigned> Path;
};

} // namespace

bool WideTypes::isWide(Type *Checked) {
  if (!Checked->isAggregateType() && !Checked->isFunctionTy())
    return isWideNumber(Checked);
  if (auto Known = Wideness.find(Checked); Known != Wideness.end())
    return Known->second;
  bool Result = any_of(Checked->subtypes(), [&](Type *Inner) { return isWide(Inner); });
  return Wideness[Checked] = Result;
}

bool WideTypes::touchesWide(const User &Checked) {
  return isWide(Checked.getType()) ||
         any_of(Checked.operands(), [&](Value *Operand) { return isWide(Operand->getType()); });
}

uint64_t WideTypes::partCount(Type *Whole) {
  if (!isWide(Whole))
    return 1;
  if (Whole->isIntegerTy())
    return wordsIn(Whole->getIntegerBitWidth());
  if (!Whole->isStructTy())
    return memberCount(Whole) * partCount(memberType(Whole, 0));
  if (auto Known = PartCounts.find(Whole); Known != PartCounts.end())
    return Known->second;
  uint64_t Count = 0;
  for (Type *Field : Whole->subtypes())
    Count += partCount(Field);
  return PartCounts[Whole] = Count;
}

Type *WideTypes::storage(Type *Wide) {
  Mapping Mapped = map(Wide, /*InStruct=*/false);
  return Mapped.SameLayout ? Mapped.Carrier
                           : ArrayType::get(Type::getInt8Ty(Wide->getContext()), DL.getTypeAllocSize(Wide));
}

WideTypes::Mapping WideTypes::map(Type *Wide, bool InStruct) {
  if (!isWide(Wide) || Wide->isScalableTy())
    return {Wide, true};
  if (auto Known = Mappings.find({Wide, InStruct}); Known != Mappings.end())
    return Known->second;
  Mapping Mapped = isWideNumber(Wide) ? Mapping{wordsFor(Wide, InStruct), true} : mapMembers(Wide, InStruct);
  Mapped.SameLayout =
      Mapped.SameLayout && Wide->isSized() && DL.getTypeAllocSize(Wide) == DL.getTypeAllocSize(Mapped.Carrier);
  return Mappings[{Wide, InStruct}] = Mapped;
}

WideTypes::Mapping WideTypes::mapMembers(Type *Wide, bool InStruct) {
  SmallVector<Type *> Members;
  bool Same = true;
  for (Type *Inner : Wide->subtypes()) {
    Mapping Mapped = map(Inner, InStruct || Wide->isStructTy());
    Members.push_back(Mapped.Carrier);
    Same &= Mapped.SameLayout;
  }
  if (auto *Signature = dyn_cast<FunctionType>(Wide))
    return {FunctionType::get(Members[0], ArrayRef(Members).drop_front(), Signature->isVarArg()), false};
  if (Wide->isArrayTy())
    return {ArrayType::get(Members[0], Wide->getArrayNumElements()), Same};
  auto *Old = cast<StructType>(Wide), *New = StructType::get(Wide->getContext(), Members, Old->isPacked());
  return {New, Same && Old->isSized() &&
                   DL.getStructLayout(Old)->getMemberOffsets() == DL.getStructLayout(New)->getMemberOffsets()};
}

Type *WideTypes::wordsFor(Type *Number, bool InStruct) const {
  Type *Word = Type::getIntNTy(Number->getContext(), WordBits), *Pair = FixedVectorType::get(Word, 2);
  uint64_t Words = divideCeil(DL.getTypeAllocSizeInBits(Number), WordBits);
  // In a struct, a pair that is more aligned than the number would move its own field and those after it.
  bool AsAligned = DL.getABITypeAlign(Number) >= DL.getABITypeAlign(Pair);
  if (Words == 2 && (AsAligned || !InStruct))
    return Pair;
  return Words % 2 == 0 && AsAligned ? ArrayType::get(Pair, Words / 2) : ArrayType::get(Word, Words);
}

uint64_t memberCount(Type *Whole) {
  if (auto *Vector = dyn_cast<VectorType>(Whole))
    return Vector->getElementCount().getKnownMinValue();
  return Whole->isArrayTy() ? Whole->getArrayNumElements() : Whole->getStructNumElements();
}

Type *memberType(Type *Whole, unsigned Index) { return Whole->getContainedType(Whole->isStructTy() ? Index : 0); }

Value *member(IRBuilderBase &B, Value *Whole, unsigned Index) {
  return Whole->getType()->isVectorTy() ? B.CreateExtractElement(Whole, B.getInt32(Index))
                                        : B.CreateExtractValue(Whole, Index);
}

Value *fromMembers(IRBuilderBase &B, Type *Whole, function_ref<Value *(unsigned)> Make) {
  Value *Result = PoisonValue::get(Whole);
  for (unsigned Index = 0; Index < memberCount(Whole); ++Index) {
    Value *Next = Make(Index);
    Result = Whole->isVectorTy() ? B.CreateInsertElement(Result, Next, B.getInt32(Index))
                                 : B.CreateInsertValue(Result, Next, Index);
  }
  return Result;
}

Value *reinterpret(IRBuilderBase &B, Value *From, Type *To) { return fromInteger(B, toInteger(B, From), To); }

Value *convertCarrier(IRBuilderBase &B, Value *From, Type *To) { return CarrierConversion(B, From, To).run(); }

} // namespace scratch::repair
