//===- Escapes.cpp - Values kept where the collector cannot see -----------===//

#include "MRubyAPI/Escapes.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast::mrubyapi {

static bool isCallOf(const Value *V, ArrayRef<StringRef> Names) {
  const auto *Call = dyn_cast<CallBase>(V);
  return Call && Call->getCalledFunction() &&
         is_contained(Names, sourceName(*Call->getCalledFunction()));
}

bool isScannedStruct(StringRef Tag) {
  return is_contained({"RBasic", "RObject", "RClass", "RArray", "RString",
                       "RHash", "RRange", "RProc", "REnv", "RFiber", "RBreak",
                       "RException", "RData", "mrb_state", "mrb_context",
                       "mrb_callinfo", "mrb_gc", "mrb_range_edges",
                       "mrb_shared_array"},
                      Tag);
}

static bool isStandardMember(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  return Call && !Call->arg_empty() &&
         isOfStandardLibrary(*Call->getCalledOperand());
}

const Value *ownerOf(const Value *Address) {
  const Value *Base = getUnderlyingObject(Address);
  if (isStandardMember(Base))
    return ownerOf(cast<CallBase>(Base)->getArgOperand(0));
  const auto *Load = dyn_cast<LoadInst>(Base);
  if (!Load || !structOfField(Address).empty())
    return Address;
  const Value *Pointer = Load->getPointerOperand();
  StringRef Tag = structOfField(Pointer);
  return isa<GlobalValue>(Pointer) || !(Tag.empty() || isScannedStruct(Tag))
             ? Pointer
             : Address;
}

Place placeOf(const Value *Address) {
  Address = ownerOf(Address);
  if (const auto *Global = dyn_cast<GlobalValue>(getUnderlyingObject(Address)))
    return {Global, nullptr};
  const auto *GEP = dyn_cast<GEPOperator>(Address);
  if (!GEP)
    return {};
  const Value *Base = GEP->getPointerOperand();
  if (structOfField(Base) == structOfField(GEP))
    return placeOf(Base);
  return {GEP->getSourceElementType(), *std::prev(GEP->idx_end())};
}

std::string describePlace(const Value *Address) {
  if (const auto *Global = dyn_cast<GlobalValue>(getUnderlyingObject(Address)))
    return "the global '" + demangle(Global->getName()) + "'";
  StringRef Tag = structOfField(Address);
  return Tag.empty() ? "C memory" : ("a struct '" + Tag + "'").str();
}

/// The places whose contents \p F reads and registers, or stores in an object.
static SmallVector<Place> placesRegisteredBy(Function &F,
                                             const Summaries &Callees) {
  SmallVector<Place> Places;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      continue;
    Effects E = Callees.effectsOf(*Call);
    for (Use &U : Call->args()) {
      if (!(E.roles(U.getOperandNo()) & Stored))
        continue;
      // Look through mrb_obj_value, for a field that is a pointer.
      Value *Kept = U;
      if (auto *Part = dyn_cast<ExtractValueInst>(Kept))
        Kept = Part->getAggregateOperand();
      if (isCallOf(Kept, {"mrb_obj_value"}))
        Kept = cast<CallBase>(Kept)->getArgOperand(0);
      if (auto *Load = dyn_cast<LoadInst>(Kept))
        if (Place From = placeOf(Load->getPointerOperand()); From.first)
          Places.push_back(From);
    }
  }
  return Places;
}

EscapeFinder::EscapeFinder(Module &M, const Summaries &Callees) {
  for (Function &F : M) {
    if (Callees.apiName(&F) == "mrb_gc_mark")
      Marks = !F.use_empty();
    // What a function registers after its own store excuses no other store.
    for (const Place &Kept : placesRegisteredBy(F, Callees)) {
      bool IsOwn = any_of(instructions(F), [&](Instruction &I) {
        return isa<StoreInst>(I) && placeOf(I.getOperand(1)) == Kept;
      });
      Registered.insert({Kept, IsOwn ? &F : nullptr});
    }
  }
}

/// Whether the memory at \p Address may outlast the call that writes it.
static bool isLasting(const Value *Address, unsigned Depth = 3) {
  SmallVector<const Value *> Bases;
  getUnderlyingObjects(Address, Bases);
  return any_of(Bases, [&](const Value *Base) {
    if (isa<GlobalValue>(Base))
      return true;
    if (const auto *Load = dyn_cast<LoadInst>(Base)) {
      const Value *Pointer = Load->getPointerOperand();
      StringRef Tag = structOfField(Pointer);
      // DATA_PTR, mrb->ud, or the 'd' of mrb_get_args.
      if (isScannedStruct(Tag))
        return Tag == "RData" || Tag == "mrb_state";
      if (isa<AllocaInst>(Pointer))
        return any_of(Pointer->users(), [](const User *U) {
          return isCallOf(U, {"mrb_get_args"});
        });
      return Depth > 0 && isLasting(Pointer, Depth - 1);
    }
    if (isa<CallBase>(Base))
      return !isCallOf(Base, {"mrb_alloca", "mrb_temp_alloc"}) &&
             none_of(Base->users(), [](const User *U) {
               return isCallOf(U, {"mrb_free", "free", "operator delete"}) &&
                      !isa<UnreachableInst>(
                          cast<Instruction>(U)->getParent()->getTerminator());
             });
    const auto *Parameter = dyn_cast<Argument>(Base);
    if (!Parameter || Depth == 0)
      return false;
    const Function *F = Parameter->getParent();
    if (F->use_empty())
      return true;
    return any_of(F->users(), [&](const User *U) {
      const auto *Call = dyn_cast<CallBase>(U);
      return Call && Call->getCalledFunction() == F &&
             isLasting(Call->getArgOperand(Parameter->getArgNo()), Depth - 1);
    });
  });
}

bool EscapeFinder::isUnscanned(const FunctionValues &Values,
                               const Escape &E) const {
  if (Registered.contains({placeOf(E.Address), nullptr}) ||
      Registered.contains({placeOf(E.Address), &Values.function()}))
    return false;
  const Value *Base = getUnderlyingObject(E.Address);
  if (isa<GlobalValue>(Base))
    return true;
  StringRef Tag = structOfField(E.Address);
  if (Marks || isScannedStruct(Tag) || isInBufferOf("RArray", E.Address, true))
    return false;
  // Memory of no known type may well be part of an object.
  bool IsBox = isCallOf(E.Address, {"malloc", "calloc", "operator new"}) ||
               isCallOf(Base, {"mrb_data_get_ptr"});
  if (Tag.empty() && !IsBox && !isInBufferOf("RData", E.Address))
    return false;
  // An object's data may point back at the object.
  return !isEquivalent(Values.objectBehind(E.Address),
                       Values.holderOf(E.Kept)) &&
         isLasting(E.Address);
}

/// Whether the function also gives \p Holder's object to a container or to
/// mrb_gc_register, or makes it the owner of some data.
static bool isKeptOtherwise(const FunctionValues &Values, Value *Holder) {
  auto IsSame = [&](const Value *V) {
    Value *Other = Values.holderOf(V);
    if (auto *Load = dyn_cast_or_null<LoadInst>(Other))
      if (Values.localOf(Load->getPointerOperand()) == Holder)
        return true;
    return Other && (isEquivalent(Other, Holder) ||
                     is_contained(Values.originsOf(Other), Holder));
  };
  for (Instruction &I : instructions(Values.function())) {
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      Value *Address = Store->getPointerOperand();
      if (structOfField(Address) == "RData" && IsSame(Address))
        return true;
      continue;
    }
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      continue;
    if ((isCallOf(Call, {"mrb_data_init"}) && IsSame(Call->getArgOperand(0))) ||
        (Call == Holder && isCallOf(Call, {"mrb_data_object_alloc"})))
      return true;
    for (Use &U : Call->args())
      if ((Values.effects(*Call).roles(U.getOperandNo()) & Stored) && IsSame(U))
        return true;
  }
  return false;
}

/// Whether \p Stored may be an object that nothing keeps for good.
static bool mayBeMortal(const FunctionValues &Values, Value *Stored) {
  return !Values.isInterior(Stored) &&
         any_of(Values.originsOf(Stored), [&](Value *Origin) {
           Source From = Values.origins().lookup(Origin);
           // A stable pointer is a class, or a parameter of unknown type.
           return From != Source::Immediate && From != Source::Slot &&
                  (From != Source::Stable ||
                   Values.locator().carriesValue(Origin));
         });
}

/// The local variable whose object \p Call adds to a C++ container, or null.
static Value *addedBy(const FunctionValues &Values, CallBase &Call) {
  if (!isStandardMember(&Call) ||
      !isCallOf(&Call, {"push", "push_back", "push_front", "insert", "emplace",
                        "emplace_back", "emplace_front", "insert_or_assign"}))
    return nullptr;
  auto *Local = dyn_cast<AllocaInst>(*std::prev(Call.arg_end()));
  if (!Local || Local->getAllocatedType() != Values.locator().valueType())
    return nullptr;
  bool IsMortal = any_of(Values.usesOf(Local), [&](Use *U) {
    auto *Store = dyn_cast<StoreInst>(U->getUser());
    return Store ? Values.locator().carriesValue(Store) &&
                       mayBeMortal(Values, Store->getValueOperand())
                 : isCallOf(U->getUser(), {"mrb_get_args"});
  });
  return IsMortal ? Local : nullptr;
}

SmallVector<Escape> EscapeFinder::find(const FunctionValues &Values) const {
  SmallVector<Escape> Found;
  for (Instruction &I : instructions(Values.function())) {
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      if (Values.holderUsedBy(Store->getOperandUse(0)) &&
          mayBeMortal(Values, Store->getValueOperand()))
        Found.push_back({&I, ownerOf(Store->getPointerOperand()),
                         Store->getValueOperand()});
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      if (Value *Local = addedBy(Values, *Call))
        Found.push_back({&I, ownerOf(Call->getArgOperand(0)), Local});
    }
  }
  erase_if(Found, [&](const Escape &E) {
    return !isUnscanned(Values, E) ||
           isKeptOtherwise(Values, Values.holderOf(E.Kept));
  });
  return Found;
}

} // namespace holdfast::mrubyapi
