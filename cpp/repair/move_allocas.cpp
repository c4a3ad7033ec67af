// scratch-alloca-addrspace: allocas move to the target's address space, and those of a fixed or small size to the entry
// block.
//
//   %a = alloca i32    =>    %a.private = alloca i32, addrspace(5)
//                            %a = addrspacecast ptr addrspace(5) %a.private to ptr
//
// Users keep the type that they had, through the cast. Only an alloca whose runs cannot be told apart is hoisted.

#include "support.h"
#include "unit.h"
#include "widen_casts.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>

using namespace llvm;
using namespace scratch::repair;

namespace {

SmallVector<Instruction *> usersOf(Value *Used, Intrinsic::ID Kind) {
  SmallVector<Instruction *> Calls;
  for (User *Next : Used->users())
    if (auto *Call = dyn_cast<IntrinsicInst>(Next); Call && Call->getIntrinsicID() == Kind)
      Calls.push_back(Call);
  return Calls;
}

/// An alloca in a cycle makes a new object each time round. One slot can serve them all if no two are in use at once.
class Hoisting {
public:
  explicit Hoisting(Function &F) : Dominators(F) {
    for (auto Component = scc_begin(&F); !Component.isAtEnd(); ++Component)
      if (Component.hasCycle())
        scratch::insertAll(Cyclic, *Component);
    for (BasicBlock &Block : F)
      for (Instruction &I : Block)
        noteStackSave(I);
  }

  bool keepsMeaning(AllocaInst &Object) const {
    return !Cyclic.contains(Object.getParent()) || onlyLatestIsReachable(Object) || endsBeforeNext(Object);
  }

private:
  /// How many blocks or pointers a proof may visit.
  static constexpr unsigned Budget = 512;

  void noteStackSave(Instruction &I) {
    if (auto *Call = dyn_cast<IntrinsicInst>(&I); Call && Call->getIntrinsicID() == Intrinsic::stacksave)
      LatestSave = Call;
    else if (isa<AllocaInst>(I) && LatestSave && LatestSave->getParent() == I.getParent())
      SaveBefore[&I] = LatestSave;
  }

  /// An older object is reached through memory, or through a phi that can be entered without passing the alloca.
  bool onlyLatestIsReachable(AllocaInst &Object) const {
    SmallSetVector<Instruction *, 8> Pointers;
    Pointers.insert(&Object);
    for (size_t Next = 0; Next < Pointers.size(); ++Next)
      for (Use &Pointer : Pointers[Next]->uses()) {
        auto *Consumer = cast<Instruction>(Pointer.getUser());
        if (isa<PHINode>(Consumer) && !Dominators.properlyDominates(Object.getParent(), Consumer->getParent()))
          return false;
        // LLVM counts comparisons and volatile accesses as captures, but neither keeps the pointer.
        if (isAccessedThrough(Pointer) || isa<ICmpInst, MemIntrinsic>(Consumer))
          continue;
        scratch::Capture Kind = scratch::captureBy(Pointer, Object);
        if (Kind == scratch::Capture::ByUser)
          return false;
        if (Kind == scratch::Capture::ByResult && Pointers.insert(Consumer) && Pointers.size() > Budget)
          return false;
      }
    return true;
  }

  /// Whether every way back to the alloca passes the end of its lifetime, or restores the stack to below it.
  bool endsBeforeNext(AllocaInst &Object) const {
    SmallPtrSet<BasicBlock *, 4> Ends;
    auto NoteEnds = [&](ArrayRef<Instruction *> Candidates, Instruction *Start) {
      for (Instruction *End : Candidates)
        if (Dominators.dominates(Start, End))
          Ends.insert(End->getParent());
    };
    // A lifetime that can start again has not ended for good.
    if (auto Starts = usersOf(&Object, Intrinsic::lifetime_start);
        Starts.size() == 1 && Starts[0]->getParent() == Object.getParent())
      NoteEnds(usersOf(&Object, Intrinsic::lifetime_end), Starts[0]);
    if (Instruction *Save = SaveBefore.lookup(&Object))
      NoteEnds(usersOf(Save, Intrinsic::stackrestore), &Object);

    SmallSetVector<BasicBlock *, 8> Live;
    Live.insert(Object.getParent());
    for (size_t Next = 0; Next < Live.size() && Live.size() <= Budget; ++Next) {
      if (Ends.contains(Live[Next]) || !Cyclic.contains(Live[Next]))
        continue;
      if (is_contained(successors(Live[Next]), Object.getParent()))
        return false;
      scratch::insertAll(Live, successors(Live[Next]));
    }
    return Live.size() <= Budget;
  }

  DominatorTree Dominators;
  DenseSet<BasicBlock *> Cyclic;
  Instruction *LatestSave = nullptr;
  DenseMap<Instruction *, Instruction *> SaveBefore;
};

bool hoist(Function &F, SmallVector<AllocaInst *> Objects, FunctionAnalysisManager &FAM) {
  erase_if(Objects, [](AllocaInst *Object) { return Object->isStaticAlloca() || Object->isUsedWithInAlloca(); });
  if (Objects.empty())
    return false;
  Hoisting Proof(F);
  erase_if(Objects, [&](AllocaInst *Object) { return !Proof.keepsMeaning(*Object); });
  auto HasRunTimeSize = [](AllocaInst *Object) { return !isa<ConstantInt>(Object->getArraySize()); };
  bool Resized = fixBoundedSizes(F, to_vector(make_filter_range(Objects, HasRunTimeSize)), FAM);
  erase_if(Objects, HasRunTimeSize);
  BasicBlock::iterator Top = F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  for (AllocaInst *Object : Objects) {
    if (!Object->getParent()->isEntryBlock() || Top->comesBefore(Object))
      Object->moveBefore(Top);
    Object->dropLocation();
  }
  if (Resized)
    dropNeedlessStackSaves(F);
  return !Objects.empty();
}

/// Changes the address space of an instruction's result. Returns the cast that stands in for it.
AddrSpaceCastInst *moveResult(Instruction &Pointer, unsigned Space) {
  Type *Old = Pointer.getType();
  auto *Cast = new AddrSpaceCastInst(PoisonValue::get(PointerType::get(Old->getContext(), Space)), Old,
                                     Pointer.hasName() ? Pointer.getName() + ".cast" : "");
  Cast->insertAfter(Pointer.getIterator());
  // A variable whose value is this pointer keeps the type that it had. One that lives here follows the alloca.
  SmallVector<DbgVariableRecord *> Records;
  scratch::findDebugRecords(&Pointer, Records);
  for (DbgVariableRecord *Record : Records)
    if (Record->isDbgValue() && !Record->getExpression()->startsWithDeref())
      Record->replaceVariableLocationOp(&Pointer, Cast);
  Pointer.replaceUsesWithIf(Cast, [](Use &Mention) { return !isa<LifetimeIntrinsic>(Mention.getUser()); });
  Pointer.mutateType(Cast->getSrcTy());
  for (User *Marker : Pointer.users())
    redeclare(*cast<IntrinsicInst>(Marker));
  Cast->setOperand(0, &Pointer);
  return Cast;
}

/// The stack pointer lives in the alloca address space too.
bool moveStackPointer(IntrinsicInst &Call, unsigned Space) {
  Intrinsic::ID Kind = Call.getIntrinsicID();
  if (Kind == Intrinsic::stacksave && Call.getType()->getPointerAddressSpace() != Space) {
    moveResult(Call, Space);
    return redeclare(Call);
  }
  if (Kind == Intrinsic::stackrestore && Call.getArgOperand(0)->getType()->getPointerAddressSpace() != Space) {
    IRBuilder<> B(&Call);
    Call.setArgOperand(0, B.CreateAddrSpaceCast(Call.getArgOperand(0)->stripPointerCasts(), B.getPtrTy(Space)));
    return redeclare(Call);
  }
  return false;
}

} // namespace

bool scratch_move_allocas(scratch_unit *Unit, scratch_spaces Spaces) {
  bool Changed = false;
  SmallVector<AddrSpaceCastInst *> Casts;
  for (Function &F : Unit->M) {
    SmallVector<AllocaInst *> Objects = instructionsOf<AllocaInst>(F);
    erase_if(Objects, [&](AllocaInst *Object) { return Object->getAddressSpace() == Spaces.register_space; });
    Changed |= hoist(F, Objects, Unit->FAM);
    for (AllocaInst *Object : Objects)
      if (Object->getAddressSpace() != Spaces.alloca_space)
        Casts.push_back(moveResult(*Object, Spaces.alloca_space));
    for (IntrinsicInst *Call : instructionsOf<IntrinsicInst>(F))
      Changed |= moveStackPointer(*Call, Spaces.alloca_space);
  }
  if (Casts.empty())
    return Changed;
  widenCasts(Casts, Spaces.generic_space);
  for (Function &F : make_early_inc_range(Unit->M))
    if (F.use_empty() && is_contained({Intrinsic::lifetime_start, Intrinsic::lifetime_end}, F.getIntrinsicID()))
      F.eraseFromParent();
  return true;
}
