// Passes a function the fields that it reads of a private object, in place of the object's address.
//
//   call @shade(ptr addrspace(5) %params)    =>    call @shade(float %params.0, i32 %params.4)
//
// Where a callee's pointer names the private address space, the object cannot have a slab, and a large callee with many
// calls cannot be inlined. This is LLVM's own argument promotion, which the standard pipelines stop at two fields.

#include "place/candidates/candidates.h"
#include "unit.h"

#include <llvm/Transforms/IPO/ArgumentPromotion.h>

using namespace llvm;
using namespace scratch;

bool scratch_pass_values(scratch_unit *Unit) {
  // Half of the registers that AMDGPU passes arguments in. The rest would go on the stack.
  constexpr unsigned MostFields = 16;
  auto ReceivesObject = [](Function &F) {
    return F.hasLocalLinkage() && any_of(F.users(), [](User *U) {
             auto *Call = dyn_cast<CallBase>(U);
             return Call && passesObject(*Call);
           });
  };
  if (none_of(Unit->M, ReceivesObject))
    return false;
  Unit->MAM.invalidate(Unit->M, PreservedAnalyses::none());
  auto Promotion = createModuleToPostOrderCGSCCPassAdaptor(ArgumentPromotionPass(MostFields));
  PreservedAnalyses Preserved = Promotion.run(Unit->M, Unit->MAM);
  Unit->MAM.invalidate(Unit->M, Preserved);
  return !Preserved.areAllPreserved();
}
