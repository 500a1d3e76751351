//===- Summarise.cpp - The effects of one body ----------------------------===//

#include "MRubyAPI/Summarise.h"
#include "MRubyAPI/Escapes.h"
#include "MRubyAPI/Fate.h"
#include "MRubyAPI/Growth.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast::mrubyapi {

static SmallVector<ReturnInst *, 2> returnsOf(Function &F) {
  SmallVector<ReturnInst *, 2> Returns;
  for (BasicBlock &BB : F)
    if (auto *Return = dyn_cast<ReturnInst>(BB.getTerminator()))
      Returns.push_back(Return);
  return Returns;
}

static void summariseCalls(const FunctionValues &Values, Effects &E) {
  Function &F = Values.function();
  df_iterator_default_set<BasicBlock *> Returning;
  for (ReturnInst *Return : returnsOf(F))
    for ([[maybe_unused]] BasicBlock *BB :
         inverse_depth_first_ext(Return->getParent(), Returning))
      ;

  for (Instruction &I : instructions(F)) {
    if (const Value *Index = Values.restoredIndex(I)) {
      if (const auto *A = dyn_cast<Argument>(Index))
        E.Arguments[A->getArgNo()] |= RestoredTo;
      else
        E.RestoresOuter |= isa<LoadInst>(Index) && !Values.saveBit(Index);
    }
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      continue;
    const Effects &Callee = Values.effects(*Call);
    if (const auto *Callback = dyn_cast<Argument>(Call->getCalledOperand())) {
      E.Arguments[Callback->getArgNo()] |= Called;
      continue;
    }
    E.Worst = std::max(E.Worst, Returning.contains(I.getParent())
                                    ? Callee.Worst
                                    : std::min(Callee.Worst, Hazard::Raises));
    E.Closes |= Callee.Closes;
    E.MovesStack |= Callee.MovesStack && Returning.contains(I.getParent());
    E.MovesFrames |= Callee.MovesFrames && Returning.contains(I.getParent());
  }
  for (Instruction *Save : Values.saves())
    E.SavesOuter |= any_of(Save->users(), [&](User *U) {
      return isa<ReturnInst, StoreInst>(U) &&
             !Values.restoredIndex(*cast<Instruction>(U));
    });
}

static void summariseParameters(const FunctionValues &Values, Effects &E) {
  auto Add = [&](const Value *V, unsigned Roles) {
    if (const auto *A = dyn_cast_or_null<Argument>(Values.holderOf(V)))
      E.Arguments[A->getArgNo()] |= Roles;
  };
  for (Instruction &I : instructions(Values.function())) {
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      for (Use &U : Call->args()) {
        unsigned Roles = Values.effects(*Call).roles(U.getOperandNo());
        Add(U, Roles & (Kept | Published | Unlinked | Resized | Refitted |
                        Barrier));
        if (isa<Argument>(U))
          Add(U, Roles & (State | SetUnrooted | SetRemoved | SetInArena));
      }
    } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
      Add(Store->getValueOperand(), Published);
      Field To = Values.locator().types().fieldAt(Store->getPointerOperand());
      if (To.is("RArray", "ptr") || To.is("RString", "ptr"))
        Add(To.Base, Resized);
      E.MovesStack |= To.is("mrb_context", "stbase");
      E.MovesFrames |= To.is("mrb_context", "cibase");
      if (isInBufferOf("RArray", Store->getPointerOperand()) ||
          (Values.locator().carriesValue(Store) &&
           structOfField(Store->getPointerOperand()).empty()))
        Add(Store->getPointerOperand(), Unlinked);
    } else if (structOfField(&I) == "mrb_state" &&
               isa<Argument>(I.getOperand(0))) {
      Add(&I, State);
    }
  }
  for (Argument &A : Values.function().args()) {
    if (!Values.holderOf(&A) || (E.roles(A.getArgNo()) & State))
      continue;
    Fate IfRemoved = follow(Values, &A, Source::Removed);
    if (IfRemoved.IsStored)
      Add(&A, Stored);
    if (IfRemoved.Lost)
      Add(&A, follow(Values, &A, Source::Element).Lost
                  ? UsedLate | UsedAfterRuby
                  : UsedLate);
  }
}

/// The source of a value that is from \p A on some paths and \p B on others.
static Source merge(Source A, Source B) {
  auto [Low, High] = std::minmax(A, B);
  bool InArena = High == Source::Fresh || High == Source::Rooted;
  return InArena && (Low == Source::Stable || Low == Source::Slot)
             ? Source::Unknown
             : High;
}

static bool returnsClass(const Function &F) {
  const DISubprogram *Declared = F.getSubprogram();
  return Declared && Declared->getType()->getTypeArray().size() &&
         isPointerTo("RClass", Declared->getType()->getTypeArray()[0]);
}

/// Whether \p Element is read from a container that a C struct has.
static bool isFromPrivateStore(const FunctionValues &Values, Value *Element) {
  auto *Read = dyn_cast<Instruction>(Element);
  auto *Container =
      dyn_cast_or_null<LoadInst>(Read ? Values.containerOf(*Read) : nullptr);
  StringRef Tag =
      Container ? structOfField(Container->getPointerOperand()) : "";
  return !Tag.empty() && !isScannedStruct(Tag);
}

/// What keeps the value of \p Origin alive once the function has returned it.
static Source sourceForCaller(const FunctionValues &Values, Value *Origin) {
  Source From = Values.origins().lookup(Origin);
  if (From == Source::Local || isa<Argument>(Origin))
    return Source::Slot;
  if (From <= Source::Stable)
    return From;
  Fate Outcome = follow(Values, Origin, From);
  if (Outcome.ReturnedLoose)
    return Source::Removed;
  if (Outcome.IsStored)
    return Source::Slot;
  if (From == Source::Removed)
    return Source::Rooted;
  // A class is taken to keep its name, and a C struct its container's elements.
  if (From == Source::Element &&
      (returnsClass(Values.function()) || isFromPrivateStore(Values, Origin)))
    return Source::Slot;
  return From == Source::Fresh && !Values.isPrivate(Origin) ? Source::Rooted
                                                            : From;
}

static void summariseResult(const FunctionValues &Values, Effects &E) {
  SmallVector<ReturnInst *, 2> Returns = returnsOf(Values.function());
  for (ReturnInst *Return : Returns) {
    if (!Return->getNumOperands())
      return;
    Value *Returned = Return->getReturnValue();
    if (Returns.size() == 1 && Values.saveBit(Returned)) {
      E.Result = Source::ArenaIndex;
      return;
    }
    Value *Holder = Values.holderUsedBy(Return->getOperandUse(0));
    if (!Holder)
      continue;
    E.Interior |= Values.isInterior(Returned);
    if (auto *A = dyn_cast<Argument>(Holder); A && Returns.size() == 1) {
      E.Result = Source::Argument;
      E.Arguments[A->getArgNo()] |= Subject;
      return;
    }
    for (Value *Origin : Values.originsOf(Holder)) {
      // A pointer parameter need not be an object at all.
      if (isa<Argument>(Origin) && Returned->getType()->isPointerTy() &&
          !Values.locator().carriesValue(Origin))
        E.Interior = true;
      Source From = sourceForCaller(Values, Origin);
      E.Result = merge(E.Result, From);
      if (From == Source::Element && !E.find(Subject))
        if (auto *A = dyn_cast_or_null<Argument>(
                Values.containerOf(*cast<Instruction>(Origin))))
          E.Arguments[A->getArgNo()] |= Subject;
    }
  }
}

static void summariseOutputs(const FunctionValues &Values, Effects &E) {
  for (Instruction &I : instructions(Values.function())) {
    auto *Store = dyn_cast<StoreInst>(&I);
    if (!Store || !Values.locator().carriesValue(Store))
      continue;
    auto *Output =
        dyn_cast<Argument>(Store->getPointerOperand()->stripPointerCasts());
    if (!Output)
      continue;
    E.Arguments[Output->getArgNo()] |= SetUnrooted;
    for (Value *Origin : Values.originsOf(Store->getValueOperand())) {
      Source From = Values.origins().lookup(Origin);
      if (From > Source::Stable && From != Source::Local &&
          follow(Values, Origin, From).LooseOutputs.contains(Output))
        E.Arguments[Output->getArgNo()] |= SetRemoved;
    }
  }
}

/// Notes the parameters that point to a struct in which a new object is left.
static void summariseStructs(const FunctionValues &Values, Effects &E) {
  for (Instruction &I : instructions(Values.function())) {
    auto *Store = dyn_cast<StoreInst>(&I);
    if (!Store || !Values.locator().carriesValue(Store))
      continue;
    auto *Struct = dyn_cast<Argument>(
        Store->getPointerOperand()->stripInBoundsConstantOffsets());
    if (Struct &&
        any_of(Values.originsOf(Store->getValueOperand()), [&](Value *Origin) {
          return is_contained({Source::Fresh, Source::Rooted, Source::Unknown},
                              Values.origins().lookup(Origin)) &&
                 !Values.hasRole(Origin, Stored);
        }))
      E.Arguments[Struct->getArgNo()] |= SetInArena;
  }
}

Effects summarise(const FunctionValues &Values) {
  Effects E;
  E.Arguments.resize(Values.function().arg_size());
  E.Grows = growthOf(Values);
  summariseCalls(Values, E);
  summariseParameters(Values, E);
  summariseResult(Values, E);
  summariseOutputs(Values, E);
  summariseStructs(Values, E);
  return E;
}

} // namespace holdfast::mrubyapi
