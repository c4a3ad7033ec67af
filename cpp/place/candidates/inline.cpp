// Inlines the calls that hide an object's accesses, or that lead to objects of their own.
//
//   call void @fill(ptr %a, i32 %i)    =>    store i32 0, ptr (%a + %i)
//
// A worklist takes the calls that receive an object first, then, under `eliminate`, all others, until the allowed
// growth is spent. LLVM's inliner does each one; recursive, interposable and `optnone` callees are left.

#include "place/analysis/analysis.h"
#include "place/candidates/candidates.h"

#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;
using namespace scratch;

namespace {

bool isWorthInlining(CallBase &Call, scratch_placer &Placer, unsigned Growth, bool EveryCall) {
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Callee->isDeclaration())
    return false;
  CallTree Tree = Placer.callTree(*Callee);
  const Summary &Own = Placer.summary(*Callee);
  Function &Caller = *Call.getFunction();
  // A callee's own objects only have more homes in a kernel.
  bool BringsObjects = Tree.HasObjects && isKernel(Caller);
  if (Tree.Recursive || Own.Size > Growth || !(EveryCall || BringsObjects || passesObject(Call)))
    return false;
  if (Callee->isInterposable() || Callee->hasOptNone() || Callee->getCallingConv() != Call.getCallingConv() ||
      Own.HasDynamicAllocas || Own.CannotDuplicate || Placer.Annotations.lookup(Callee) == SCRATCH_ANNOTATION_LEAVE)
    return false;
  return AttributeFuncs::areInlineCompatible(Caller, *Callee) &&
         Placer.FAM.getResult<TargetIRAnalysis>(Caller).areInlineCompatible(&Caller, Callee) &&
         isInlineViable(*Callee).isSuccess();
}

/// A library keeps only its slow paths out of line.
bool callsLibrary(const CallBase &Call) { return Call.getCalledFunction()->hasMetadata(LibraryMark); }

SmallVector<CallBase *> callsIn(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  return Calls;
}

} // namespace

bool scratch::passesObject(const CallBase &Call) {
  return Call.hasByValArgument() || any_of(Call.args(), [](const Value *Arg) {
           SmallVector<const Value *, 4> Objects;
           if (Arg->getType()->isPointerTy())
             getUnderlyingObjects(Arg, Objects);
           return any_of(Objects, IsaPred<AllocaInst>);
         });
}

bool scratch::hasCallsToInline(Function &F, scratch_placer &Placer, unsigned Growth, bool EveryCall) {
  if (Placer.summary(F).Callees.empty())
    return false;
  SmallVector<CallBase *> Calls = callsIn(F);
  // An object is only freed if all the calls that it reaches go, so a start that cannot be finished is wasted.
  uint64_t Needed = 0;
  for (CallBase *Call : Calls)
    if (isWorthInlining(*Call, Placer, Growth, /*EveryCall=*/false) && (EveryCall || !callsLibrary(*Call)))
      Needed += Placer.summary(*Call->getCalledFunction()).Size;
  return Needed != 0 && (EveryCall || Needed <= Growth);
}

bool scratch::inlineCalls(Function &F, scratch_placer &Placer, unsigned &Growth, bool EveryCall,
                          std::vector<Description> &Dissolved) {
  bool Changed = false;
  // The calls that matter come first, while there is room to grow.
  for (bool Others : {false, true}) {
    SmallVector<CallBase *> Pending = Others && !EveryCall ? SmallVector<CallBase *>() : callsIn(F);
    // From the last call up, since inlining moves all that follows the call to a new block.
    while (!Pending.empty()) {
      CallBase &Call = *Pending.pop_back_val();
      if (!isWorthInlining(Call, Placer, Growth, Others) || (!EveryCall && callsLibrary(Call)))
        continue;
      unsigned Size = Placer.summary(*Call.getCalledFunction()).Size;
      // For any other callee, inlining makes the copy an alloca.
      Description Copy{"argument", Call.getDebugLoc(),
                       Call.getCalledFunction()->onlyReadsMemory() ? bytesPassedOn(Call) : 0};
      InlineFunctionInfo Info;
      if (!InlineFunction(Call, Info, /*MergeAttributes=*/true).isSuccess())
        continue;
      if (Copy.Bytes != 0)
        Dissolved.push_back(std::move(Copy));
      Growth -= Size;
      Changed = true;
      append_range(Pending, Info.InlinedCallSites);
    }
  }
  return Changed;
}
