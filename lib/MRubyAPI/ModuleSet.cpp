//===- ModuleSet.cpp - The modules that are analysed together -------------===//

#include "MRubyAPI/ModuleSet.h"
#include "MRubyAPI/Effects.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace {
struct CallNode {
  Function *Body = nullptr;
  SmallVector<CallNode *> Callees;
};
} // namespace

template <> struct llvm::GraphTraits<CallNode *> {
  using NodeRef = CallNode *;
  using ChildIteratorType = CallNode **;
  static NodeRef getEntryNode(NodeRef Node) { return Node; }
  static ChildIteratorType child_begin(NodeRef Node) {
    return Node->Callees.begin();
  }
  static ChildIteratorType child_end(NodeRef Node) {
    return Node->Callees.end();
  }
};

namespace holdfast::mrubyapi {

ModuleSet::ModuleSet(ArrayRef<const ValueLocator *> Modules)
    : Modules(Modules) {
  for (const ValueLocator *L : Modules) {
    Locators[&L->module()] = L;
    for (Function &F : L->module())
      if (std::string Name = sourceName(F); isAPI(Name, *L)) {
        APINames[&F] = Name;
        if (!F.isDeclaration())
          APIBodies.push_back(&F);
      }
  }
  indexExports();
  orderBodies();
}

static bool hasCertainBody(const Function &F) {
  return !F.isDeclaration() && !F.isInterposable();
}

static bool haveSameSource(const Function &A, const Function &B) {
  const DISubprogram *X = A.getSubprogram(), *Y = B.getSubprogram();
  return X && Y && X->getFilename() == Y->getFilename() &&
         X->getDirectory() == Y->getDirectory();
}

void ModuleSet::indexExports() {
  for (const ValueLocator *L : Modules)
    for (Function &F : L->module()) {
      if (!hasCertainBody(F) || !F.hasExternalLinkage())
        continue;
      // A build may compile one file for several targets.
      auto [Entry, IsNew] = Exports.try_emplace(F.getName(), &F);
      if (!IsNew && Entry->second && !haveSameSource(*Entry->second, F))
        Entry->second = nullptr;
    }
}

void ModuleSet::orderBodies() {
  MapVector<Function *, CallNode> Nodes;
  for (const ValueLocator *L : Modules)
    for (Function &F : L->module())
      if (hasCertainBody(F) && !L->isHelper(F) && !APINames.contains(&F))
        Nodes[&F].Body = &F;

  CallNode Root;
  for (auto &[Body, Node] : Nodes) {
    Root.Callees.push_back(&Node);
    for (Instruction &I : instructions(Body)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        continue;
      // Besides the callee, a function that is passed may be called.
      for (Value *Operand : Call->operand_values())
        if (Operand == Call->getCalledOperand() || bodyCalledBy(*Call) ||
            callbackOf(*Call))
          if (auto *Found = Nodes.find(bodyOf(Operand)); Found != Nodes.end())
            Node.Callees.push_back(&Found->second);
    }
  }
  for (auto Group = scc_begin(&Root); (*Group).front() != &Root; ++Group) {
    Groups.push_back({{}, Group.hasCycle()});
    for (CallNode *Node : *Group)
      Groups.back().Functions.push_back(Node->Body);
  }
}

void ModuleSet::visitCalleesFirst(
    function_ref<void(Function &, bool IsFinal)> Visit) const {
  for (const CallGroup &Group : Groups)
    for (bool IsFinal : {false, true})
      if (IsFinal || Group.IsRecursive)
        for (Function *F : Group.Functions)
          Visit(*F, IsFinal);
  for (Function *F : APIBodies)
    Visit(*F, true);
}

StringRef ModuleSet::apiName(const Function *F) const {
  auto Found = APINames.find(F);
  return Found == APINames.end() ? StringRef() : Found->second;
}

Function *ModuleSet::bodyOf(const Value *Callee) const {
  const auto *F = dyn_cast_or_null<Function>(Callee);
  if (!F || F->isInterposable())
    return nullptr;
  return F->isDeclaration() ? Exports.lookup(F->getName())
                            : const_cast<Function *>(F);
}

Function *ModuleSet::callbackOf(const CallBase &Call) const {
  StringRef Name = apiName(Call.getCalledFunction());
  if (Name == "mrb_protect_error")
    return bodyOf(Call.getArgOperand(1));
  return Name.ends_with("_foreach")
             ? bodyOf(Call.getArgOperand(Call.arg_size() - 2))
             : nullptr;
}

Function *ModuleSet::bodyCalledBy(const CallBase &Call) const {
  Function *Body = bodyOf(Call.getCalledFunction());
  return Body && Body->arg_size() == Call.getFunctionType()->getNumParams()
             ? Body
             : nullptr;
}

} // namespace holdfast::mrubyapi
