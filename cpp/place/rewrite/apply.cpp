// Carries out a plan, in this order:
//
// 1. The candidate's code replaces the function's.
// 2. The entry gets its guard or its turns.
// 3. Slabs and objects in the VGPR address space get their new addresses.
// 4. The accesses of all other moved objects are rewritten, together.
// 5. Registers become SSA values, arguments are passed by address, and LLVM's simplifiers tidy up.
//
// The plan is checked before the first step, and no step can fail, so a function is rewritten whole or not at all.

#include "place/analysis/analysis.h"
#include "place/candidates/candidates.h"
#include "place/homes/homes.h"
#include "place/invariants.h"
#include "place/rewrite/rewriter.h"

#include <llvm/Analysis/MemoryBuiltins.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <deque>

using namespace llvm;
using namespace scratch;

namespace {

bool isInShared(const scratch_placement &P) {
  return P.form == SCRATCH_FORM_INTERLEAVED || P.form == SCRATCH_FORM_SLAB;
}
bool isCallee(const Use &U) {
  auto *Call = dyn_cast<CallBase>(U.getUser());
  return Call && Call->isCallee(&U);
}
bool isSplit(const scratch_placement &P) { return P.form == SCRATCH_FORM_INTERLEAVED && P.split < P.end; }

/// The back end joins such loads into a vector of i128, which GlobalISel cannot freeze. InstCombine would undo this.
void freezeWideLoadsAsWords(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isa<FreezeInst>(I) && I.getType()->isIntegerTy(128) && isa<LoadInst>(I.getOperand(0))) {
      Builder B(&I);
      Value *Words = B.CreateBitCast(I.getOperand(0), FixedVectorType::get(B.getInt32Ty(), 4));
      I.replaceAllUsesWith(B.CreateBitCast(B.CreateFreeze(Words), I.getType()));
      I.eraseFromParent();
    }
}

class Applier {
public:
  Applier(scratch_analysis &Analysis, const scratch_plan &Plan)
      : Analysis(Analysis), Placer(Analysis.Placer), Target(Placer.Target), Plan(Plan),
        Placements(Plan.placements, Analysis.Objects.size()), F(Analysis.Original) {
    for (auto [Obj, P] : zip(Analysis.Objects, Placements))
      if (P.form != SCRATCH_FORM_MEMORY)
        Moved.emplace_back(Obj, P);
  }

  Function *run() {
    if (!canCarryOutPlan())
      return F;
    NeedsCleanUp = Analysis.Body != F || F->hasMetadata(ReshapedMark);
    adoptCandidate(Analysis);
    F->setMetadata(ReshapedMark, nullptr);
    EliminateUnreachableBlocks(*F, nullptr, /*KeepOneInputPHIs=*/true);
    for (auto [Obj, P] : Moved)
      dropDebugInfo(Obj);
    Instruction &Start = prepareEntry();
    resolveHints();
    Temporaries Slots(*F);
    SharedMemory Shared(Start, Target, Placements, Plan.turns > 1 ? Plan.guard_limit : 0);
    // Addresses move first, since expanding a copy makes new pointers into its other side.
    moveAddresses(Shared, Start);
    rewriteAccesses(Shared, Slots);
    Start.eraseFromParent();
    NeedsCleanUp |= Slots.promote();
    if (any_of(Placements, isInShared))
      admitSharedMemory();
    if (!ArgumentAddresses.empty()) {
      Placer.forget(*F);
      F = &passByAddress(*F, ArgumentAddresses, Placer);
    }
    Placer.forget(*F);
    if (NeedsCleanUp)
      cleanUp();
    if (Target.atomic_updates && Shared.rows())
      F->setMetadata(RowsMark, MDNode::get(F->getContext(), ConstantAsMetadata::get(Shared.rows())));
    Analysis.Original = Analysis.Body = F;
    return F;
  }

private:
  /// The planner's checker knows only the facts. This holds the plan against the IR, before anything changes.
  bool canCarryOutPlan() const {
    auto Holds = [&](bool Condition, const char *Claim) { return invariant(Condition, *F, Claim); };
    auto Suits = [&](const Object &Obj, const scratch_placement &P) {
      if (P.form == SCRATCH_FORM_SLAB)
        return Holds(Obj.hasLayout() && !Obj.PinnedToSpace && P.unit >= Obj.Bytes, "a slab can hold its object");
      auto IsInRows = [&](const Access &A) {
        return !A.isDynamic() || A.Offsets.isConstant() || (A.Offsets.First >= P.begin && A.end() <= P.end);
      };
      bool ChangesSignature = P.form == SCRATCH_FORM_ORIGIN && Obj.Source.Argument;
      return Holds(Obj.isRewritable(), "all of a moved object's accesses are known") &&
             Holds(P.form != SCRATCH_FORM_INTERLEAVED || all_of(Obj.Accesses, IsInRows),
                   "run-time offsets stay within an object's rows") &&
             Holds(!ChangesSignature || none_of(F->uses(), isCallee), "nothing calls a kernel that is replaced");
    };
    return Holds(isKernel(*F) || none_of(Placements, isInShared), "only kernels get shared memory") &&
           Holds(Plan.turns == 1 || Target.barrier.size != 0, "a target with turns has a barrier") &&
           Holds(Plan.turns_grid == 0 || Target.grid_size.size == 3, "a target with a least grid gives its size") &&
           all_of(Moved, [&](const auto &Placed) { return Suits(Placed.first, Placed.second); });
  }

  /// Returns a stand-in at the start of the code that gets the new homes, before which their set-up goes.
  Instruction &prepareEntry() {
    BasicBlock &Entry = F->getEntryBlock();
    auto Code = Entry.getFirstNonPHIOrDbgOrAlloca();
    for (Instruction &I : make_early_inc_range(make_range(Code, Entry.end())))
      if (auto *Alloca = dyn_cast<AllocaInst>(&I); Alloca && Alloca->isStaticAlloca())
        Alloca->moveBefore(Code);
    if (Plan.guard != SCRATCH_GUARD_NONE) {
      SmallVector<AllocaInst *> Moving;
      for (auto [Obj, P] : Moved)
        for (const Variable &V : Obj.Variables)
          if (!isSplit(P))
            Moving.push_back(V.Alloca);
      ValueToValueMapTy Map;
      Code = addFallback(*F, Moving, Plan, Target, Map).getIterator();
      for (auto [Obj, P] : zip(Analysis.Objects, Placements))
        if (P.form != SCRATCH_FORM_MEMORY && !isInShared(P))
          Moved.emplace_back(InFallback.emplace_back(copyIn(Map, Obj)), P);
    } else if (Plan.turns > 1) {
      Entry.splitBasicBlock(Code);
      takeTurns(*Entry.getTerminator(), SmallVector<BasicBlock *>(make_pointer_range(drop_begin(*F))), Plan, Target);
    }
    return *new FreezeInst(PoisonValue::get(Type::getInt32Ty(F->getContext())), "", Code);
  }

  /// Leaves only the lifetime markers that a home has a use for.
  void resolveHints() {
    SmallSetVector<CallBase *, 8> Hints;
    for (auto [Obj, P] : Moved) {
      erase_if(Obj.Markers, [&, Form = P.form](CallBase *Call) {
        Marker Kind = markerKind(*Call);
        bool IsLifetime =
            (Kind == Marker::LifetimeStart || Kind == Marker::LifetimeEnd) && isa<AllocaInst>(markedPointer(*Call));
        bool Stays = IsLifetime && Form != SCRATCH_FORM_SLAB;
        if (!Stays)
          Hints.insert(Call);
        return !Stays;
      });
    }
    for (CallBase *Call : Hints) {
      if (markerKind(*Call) == Marker::ObjectSize)
        Call->replaceAllUsesWith(
            lowerObjectSizeCall(cast<IntrinsicInst>(Call), F->getDataLayout(), nullptr, /*MustSucceed=*/true));
      else if (!Call->use_empty())
        Call->replaceAllUsesWith(PoisonValue::get(Call->getType()));
      Call->eraseFromParent();
    }
  }

  void rewriteAccesses(SharedMemory &Shared, Temporaries &Slots) {
    Rewriter Accesses;
    for (auto [Obj, P] : Moved) {
      if (P.form == SCRATCH_FORM_SLAB || P.form == SCRATCH_FORM_VGPR_SPACE)
        continue;
      if (isSplit(P)) {
        AllocaInst *Rest = Obj.Variables.front().Alloca;
        Rest->setMetadata(RemainderMark, MDNode::get(F->getContext(), {}));
        Rest->setAlignment(std::max(Rest->getAlign(), Align(P.unit)));
      }
      Accesses.add(Obj, makeStorage(Obj, P, Shared, Slots), /*KeepsAlloca=*/isSplit(P));
      NeedsCleanUp = true;
    }
    Accesses.run();
  }

  std::unique_ptr<Storage> makeStorage(const Object &Obj, const scratch_placement &P, SharedMemory &Shared,
                                       Temporaries &Slots) {
    if (P.form == SCRATCH_FORM_SELECTS)
      return makeSelects(Obj, BitVector(wordsIn(Obj.Bytes), true), Slots);
    if (P.form == SCRATCH_FORM_VECTOR)
      return makeVector(Obj, P.unit, Slots);
    if (P.form == SCRATCH_FORM_INTERLEAVED)
      return Shared.interleave(Obj, P, Slots);
    Argument *Arg = Obj.Source.Argument;
    if (!Arg)
      return makeBacked(Obj, makeTable(Obj, Placer), Align(WidestPiece), Slots);

    Builder B(&F->getEntryBlock(), F->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value *Base = Arg;
    Align Alignment = Arg->getType()->isPointerTy() ? Arg->getParamAlign().valueOrOne()
                                                    : F->getDataLayout().getABITypeAlign(Arg->getType());
    if (!Arg->getType()->isPointerTy()) {
      Instruction *&Address = ArgumentAddresses[Arg];
      if (!Address)
        Address = new FreezeInst(PoisonValue::get(B.getPtrTy(Target.argument_space)), "", F->getEntryBlock().begin());
      Base = Address;
      B.SetInsertPoint(Address->getNextNode());
    }
    return makeBacked(Obj, B.CreateInBoundsPtrAdd(Base, B.getInt32(Obj.Source.Offset)),
                      commonAlignment(Alignment, Obj.Source.Offset), Slots);
  }

  void moveAddresses(SharedMemory &Shared, Instruction &Start) {
    for (auto [Obj, P] : Moved) {
      if (P.form == SCRATCH_FORM_SLAB)
        moveToSlab(Obj, Shared.slab(Obj, P), Start, Target);
      else if (P.form == SCRATCH_FORM_VGPR_SPACE)
        moveToVgprSpace(Obj, P.begin, Target);
    }
  }

  /// Withdraws what earlier passes concluded from the kernel's not using shared memory or its thread's index.
  void admitSharedMemory() {
    for (scratch_text Name : ArrayRef(Target.stale_attributes.data, Target.stale_attributes.size))
      F->removeFnAttr(toRef(Name));
    F->removeFnAttr(Attribute::Memory);
    if (none_of(Placements, [](const scratch_placement &P) { return P.form == SCRATCH_FORM_SLAB; }))
      return;
    Placer.forget(*F);
    for (SmallVector<Function *> Pending{F}; !Pending.empty();) {
      Function *Reached = Pending.pop_back_val();
      for (Instruction &I : instructions(Reached))
        I.setMetadata(LLVMContext::MD_noalias_addrspace, nullptr);
      for (Function *Callee : Placer.summary(*Reached).Callees)
        if (Placer.AdmittingSlabs.insert(Callee).second)
          Pending.push_back(Callee);
    }
  }

  /// LLVM's simplifiers take quadratic time on large functions. The back end folds whatever is left here.
  void cleanUp() {
    constexpr unsigned MostBlocks = 256, LongestBlock = 1024;
    if (F->size() <= MostBlocks) {
      runPass(EarlyCSEPass(), *F, Placer.FAM);
      if (all_of(*F, [](BasicBlock &Block) { return Block.size() <= LongestBlock; }))
        runPass(InstCombinePass(), *F, Placer.FAM);
    }
    runPass(ADCEPass(), *F, Placer.FAM);
    EliminateUnreachableBlocks(*F);
    freezeWideLoadsAsWords(*F);
    Placer.forget(*F);
  }

  scratch_analysis &Analysis;
  scratch_placer &Placer;
  const scratch_target &Target;
  const scratch_plan &Plan;
  ArrayRef<scratch_placement> Placements;
  std::vector<std::pair<Object &, const scratch_placement &>> Moved;
  /// The guard's second copy of the objects that need no shared memory.
  std::deque<Object> InFallback;
  Function *F;
  MapVector<Argument *, Instruction *> ArgumentAddresses;
  bool NeedsCleanUp = false;
};

} // namespace

LLVMValueRef scratch_analysis_apply(scratch_analysis *Analysis, scratch_plan Plan) {
  return wrap(Applier(*Analysis, Plan).run());
}
