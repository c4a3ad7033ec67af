// Turns a call through a pointer into direct calls, when all that it can reach is known, so that they can be inlined.
//
//   %f = load ptr, ptr (@filters + %i)    =>    if (%f == @grey) call @grey(ptr %a)
//   call void %f(ptr %a)                        else call @invert(ptr %a)
//
// The callees are found by following the pointer back through choices, constant tables and private objects. A virtual
// call reads its table from the very object that it is given, and nothing is known of an object that such a call
// receives. So the callees are first assumed, and any other pointer leads to a trap. Once they are inlined, the same
// search must prove that the pointer has no other value. Until the trap is first reached the new code does what the old
// did, so if it is never reached the two are the same. Without the proof the candidate is thrown away.

#include "place/analysis/parts.h"
#include "place/candidates/candidates.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include <numeric>

using namespace llvm;
using namespace scratch;

namespace {

constexpr unsigned MostCallees = 16, MostSteps = 512;

/// Finds the functions that a pointer may be.
class Search {
public:
  Search(Function &F, scratch_placer &Placer, bool Assumes)
      : Slots(F, Placer), DL(F.getDataLayout()), Assumes(Assumes) {}

  /// Empty if they are not all known.
  SmallVector<Function *> calleesOf(Value *Pointer) {
    Steps = 0;
    SmallSetVector<Function *, 4> Callees;
    bool Known = follow({Pointer}, [&](Address At) {
      auto *Callee = dyn_cast<Function>(At.Base);
      if (Callee)
        Callees.insert(Callee);
      return Callee && At.Offset == 0 && At.Stride == 0;
    });
    return Known && Callees.size() <= MostCallees ? SmallVector<Function *>(Callees.getArrayRef())
                                                  : SmallVector<Function *>();
  }

private:
  /// Base, plus Offset, plus any multiple of Stride.
  struct Address {
    Value *Base;
    int64_t Offset = 0, Stride = 0;
  };
  using Visitor = function_ref<bool(Address)>;

  /// Visits each global that the address may be in. Null is left out, since it can be neither read nor called.
  bool follow(Address Start, Visitor Visit) {
    SmallVector<Address> Pending{Start};
    DenseSet<std::tuple<Value *, int64_t, int64_t>> Seen;
    while (!Pending.empty()) {
      Address At = Pending.pop_back_val();
      if (!Seen.insert({At.Base, At.Offset, At.Stride}).second)
        continue;
      if (++Steps > MostSteps || !(isa<GlobalValue>(At.Base) ? Visit(At) : stepBack(At, Pending)))
        return false;
    }
    return true;
  }

  bool stepBack(Address At, SmallVectorImpl<Address> &Into) {
    auto Add = [&](Value *Base) {
      Into.push_back({Base, At.Offset, At.Stride});
      return Base && Base->getType()->isPointerTy();
    };
    if (auto *Choice = dyn_cast<SelectInst>(At.Base))
      return Add(Choice->getTrueValue()) && Add(Choice->getFalseValue());
    if (auto *Phi = dyn_cast<PHINode>(At.Base))
      return all_of(Phi->incoming_values(), Add);
    if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(At.Base))
      return Add(Cast->getPointerOperand());
    if (auto *Step = dyn_cast<GEPOperator>(At.Base))
      return advance(At, *Step) && Add(Step->getPointerOperand());
    auto *Load = dyn_cast<LoadInst>(At.Base);
    if (!Load)
      return isa<UndefValue, ConstantPointerNull>(At.Base) && At.Offset == 0 && At.Stride == 0;
    if (!Load->isSimple())
      return false;
    if (Slots.contains(*Load)) {
      SmallVector<Instruction *> Stores;
      return (Slots.findPartners(*Load, Stores) || Assumes) &&
             all_of(Stores, [&](Instruction *Store) { return Add(Store->getOperand(0)); });
    }
    return follow({Load->getPointerOperand()}, [&](Address Entry) { return readTable(Entry, Load->getType(), Add); });
  }

  bool advance(Address &At, const GEPOperator &Step) const {
    unsigned Width = DL.getIndexTypeSizeInBits(Step.getType());
    SmallMapVector<Value *, APInt, 4> Terms;
    APInt Fixed(Width, 0);
    if (!Step.collectOffset(DL, Width, Terms, Fixed) || Fixed.getSignificantBits() > 32)
      return false;
    At.Offset += Fixed.getSExtValue();
    for (auto &[Index, Scale] : Terms) {
      // A product that wraps is only a multiple of the same powers of two.
      if (Scale.getSignificantBits() > 32 || !(Step.isInBounds() || Scale.isPowerOf2()))
        return false;
      At.Stride = std::gcd(At.Stride, Scale.getSExtValue());
      if (!Step.isInBounds() && !isPowerOf2_64(At.Stride))
        return false;
    }
    return true;
  }

  bool readTable(Address Entry, Type *Loaded, function_ref<bool(Value *)> Add) {
    auto *Table = dyn_cast<GlobalVariable>(Entry.Base);
    if (!Table || !Table->isConstant() || !Table->hasDefinitiveInitializer())
      return false;
    auto Read = [&](int64_t Offset) {
      return Offset >= 0 && ++Steps <= MostSteps &&
             Add(ConstantFoldLoadFromConst(Table->getInitializer(), Loaded, APInt(64, Offset), DL));
    };
    if (Entry.Stride == 0)
      return Read(Entry.Offset);
    int64_t Last = int64_t(DL.getTypeAllocSize(Table->getValueType())) - int64_t(DL.getTypeStoreSize(Loaded));
    for (int64_t Offset = mod(Entry.Offset, Entry.Stride); Offset <= Last; Offset += Entry.Stride)
      if (!Read(Offset))
        return false;
    return true;
  }

  PointerSlots Slots;
  const DataLayout &DL;
  /// Whether code that cannot be seen is taken to leave the pointers in private objects alone.
  bool Assumes;
  unsigned Steps = 0;
};

SmallVector<CallInst *> indirectCallsIn(Function &F) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Call->isIndirectCall() && !Call->isMustTailCall() && canDuplicate(I) && !Call->hasOperandBundles())
      Calls.push_back(Call);
  return Calls;
}

} // namespace

bool scratch::hasIndirectCalls(Function &F) { return !indirectCallsIn(F).empty(); }

bool IndirectCalls::promote(function_ref<bool(CallBase &)> IsWanted, unsigned Growth) {
  SmallVector<CallInst *> Calls = indirectCallsIn(F);
  if (Calls.empty())
    return false;
  SmallVector<std::pair<CallInst *, SmallVector<Function *>>> Found;
  Search Pointers(F, Placer, Assumes);
  uint64_t Needed = 0;
  for (CallInst *Call : make_filter_range(Calls, [&](CallInst *Call) { return IsWanted(*Call); })) {
    SmallVector<Function *> Callees = Pointers.calleesOf(Call->getCalledOperand());
    auto Suits = [&](Function *Callee) {
      return !Callee->isDeclaration() && Callee->getFunctionType() == Call->getFunctionType() &&
             Callee->getCallingConv() == Call->getCallingConv() && isLegalToPromote(*Call, Callee) &&
             (Needed += Placer.summary(*Callee).Size) <= Growth;
    };
    if (!Callees.empty() && all_of(Callees, Suits))
      Found.emplace_back(Call, std::move(Callees));
  }
  for (auto &[Call, Callees] : Found) {
    IRBuilder<> B(Call);
    // AMDGPU's virtual tables hold global pointers.
    for (Function *Callee : Callees) {
      B.SetInsertPoint(Call);
      Call->setCalledOperand(B.CreateAddrSpaceCast(Call->getCalledOperand(), Callee->getType()));
      promoteCallWithIfThenElse(*Call, Callee);
    }
    B.SetInsertPoint(Call);
    Function *Use = Intrinsic::getOrInsertDeclaration(F.getParent(), Intrinsic::fake_use);
    Claims.push_back({B.CreateCall(Use, {Call->getCalledOperand()}), std::move(Callees)});
    B.CreateCall(Intrinsic::getOrInsertDeclaration(F.getParent(), Intrinsic::trap));
  }
  // Only now, since it deletes what follows the call in its block.
  for (auto &[Call, Callees] : Found)
    changeToUnreachable(Call);
  Placer.forget(F);
  return !Found.empty();
}

bool IndirectCalls::prove() {
  if (Claims.empty())
    return true;
  Search Pointers(F, Placer, /*Assumes=*/false);
  for (const Claim &Made : Claims) {
    if (!Made.Trap)
      return false;
    SmallVector<Function *> Callees = Pointers.calleesOf(cast<CallInst>(Made.Trap)->getArgOperand(0));
    if (Callees.empty() || !all_of(Callees, [&](Function *Callee) { return is_contained(Made.Callees, Callee); }))
      return false;
  }
  for (const Claim &Made : Claims) {
    BasicBlock *Trap = cast<CallInst>(Made.Trap)->getParent(), *Test = Trap->getSinglePredecessor();
    auto *Branch = Test ? dyn_cast<BranchInst>(Test->getTerminator()) : nullptr;
    if (!Branch || !Branch->isConditional())
      return false;
    Branch->setCondition(ConstantInt::getBool(F.getContext(), Branch->getSuccessor(0) != Trap));
  }
  removeUnreachableBlocks(F);
  Placer.forget(F);
  return true;
}
