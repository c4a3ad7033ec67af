// Every difference between the LLVMs that the passes build against. Each is found by testing for the feature, since a
// vendor's snapshot of a version may come before or after any change of that version.

#ifndef SCRATCH_COMPAT_H
#define SCRATCH_COMPAT_H

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/AutoUpgrade.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Triple.h>

#if __has_include(<llvm/Analysis/RuntimeLibcallInfo.h>)
#include <llvm/Analysis/RuntimeLibcallInfo.h>
#define SCRATCH_HAS_RUNTIME_LIBRARY_INFO
#endif

namespace scratch {

/// Calls Newer if its return type compiles for these arguments, else Older. Both are generic lambdas.
template <typename First, typename Second, typename... Types>
auto newerOrOlder(First Newer, Second Older, Types &&...Arguments) {
  if constexpr (std::is_invocable_v<First, Types...>)
    return Newer(std::forward<Types>(Arguments)...);
  else
    return Older(std::forward<Types>(Arguments)...);
}

inline bool isKernel(const llvm::Function &F) {
  using namespace llvm::CallingConv;
  return llvm::is_contained({PTX_Kernel, AMDGPU_KERNEL, SPIR_KERNEL}, F.getCallingConv());
}

template <typename Set, typename Range> void insertAll(Set &Into, Range &&Members) {
  Into.insert(llvm::adl_begin(Members), llvm::adl_end(Members));
}

/// `ptrtoint`, or `ptrtoaddr` where there is one.
inline bool isAddressCast(const llvm::Value &V) {
  const auto *Cast = llvm::dyn_cast<llvm::CastInst>(&V);
  return Cast && Cast->getSrcTy()->isPtrOrPtrVectorTy() && Cast->getDestTy()->isIntOrIntVectorTy();
}

/// What a lifetime marker is about. Before LLVM 22 a size comes first.
inline llvm::Value *markedPointer(const llvm::CallBase &Marker) { return Marker.getArgOperand(Marker.arg_size() - 1); }

inline void findDebugRecords(llvm::Value *Described, llvm::SmallVectorImpl<llvm::DbgVariableRecord *> &Found) {
  newerOrOlder([](auto *V, auto &Records) -> decltype(findDbgUsers(V, Records)) { findDbgUsers(V, Records); },
               [](auto *V, auto &Records) {
                 llvm::SmallVector<llvm::DbgVariableIntrinsic *> Calls;
                 findDbgUsers(Calls, V, &Records);
               },
               Described, Found);
}

enum class Capture { None, ByResult, ByUser };

inline Capture captureBy(const llvm::Use &Pointer, const llvm::Value &Object) {
  return newerOrOlder(
      [](const auto &U, const auto *Base) -> decltype(DetermineUseCaptureKind(U, Base), Capture()) {
        auto Info = DetermineUseCaptureKind(U, Base);
        if (capturesAnything(Info.UseCC))
          return Capture::ByUser;
        return capturesAnything(Info.ResultCC) ? Capture::ByResult : Capture::None;
      },
      [](const auto &U, const auto * /*Base*/) {
        auto Kind = DetermineUseCaptureKind(U, {});
        if (Kind == decltype(Kind)::NO_CAPTURE)
          return Capture::None;
        return Kind == decltype(Kind)::PASSTHROUGH ? Capture::ByResult : Capture::ByUser;
      },
      Pointer, &Object);
}

/// The intrinsic that a descriptor names. LLVM 21 renamed NVPTX's barriers.
inline llvm::Intrinsic::ID intrinsicNamed(llvm::StringRef Name) {
  llvm::Intrinsic::ID ID = llvm::Intrinsic::lookupIntrinsicID(Name);
  if (ID == llvm::Intrinsic::not_intrinsic && Name == "llvm.nvvm.barrier.cta.sync.all")
    return llvm::Intrinsic::lookupIntrinsicID("llvm.nvvm.barrier.sync");
  return ID;
}

/// Calls a generic lambda with the triple, or with its text if that is what the lambda's return type compiles for.
template <typename Lambda> auto withTriple(const llvm::Triple &Parsed, Lambda Call) {
  return newerOrOlder(Call, [&](const auto &Same) { return Call(Same.str()); }, Parsed);
}

/// Null if this LLVM has none.
inline const llvm::Target *backEndOf(const llvm::Triple &Parsed) {
  std::string Ignored;
  return withTriple(Parsed, [&](const auto &T) -> decltype(llvm::TargetRegistry::lookupTarget(T, Ignored)) {
    return llvm::TargetRegistry::lookupTarget(T, Ignored);
  });
}

/// The triple's data layout. Older LLVMs know it only in the back end, which OfBackEnd asks.
template <typename Lambda> std::string layoutOfTriple(const llvm::Triple &Parsed, Lambda OfBackEnd) {
  return newerOrOlder([](const auto &T) -> decltype(T.computeDataLayout()) { return T.computeDataLayout(); }, OfBackEnd,
                      Parsed);
}

template <typename Manager>
void addRuntimeLibraryInfo([[maybe_unused]] Manager &Passes, [[maybe_unused]] const llvm::Triple &Parsed) {
#ifdef SCRATCH_HAS_RUNTIME_LIBRARY_INFO
  Passes.add(new llvm::RuntimeLibraryInfoWrapper(Parsed));
#endif
}

template <typename ModuleType> using AnnotationUpgrade = decltype(UpgradeNVVMAnnotations(std::declval<ModuleType &>()));

/// Whether NVPTX reads launch bounds and register caps from `!nvvm.annotations`, and ignores such attributes.
constexpr bool ReadsAnnotations = !llvm::is_detected<AnnotationUpgrade, llvm::Module>::value;

/// An NVPTX that reads annotations caches them, and their absence, at the first question about a function. Only the end
/// of code generation empties that cache, so this generates code for the module while all its contents are elsewhere.
inline void forgetAnnotations(llvm::Module &M) {
  llvm::Triple Parsed(M.getTargetTriple());
  const llvm::Target *BackEnd = backEndOf(Parsed);
  auto Create = [&](const auto &T) -> decltype(BackEnd->createTargetMachine(T, "", "", {}, std::nullopt)) {
    return BackEnd->createTargetMachine(T, "", "", {}, std::nullopt);
  };
  std::unique_ptr<llvm::TargetMachine> Machine(BackEnd ? withTriple(Parsed, Create) : nullptr);
  llvm::raw_null_ostream Nowhere;
  llvm::legacy::PassManager Passes;
  if (!Machine || Machine->addPassesToEmitFile(Passes, Nowhere, nullptr, llvm::CodeGenFileType::AssemblyFile))
    return;
  auto MoveAll = [](llvm::Module &From, llvm::Module &To) {
    To.getFunctionList().splice(To.end(), From.getFunctionList());
    for (llvm::GlobalVariable &Variable : make_early_inc_range(From.globals())) {
      From.removeGlobalVariable(&Variable);
      To.insertGlobalVariable(&Variable);
    }
    for (llvm::GlobalAlias &Alias : make_early_inc_range(From.aliases())) {
      From.removeAlias(&Alias);
      To.insertAlias(&Alias);
    }
  };
  llvm::Module Elsewhere("", M.getContext());
  MoveAll(M, Elsewhere);
  Passes.run(M);
  MoveAll(Elsewhere, M);
}

/// Shows the passes a module in the form that LLVM 22 gives it, and hands back what its own LLVM needs.
class CurrentForm {
public:
  explicit CurrentForm(llvm::Module &M) : M(M) {
    // LLVM 20 gives the triple as text.
    const llvm::Triple &Parsed{llvm::Triple(M.getTargetTriple())};
    if (ReadsAnnotations && Parsed.isNVPTX())
      liftAnnotations();
    if (Parsed.isNVPTX() || Parsed.isAMDGPU() || Parsed.isSPIRV())
      markOnlyAllocas();
  }

  /// Whether this has changed what a cached analysis may hold.
  bool changedCode() const { return ChangedCode; }

  void restore(bool Changed) {
    if constexpr (ReadsAnnotations) {
      if (!llvm::Triple(M.getTargetTriple()).isNVPTX())
        return;
      for (llvm::Function &F : M)
        Changed |= lowerAttributes(F);
      if (Changed)
        forgetAnnotations(M);
    }
  }

private:
  /// Each is the attribute `nvvm.KEY`. The first two have an annotation for each axis.
  static constexpr llvm::StringLiteral Keys[] = {"maxntid", "reqntid", "minctasm", "maxnreg"};

  static llvm::SmallVector<std::string, 3> annotationsOf(llvm::StringRef Key) {
    if (!Key.ends_with("ntid"))
      return {Key.str()};
    return {(Key + "x").str(), (Key + "y").str(), (Key + "z").str()};
  }

  /// Calls Visit with each node of `!nvvm.annotations` that is about a function, and the index of each of its keys.
  template <typename Lambda> void forEachAnnotation(Lambda Visit) {
    if (llvm::NamedMDNode *All = M.getNamedMetadata("nvvm.annotations"))
      for (llvm::MDNode *Node : All->operands())
        for (unsigned Index = 1; Index + 1 < Node->getNumOperands(); Index += 2)
          if (auto *F = llvm::mdconst::dyn_extract_or_null<llvm::Function>(Node->getOperand(0)))
            if (auto *Key = llvm::dyn_cast_or_null<llvm::MDString>(Node->getOperand(Index)))
              Visit(*F, Key->getString(), Node->getOperand(Index + 1));
  }

  void liftAnnotations() {
    forEachAnnotation([&](llvm::Function &F, llvm::StringRef Key, const llvm::MDOperand &Value) {
      auto *Number = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(Value);
      Annotated[F.getName()].try_emplace(Key, Number ? Number->getZExtValue() : 0);
    });
    for (auto &[Name, Numbers] : Annotated) {
      llvm::Function *F = M.getFunction(Name);
      if (F && Numbers.lookup("kernel") == 1 && !isKernel(*F)) {
        F->setCallingConv(llvm::CallingConv::PTX_Kernel);
        for (llvm::User *U : F->users())
          if (auto *Call = llvm::dyn_cast<llvm::CallBase>(U); Call && Call->getCalledOperand() == F)
            Call->setCallingConv(llvm::CallingConv::PTX_Kernel);
        ChangedCode = true;
      }
      for (llvm::StringRef Key : Keys)
        if (std::string Text = asAttribute(Name, Key); F && !Text.empty())
          F->addFnAttr(("nvvm." + Key).str(), Text);
    }
  }

  /// What a function's annotations said at the start, such as `16,8`; empty if nothing.
  std::string asAttribute(llvm::StringRef Function, llvm::StringRef Key) const {
    auto Found = Annotated.find(Function);
    std::string Text, Ones;
    for (const std::string &Annotation : annotationsOf(Key)) {
      if (uint64_t Number = Found == Annotated.end() ? 0 : Found->second.lookup(Annotation))
        Text += std::exchange(Ones, "") + std::to_string(Number) + ",";
      else
        Ones += "1,";
    }
    return llvm::StringRef(Text).rtrim(',').str();
  }

  bool lowerAttributes(llvm::Function &F) {
    bool Differs = false;
    for (llvm::StringRef Key : Keys) {
      std::string Name = ("nvvm." + Key).str();
      llvm::StringRef Text = F.getFnAttribute(Name).getValueAsString();
      if (Text.empty() || Text == asAttribute(F.getName(), Key))
        continue;
      Differs = true;
      removeAnnotations(F, Key);
      for (const std::string &Annotation : annotationsOf(Key)) {
        auto [First, Rest] = Text.split(',');
        if (unsigned Number = 0; !First.trim().getAsInteger(10, Number))
          annotate(F, Annotation, Number);
        Text = Rest;
      }
    }
    return Differs;
  }

  void removeAnnotations(llvm::Function &F, llvm::StringRef Key) {
    llvm::NamedMDNode *All = M.getOrInsertNamedMetadata("nvvm.annotations");
    llvm::SmallVector<llvm::MDNode *> Nodes(All->operands());
    All->clearOperands();
    for (llvm::MDNode *Node : Nodes) {
      llvm::SmallVector<llvm::Metadata *> Kept(Node->operands());
      if (Kept.size() % 2 == 1 && llvm::mdconst::dyn_extract_or_null<llvm::Function>(Kept[0]) == &F)
        for (size_t End = Kept.size(); End > 1; End -= 2)
          if (auto *Name = llvm::dyn_cast_or_null<llvm::MDString>(Kept[End - 2]);
              Name && Name->getString().starts_with(Key))
            Kept.erase(Kept.begin() + End - 2, Kept.begin() + End);
      if (Kept.size() > 1)
        All->addOperand(llvm::MDNode::get(M.getContext(), Kept));
    }
  }

  void annotate(llvm::Function &F, llvm::StringRef Key, unsigned Number) {
    llvm::LLVMContext &Context = M.getContext();
    auto *Value = llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(Context), Number));
    M.getOrInsertNamedMetadata("nvvm.annotations")
        ->addOperand(
            llvm::MDNode::get(Context, {llvm::ValueAsMetadata::get(&F), llvm::MDString::get(Context, Key), Value}));
  }

  /// A marker that has a size may be about any pointer. Without it an object only lives longer, as long as its other
  /// markers go too.
  void markOnlyAllocas() {
    for (llvm::Function &F : M) {
      llvm::SmallVector<llvm::LifetimeIntrinsic *> Markers;
      for (llvm::Instruction &I : instructions(F))
        if (auto *Marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(&I); Marker && Marker->arg_size() == 2)
          Markers.push_back(Marker);
      llvm::SmallVector<const llvm::Value *> Unclear;
      for (llvm::LifetimeIntrinsic *Marker : Markers)
        if (const llvm::Value *Pointer = markedPointer(*Marker); !llvm::isa<llvm::AllocaInst>(Pointer)) {
          Unclear.push_back(Pointer);
          getUnderlyingObjects(Pointer, Unclear, nullptr, /*MaxLookup=*/0);
        }
      llvm::SmallPtrSet<const llvm::Value *, 8> Unmarked(Unclear.begin(), Unclear.end());
      for (llvm::LifetimeIntrinsic *Marker : Markers)
        if (Unmarked.contains(markedPointer(*Marker)))
          Marker->eraseFromParent();
      ChangedCode |= !Unclear.empty();
    }
  }

  llvm::Module &M;
  /// By the function's name, which stays when the passes replace a kernel.
  llvm::StringMap<llvm::StringMap<uint64_t>> Annotated;
  bool ChangedCode = false;
};

} // namespace scratch

#endif
