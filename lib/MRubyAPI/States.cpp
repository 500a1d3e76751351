//===- States.cpp - Find the mrb_state whose arena takes a root -----------===//

#include "MRubyAPI/States.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast::mrubyapi {

/// The parameter that \p U is passed to, if the module defines the callee.
static Argument *parameterOf(const Use &U) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() &&
                 U.getOperandNo() < Callee->arg_size()
             ? Callee->getArg(U.getOperandNo())
             : nullptr;
}

void StatePlaces::add(Value *State) {
  if (isa<Constant>(State) || !State->getType()->isPointerTy() ||
      !States.insert(State).second)
    return;
  // A generic helper's `void *` may be given other things too.
  for (const Use &U : State->uses())
    if (Argument *Parameter = parameterOf(U))
      if (U.getOperandNo() == 0 &&
          all_of(Parameter->getParent()->users(), [&](const User *Caller) {
            return isa<CallBase>(Caller) && isState(Caller->getOperand(0));
          }))
        add(Parameter);

  auto *Load = dyn_cast<LoadInst>(State);
  Value *Address = Load ? Load->getPointerOperand() : nullptr;
  if (isa_and_present<GlobalVariable>(Address))
    Globals.insert(Address);
  else if (auto *Field = dyn_cast_or_null<GEPOperator>(Address))
    if (Field->getNumIndices() == 2 && Field->hasAllConstantIndices())
      Fields.try_emplace(Field->getSourceElementType(), Field);
}

StatePlaces::StatePlaces(Module &M, const Summaries &Callees) {
  const ValueLocator &L = Callees.locator(M);
  for (Function &F : M) {
    if (F.isDeclaration() || L.isHelper(F))
      continue;
    for (Argument &A : F.args())
      if (L.isDeclaredState(A))
        add(&A);
    for (Instruction &I : instructions(F)) {
      if (isa<GetElementPtrInst>(I) && !isa<GEPOperator>(I.getOperand(0)) &&
          structOfField(&I) == "mrb_state")
        add(I.getOperand(0));
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        continue;
      Effects E = Callees.effectsOf(*Call);
      bool IsAPI = !Callees.apiName(Call->getCalledFunction()).empty();
      for (Use &U : Call->args()) {
        if (E.roles(U.getOperandNo()) & State)
          add(U);
        // Every method, and every other callback of mruby's, takes it first.
        if (auto *Callback = dyn_cast<Function>(U); Callback && IsAPI)
          if (!Callback->arg_empty())
            add(Callback->getArg(0));
      }
    }
  }
}

Value *StatePlaces::global() const {
  return Globals.size() == 1 ? Globals.front() : nullptr;
}

const GEPOperator *StatePlaces::fieldOf(const Argument &A,
                                        unsigned Depth) const {
  for (const Use &U : A.uses()) {
    const GEPOperator *Field = nullptr;
    if (const auto *GEP = dyn_cast<GEPOperator>(U.getUser()))
      Field = Fields.lookup(GEP->getSourceElementType());
    else if (const Argument *Next = parameterOf(U); Next && Depth > 0)
      Field = fieldOf(*Next, Depth - 1);
    if (Field)
      return Field;
  }
  return nullptr;
}

StateFinder::StateFinder(const FunctionValues &Values,
                         const StatePlaces &Places)
    : Values(Values), Places(Places) {
  for (Argument &A : Values.function().args())
    if (Places.isState(&A))
      States.push_back(&A);
  size_t Distinct = States.size();
  for (Instruction &I : instructions(Values.function())) {
    if (Places.isState(&I))
      States.push_back(&I);
    if (auto *Call = dyn_cast<CallBase>(&I))
      Distinct += Call->getCalledOperand()->getName().contains("mrb_open");
  }
  HasSeveral = Distinct > 1;
}

Value *StateFinder::loadBefore(Instruction &I) const {
  IRBuilder<> B(&I);
  for (Argument &A : Values.function().args()) {
    // C++ vouches for `this` and for references, and a C pointer may be null.
    bool IsValid =
        A.getDereferenceableBytes() || any_of(A.users(), [&](User *U) {
          return isa<GetElementPtrInst>(U) &&
                 Values.dominators().dominates(U, &I);
        });
    if (const GEPOperator *Field = IsValid ? Places.fieldOf(A) : nullptr)
      return B.CreateLoad(B.getPtrTy(),
                          B.CreateGEP(Field->getSourceElementType(), &A,
                                      {B.getInt32(0), Field->getOperand(2)}));
  }
  return Places.global() ? B.CreateLoad(B.getPtrTy(), Places.global())
                         : nullptr;
}

Value *StateFinder::at(Instruction &I) const {
  // One state's object must never be put in another's arena.
  if (HasSeveral)
    return nullptr;
  if (auto *Call = dyn_cast<CallBase>(&I))
    if (std::optional<unsigned> Index = Values.effects(*Call).find(State))
      return Call->getArgOperand(*Index);
  for (Value *Candidate : States)
    if (Values.dominators().dominates(Candidate, &I))
      return Candidate;
  return loadBefore(I);
}

} // namespace holdfast::mrubyapi
