// Sums up what lies below each function, once for each component of the call graph, from the leaves up.

#include "place/object.h"
#include "place/placer.h"

#include <llvm/ADT/SCCIterator.h>

using namespace llvm;
using namespace scratch;

namespace {

/// A tree with this many shared variables is taken to leave no room, which bounds the cost of joining their sets.
constexpr unsigned MostSharedVariables = 1024;

/// Unlike LLVM's call graph, these also have an edge for a call with the wrong signature, as the back end does.
struct CallNode {
  Function *F = nullptr;
  SmallVector<CallNode *, 2> Callees;
};

uint64_t bytesOf(const GlobalVariable &Variable) {
  Type *Contents = Variable.getValueType();
  return Contents->isSized() ? Variable.getDataLayout().getTypeAllocSize(Contents).getKnownMinValue() : 0;
}

bool isDynamic(const GlobalVariable &Variable) { return bytesOf(Variable) == 0 || Variable.isDeclaration(); }

bool declaresDynamicShared(const Module &M, unsigned SharedSpace) {
  return any_of(M.globals(), [&](const GlobalVariable &Variable) {
    return Variable.getAddressSpace() == SharedSpace && isDynamic(Variable);
  });
}

/// The attribute of a kernel whose module declared dynamic shared memory before it was optimised.
constexpr const char *NearDynamicMark = "scratch-near-dynamic-shared";

/// Padding each to the largest alignment holds in whatever order the back end lays them out.
uint32_t bytesOf(const CallTree::Variables &Shared) {
  Align Widest(WidestPiece);
  for (GlobalVariable *Variable : Shared)
    Widest = std::max(Widest, Variable->getAlign().valueOrOne());
  uint64_t Bytes = Shared.size() < MostSharedVariables ? 0 : UINT64_MAX;
  for (GlobalVariable *Variable : Shared)
    Bytes = SaturatingAdd(Bytes, alignTo(bytesOf(*Variable), Widest));
  return std::min<uint64_t>(Bytes, INT32_MAX);
}

} // namespace

template <> struct llvm::GraphTraits<CallNode *> {
  using NodeRef = CallNode *;
  using ChildIteratorType = CallNode **;
  static NodeRef getEntryNode(NodeRef Root) { return Root; }
  // NOLINTBEGIN(readability-identifier-naming): LLVM sets these names.
  static ChildIteratorType child_begin(NodeRef Node) { return Node->Callees.begin(); }
  static ChildIteratorType child_end(NodeRef Node) { return Node->Callees.end(); }
  // NOLINTEND(readability-identifier-naming)
};

void Inherited::inherit(const Inherited &From) {
  ObjectBytes = SaturatingAdd(ObjectBytes, From.ObjectBytes);
  PassedBytes = SaturatingAdd(PassedBytes, From.PassedBytes);
  HasObjects |= From.HasObjects;
  TestsSpaces |= From.TestsSpaces;
  Convergent |= From.Convergent;
  HasAssembly |= From.HasAssembly;
  IsRayProgram |= From.IsRayProgram;
  UnknownShared |= From.UnknownShared;
  UnknownRegisters |= From.UnknownRegisters;
  HasOpenCallees |= From.HasOpenCallees;
  LeavesCallGraph |= From.LeavesCallGraph;
  UntracedVolatile |= From.UntracedVolatile;
  WaitsForBlocks |= From.WaitsForBlocks;
  LoopsOnCall |= From.LoopsOnCall;
  ObservesBlocks |= From.ObservesBlocks;
}

void CallTree::add(GlobalVariable *Variable) {
  if (SharedVariables && (SharedVariables->contains(Variable) || SharedVariables->size() == MostSharedVariables))
    return;
  if (SharedVariables.use_count() != 1)
    SharedVariables = std::make_shared<Variables>(SharedVariables ? *SharedVariables : Variables());
  SharedVariables->insert(Variable);
}

void CallTree::add(const Summary &Own) {
  for (GlobalVariable *Variable : Own.SharedVariables) {
    add(Variable);
    DynamicShared |= isDynamic(*Variable);
  }
  DynamicShared |= Own.NumbersShared;
  inherit(Own);
}

void CallTree::add(const CallTree &Below) {
  if (!SharedVariables)
    SharedVariables = Below.SharedVariables;
  else if (Below.SharedVariables && Below.SharedVariables != SharedVariables)
    for (GlobalVariable *Variable : *Below.SharedVariables)
      add(Variable);
  DynamicShared |= Below.DynamicShared;
  inherit(Below);
}

void scratch_placer::findCallTrees() {
  std::map<Function *, CallNode> Nodes;
  CallNode Root;
  for (Function &F : M)
    if (!F.isDeclaration()) {
      CallNode *Node = Root.Callees.emplace_back(&Nodes[&F]);
      Node->F = &F;
      for (Function *Callee : summary(F).Callees)
        Node->Callees.push_back(&Nodes[Callee]);
    }
  // The root is the last component.
  for (auto Component = scc_begin(&Root); Component->front() != &Root; ++Component) {
    CallTree Tree;
    Tree.Recursive = Tree.HasOpenCallees = Component.hasCycle();
    for (CallNode *Node : *Component) {
      for (CallNode *Callee : Node->Callees)
        Tree.add(callTree(*Callee->F));
      Tree.add(summary(*Node->F));
    }
    for (CallNode *Node : *Component)
      CallTrees[Node->F] = Tree;
  }
  for (CallNode *Node : Root.Callees)
    if (!isKernel(*Node->F) && Node->F->hasAddressTaken())
      BehindPointers.add(callTree(*Node->F));
  HasSharedForAssembly = hasSharedForAssembly(M, Target);
  DeclaresDynamicShared = declaresDynamicShared(M, Target.shared_space);
}

bool scratch_note_dynamic_shared(scratch_unit *Unit, uint32_t SharedSpace) {
  bool Changed = false;
  if (declaresDynamicShared(Unit->M, SharedSpace))
    for (Function &F : Unit->M)
      if (isKernel(F) && !F.isDeclaration() && !F.hasFnAttribute(NearDynamicMark)) {
        F.addFnAttr(NearDynamicMark);
        Changed = true;
      }
  return Changed;
}

CallTree scratch_placer::treeAround(Function &F) {
  const Summary &Own = summary(F);
  CallTree Tree;
  for (Function *Callee : Own.Callees)
    Tree.add(callTree(*Callee));
  uint64_t Below = Tree.ObjectBytes;
  Tree.add(Own);
  Tree.ObjectBytes = Below;
  return Tree;
}

scratch_surroundings scratch_placer::surroundings(Function &F, StringRef Name) {
  const Summary &Own = summary(F);
  CallTree Tree = treeAround(F);
  scratch_surroundings Result{};
  Result.has_calls = Own.HasCalls;
  Result.convergent = Tree.Convergent;
  Result.has_deferred_loops = Own.HasDeferredLoops;
  Result.vectors_use_stack = Own.VectorsUseStack;
  Result.may_poll = Own.MayPoll;
  Result.cannot_duplicate = Own.CannotDuplicate;
  Result.callee_object_bytes = Tree.ObjectBytes;
  // The rest only matters for shared memory, and for the arguments of kernels.
  if (!isKernel(F))
    return Result;
  Result.callee_object_bytes = SaturatingAdd(Tree.ObjectBytes, Tree.PassedBytes);
  Result.unknown_shared = Tree.UnknownShared || (Tree.HasAssembly && HasSharedForAssembly);
  Result.unknown_registers = Tree.UnknownRegisters || Tree.HasOpenCallees;
  Result.is_ray_program = Tree.IsRayProgram || startsWithAny(Name, Target.ray_programs);
  Result.waits_for_blocks = Tree.WaitsForBlocks || (Tree.LoopsOnCall && Tree.ObservesBlocks) ||
                            (Tree.UnknownRegisters && BehindPointers.WaitsForBlocks);
  Result.dynamic_shared_nearby = DeclaresDynamicShared || F.hasFnAttribute(NearDynamicMark);
  Result.tests_spaces = Tree.TestsSpaces;
  // AMDGPU's back end gives such a kernel the shared variables of all that it might call.
  if (Tree.LeavesCallGraph)
    Tree.add(BehindPointers);
  Result.shared_bytes = Tree.SharedVariables ? bytesOf(*Tree.SharedVariables) : 0;
  Result.dynamic_shared =
      Tree.DynamicShared || any_of(F.args(), [&](Argument &Arg) {
        return Arg.getType()->isPointerTy() && Arg.getType()->getPointerAddressSpace() == Target.shared_space;
      });
  return Result;
}
