// Runs the analyses of one function in order, and turns what they find into the facts of `ffi.h`.
//
// Objects come first, then each one's offset ranges and origin. A rewrite relies on those, on the lifetimes and on the
// trip counts. Frequencies, uniformity, the workload and register pressure follow, and only costs depend on them.

#include "place/analysis/analysis.h"

#include "place/candidates/candidates.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;
using namespace scratch;

namespace {

LLVMMetadataRef handleOf(const DILocation *Location) { return wrap(const_cast<DILocation *>(Location)); }

/// Printing the instruction itself would number the whole module each time.
std::string outline(const Instruction &I) {
  std::string Text = I.isVolatile() ? "volatile " : "";
  Text += I.getOpcodeName();
  if (auto *Call = dyn_cast<CallBase>(&I); Call && isa<Function>(Call->getCalledOperand()))
    Text += " @" + Call->getCalledOperand()->getName().str();
  return Text;
}

void addAccesses(const Access &A, const Profile &Profile, SmallVectorImpl<scratch_access> &Into) {
  scratch_access Fact{Profile.Frequency.lookup(A.Inst->getParent()),
                      uint32_t(A.end() - A.Offsets.Last),
                      uint32_t(A.Offsets.First),
                      uint32_t(A.Offsets.Last),
                      uint32_t(A.Offsets.Stride),
                      A.Offsets.isConstant() ? SCRATCH_UNIFORMITY_UNIFORM : Profile.Uniformity.lookup(A.pointer()),
                      false,
                      Profile.Uniformity.contains(A.Inst->getParent())};
  if (A.Bytes == 0) {
    // It becomes a loop, taken here to cover half of what it could.
    Fact.bytes = Fact.stride =
        A.Offsets.alignment() >= WordBytes && A.Limit - A.Offsets.First >= WordBytes ? WordBytes : 1;
    Fact.last = A.Limit - Fact.bytes - (A.Limit - A.Offsets.First) % Fact.bytes;
    Fact.frequency *= std::max(1.0, double(A.Limit - A.Offsets.First) / (2 * Fact.bytes));
    if (Fact.bytes != 1) {
      scratch_access Tail = Fact;
      Tail.bytes = Tail.stride = 1, Tail.last = A.Limit - 1, Tail.writes = A.Writes;
      Tail.frequency = Profile.Frequency.lookup(A.Inst->getParent());
      Into.push_back(Tail);
    }
  }
  for (bool Writes : {false, true})
    if (Writes ? A.Writes : A.Reads) {
      Fact.writes = Writes;
      Into.push_back(Fact);
    }
}

} // namespace

scratch_analysis::scratch_analysis(scratch_placer &Placer, Function &Original, Function &Body,
                                   std::vector<Description> Dissolved)
    : Placer(Placer), Original(&Original), Body(&Body), Dissolved(std::move(Dissolved)) {
  Facts.surroundings = Placer.surroundings(Body, Original.getName());
  Facts.is_reshaped = Body.hasMetadata(ReshapedMark);
  SmallVector<scratch_variable> Variables;
  for (const Description &Variable : this->Dissolved)
    Variables.push_back(publish(Variable));
  Facts.dissolved = keep<scratch_variable>(Variables);
  Facts.dissolved_count = Variables.size();
  if (Placer.summary(Body).HasObjects || &Body != &Original || Facts.is_reshaped)
    analyse();
}

scratch_analysis::~scratch_analysis() {
  if (Body != Original) {
    Placer.forget(*Body);
    Body->eraseFromParent();
  }
}

void scratch_analysis::analyse() {
  const scratch_target &Target = Placer.Target;
  std::vector<BasicBlock *> Blocks;
  append_range(Blocks, ReversePostOrderTraversal(Body));
  Objects = findObjects(Blocks, Target);
  auto &LI = Placer.FAM.getResult<LoopAnalysis>(*Body);
  ScalarEvolution *SE =
      canCountTrips(*Body, Placer.FAM) ? &Placer.FAM.getResult<ScalarEvolutionAnalysis>(*Body) : nullptr;
  Profile Profile;
  bool HidesVolatile = isKernel(*Body) && Placer.treeAround(*Body).UntracedVolatile;
  for (Object &Obj : Objects) {
    Obj.HasVolatile |= Obj.Escapes && HidesVolatile;
    insertAll(Profile.Private, Obj.Pointers);
    if (Obj.hasLayout())
      findOffsetRanges(Obj, SE);
    if (!Obj.isRewritable())
      continue;
    findOrigin(Obj, Target);
    for (const Access &A : Obj.Accesses)
      if (A.Reads && !A.isDynamic())
        Profile.FixedLoads.insert(A.Inst);
  }
  Profile.Frequency = estimateFrequencies(*Body, Blocks, Objects, SE, Target.tuning, Placer.FAM);
  Profile.Uniformity = estimateUniformity(*Body, Blocks, Placer.FAM, Target);
  Profile.DeadEnds = findDeadEnds(Blocks);
  Facts.workload = estimateWorkload(Blocks, Profile, SE, Target);
  if (isKernel(*Body)) {
    std::vector<BasicBlock *> Outside = blocksOutsideColdRegion(Blocks, Objects, Profile, Placer.FAM);
    Facts.has_cold_region = !Outside.empty();
    Facts.without_cold_region = estimateWorkload(Outside, Profile, SE, Target);
  }
  // A cap on the kernel's registers then binds its callees too.
  if (isKernel(*Body) && !Facts.surroundings.unknown_registers && !Target.scalar_file)
    for (Function *Callee : Placer.summary(*Body).Callees)
      Profile.CalleeWords[Callee] = Placer.liveWords(*Callee);
  estimateLiveWords(Blocks, Profile, LI, Target, Facts.workload);

  findLifetimes(Blocks, Objects, Target);
  TripCounts Trips(*Body, Objects, /*Walks=*/SE && Target.batch_size > 0, Target.tuning, Placer.FAM);
  SmallVector<scratch_object, 4> Published;
  for (const Object &Obj : Objects) {
    scratch_traits &Traits = Published.emplace_back(publish(Obj, Profile)).traits;
    Unrollings Loops;
    Traits.unrolling = SE && Obj.isRewritable() ? findUnrollings(Obj, Trips, Loops) : SCRATCH_UNROLLING_NONE;
  }
  Facts.objects = keep<scratch_object>(Published);
  Facts.object_count = Published.size();
}

scratch_variable scratch_analysis::publish(const Description &Variable) {
  return {toText(StringSaver(Arena).save(Variable.Name)), handleOf(Variable.Location), handleOf(Variable.Mention),
          Variable.Bytes};
}

scratch_object scratch_analysis::publish(const Object &Obj, const Profile &Profile) {
  SmallVector<scratch_variable> Variables;
  for (const Variable &V : Obj.Variables)
    Variables.push_back(publish(describe(*V.Alloca)));
  SmallVector<scratch_access> Accesses;
  if (Obj.hasLayout()) {
    for (const Access &A : Obj.Accesses)
      if (!A.OutOfBounds)
        addAccesses(A, Profile, Accesses);
    // A callee is taken to read the object once.
    for (CallBase *Call : Obj.Calls)
      Accesses.push_back({Profile.Frequency.lookup(Call->getParent()), uint32_t(Obj.Bytes), 0, 0, 0,
                          SCRATCH_UNIFORMITY_UNIFORM, false, false});
  }

  const AllocaInst &First = *Obj.Variables.front().Alloca;
  scratch_object Result{};
  scratch_traits &Traits = Result.traits;
  Traits.bytes = Obj.hasLayout() ? Obj.Bytes : 0;
  Traits.alignment = Obj.hasLayout() ? Obj.Alignment.value() : WordBytes;
  Traits.blocker = Obj.Blocker;
  Traits.is_vector_value = First.hasMetadata(VectorValueMark);
  bool Inherits = Obj.Annotation == SCRATCH_ANNOTATION_NONE;
  Traits.annotation = Inherits ? Placer.Annotations.lookup(Original) : Obj.Annotation;
  Traits.origin = Obj.Source.Kind;
  Traits.written_words = Obj.Source.Written.count();
  Result.variable_count = Variables.size();
  Traits.stack_colour = Obj.StackColour;
  Traits.live_across_call = Obj.LiveAcrossCall;
  Traits.fits_vgpr_space = fitsVgprSpace(Obj);
  Traits.has_volatile = Obj.HasVolatile;
  Traits.escapes = Obj.Escapes;
  Traits.can_change_space = Obj.hasLayout() && !Obj.PinnedToSpace;
  Traits.in_vgpr_space = First.getAddressSpace() == Placer.Target.vgpr_space;
  Traits.is_library = all_of(Obj.Variables, [](const Variable &V) { return V.Alloca->hasMetadata(LibraryMark); });
  auto IsInDeadEnd = [&](const Access &A) { return Profile.DeadEnds.contains(A.Inst->getParent()); };
  Traits.is_cold = Traits.is_library || (!Obj.Accesses.empty() && all_of(Obj.Accesses, IsInDeadEnd));
  Result.variables = keep<scratch_variable>(Variables);
  Result.accesses = keep<scratch_access>(Accesses);
  Result.access_count = Accesses.size();
  if (Obj.BlockedBy) {
    Result.blocking_instruction = toText(StringSaver(Arena).save(outline(*Obj.BlockedBy)));
    Result.blocking_location = handleOf(Obj.BlockedBy->getDebugLoc());
  }
  return Result;
}

const scratch_facts *scratch_analysis_facts(scratch_analysis *Analysis) { return &Analysis->Facts; }

void scratch_analysis_free(scratch_analysis *Analysis) { delete Analysis; }
