// scratch-i128: no integer wider than 64 bits is left, in memory, in a signature or as a value.
//
//   %s = add i128 %a, %b    =>    %s.low = add i64 %a.low, %b.low
//                                 %s.high = %a.high + %b.high + (%s.low < %a.low)
//
// Storage changes type first. Then, with every instruction known to be splittable, signatures take words in place of
// wide integers, each operation is reduced to a few basic ones, and those are split.

#include "../support.h"
#include "steps.h"
#include "unit.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;
using namespace scratch::repair;

namespace {

/// Quoting an instruction numbers its whole module, so only so many are quoted.
constexpr size_t MaxErrors = 20;

class WidePass {
public:
  explicit WidePass(Module &M) : M(M), Types(M.getDataLayout()) {}

  /// With `MayWait`, a module that cannot be split whole keeps its wide values: the optimiser may yet remove the cause.
  bool run(bool MayWait) {
    bool Changed = retypeStorage(M, Types);
    SmallVector<Instruction *> Refused;
    for (Function &F : M) {
      if (!hasWideValues(F))
        continue;
      Changed |= dropUnneeded(F);
      for (Instruction &I : instructions(F))
        if (Types.touchesWide(I) && !whyUnsplittable(I, Types).empty())
          Refused.push_back(&I);
    }
    if (MayWait && !Refused.empty())
      return Changed;
    refuse(Refused);

    for (Function &F : make_early_inc_range(M))
      Changed |= split(F);
    for (Function &F : make_early_inc_range(M))
      Changed |= tidy(F);
    return Changed || !Refused.empty();
  }

private:
  bool hasWideValues(Function &F) {
    return any_of(instructions(F), [&](Instruction &I) { return Types.touchesWide(I); });
  }

  bool dropUnneeded(Function &F) {
    bool Changed = EliminateUnreachableBlocks(F);
    for (IntrinsicInst *Call : instructionsOf<IntrinsicInst>(F))
      if (Call->getIntrinsicID() == Intrinsic::fake_use && Types.touchesWide(*Call)) {
        Call->eraseFromParent();
        Changed = true;
      }
    return Changed;
  }

  void refuse(ArrayRef<Instruction *> Refused) {
    for (Instruction *I : Refused.take_front(MaxErrors)) {
      std::string Text;
      raw_string_ostream(Text) << *I;
      reportError(*I,
                  "cannot split the wide integer in `" + StringRef(Text).trim() + "`: " + whyUnsplittable(*I, Types));
    }
    // A host may still run its back end, which would end the process at the first wide integer.
    SmallSetVector<Function *, 4> Failed;
    for (Instruction *I : Refused)
      Failed.insert(I->getFunction());
    for (Function *F : Failed) {
      for (BasicBlock &Block : *F)
        Block.dropAllReferences();
      F->erase(F->begin(), F->end());
      IRBuilder<>(BasicBlock::Create(M.getContext(), "", F)).CreateUnreachable();
    }
  }

  FunctionType *carrier(FunctionType *Wide) { return cast<FunctionType>(Types.carrier(Wide)); }

  bool split(Function &Old) {
    bool Retyped = !Old.isIntrinsic() && Types.isWide(Old.getFunctionType());
    if (!Retyped && !hasWideValues(Old))
      return false;
    // An unused parameter has passed no check of its size, so it is not converted.
    auto Convert = [&](IRBuilderBase &B, Value *From, Type *To) -> Value * {
      auto *Parameter = dyn_cast<Argument>(From);
      return Parameter && Old.getArg(Parameter->getArgNo())->use_empty() && Types.isWide(To)
                 ? PoisonValue::get(To)
                 : convertCarrier(B, From, To);
    };
    Function &F = Retyped ? *retypeFunction(Old, carrier(Old.getFunctionType()), Convert) : Old;
    if (F.isDeclaration())
      return true;
    for (CallInst *Call : instructionsOf<CallInst>(F))
      if (!isa<IntrinsicInst>(Call) && Types.isWide(Call->getFunctionType()))
        retypeCall(*Call, carrier(Call->getFunctionType()), convertCarrier);
    expandOperations(F, Types);
    splitValues(F, Types);
    return true;
  }

  /// Removes what still names a wide type: the declarations of intrinsics, and the values of debug variables.
  bool tidy(Function &F) {
    if (F.isIntrinsic() && F.use_empty() && Types.isWide(F.getFunctionType())) {
      F.eraseFromParent();
      return true;
    }
    bool Changed = false;
    for (Instruction &I : instructions(F))
      for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
        for (unsigned Index = 0; Index < Record.getNumVariableLocationOps(); ++Index)
          if (Value *Location = Record.getVariableLocationOp(Index); Location && Types.isWide(Location->getType())) {
            Record.replaceVariableLocationOp(Index, PoisonValue::get(Type::getInt64Ty(M.getContext())));
            Changed = true;
          }
    return Changed;
  }

  Module &M;
  WideTypes Types;
};

} // namespace

bool scratch_split_i128(scratch_unit *Unit, scratch_spaces /*Spaces*/) {
  return WidePass(Unit->M).run(/*MayWait=*/false);
}

bool scratch_split_i128_early(scratch_unit *Unit, scratch_spaces /*Spaces*/) {
  return WidePass(Unit->M).run(/*MayWait=*/true);
}
