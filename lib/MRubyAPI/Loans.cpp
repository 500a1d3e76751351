//===- Loans.cpp - Pointers and lengths that can go stale -----------------===//

#include "MRubyAPI/Loans.h"
#include "MRubyAPI/Accessors.h"
#include "MRubyAPI/Escapes.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast::mrubyapi {

/// The fields of mruby's structs that lend something.
static constexpr struct {
  StringLiteral Struct, Name;
  Lent What;
} Lenders[] = {
    {"RArray", "ptr", Lent::ArrayBuffer},
    {"RArray", "len", Lent::ArrayLength},
    {"RString", "ptr", Lent::StringBuffer},
    {"RString", "len", Lent::StringLength},
    {"RHash", "ea", Lent::HashEntries},
    {"hash_table", "ea", Lent::HashEntries},
    {"mrb_callinfo", "stack", Lent::Stack},
    {"mrb_callinfo", "stackent", Lent::Stack},
    {"mrb_context", "stack", Lent::Stack},
    {"mrb_context", "stbase", Lent::Stack},
    {"REnv", "stack", Lent::Stack},
    {"mrb_context", "ci", Lent::Frames},
    {"mrb_context", "cibase", Lent::Frames},
};

Lent lengthOf(Lent Buffer) {
  return Buffer == Lent::ArrayBuffer    ? Lent::ArrayLength
         : Buffer == Lent::StringBuffer ? Lent::StringLength
                                        : Lent::Nothing;
}

static std::string nameOf(const Field &F) {
  return (F.Struct + "." + F.Name).str();
}

StringSet<> findTables(Module &M, const Summaries &Callees) {
  const DebugTypes &Types = Callees.locator(M).types();
  StringSet<> Tables;
  for (Function &F : M) {
    // Memory that a function gives up and replaces.
    StringSet<> Released, Replaced;
    for (Instruction &I : instructions(F)) {
      if (auto *Store = dyn_cast<StoreInst>(&I)) {
        if (Field To = Types.fieldAt(Store->getPointerOperand());
            To && !isa<Constant>(Store->getValueOperand()))
          Replaced.insert(nameOf(To));
      } else if (auto *Call = dyn_cast<CallBase>(&I)) {
        if (!is_contained({"free", "realloc", "mrb_free", "mrb_realloc",
                           "mrb_realloc_simple"},
                          Call->getCalledOperand()->getName()))
          continue;
        for (Value *Given : Call->args())
          if (auto *Load = dyn_cast<LoadInst>(Given))
            if (Field From = Types.fieldAt(Load->getPointerOperand());
                From && !isScannedStruct(From.Struct) &&
                !isPointerTo("mrb_state", From.Type))
              Released.insert(nameOf(From));
      }
    }
    for (StringRef Name : Released.keys())
      if (Replaced.contains(Name))
        Tables.insert(Name);
  }
  return Tables;
}

/// RARRAY_PTR and its kin choose between the object's own memory and the heap.
/// Returns the choice that \p Load is one side of, or else \p Load.
static Instruction *wholeMacro(LoadInst &Load) {
  Instruction *Side = &Load;
  while (Side->hasOneUse() && isa<CastInst>(Side->user_back()))
    Side = Side->user_back();
  BasicBlock *Test = Load.getParent()->getSinglePredecessor();
  for (User *U : Side->users())
    if (auto *Choice = dyn_cast<PHINode>(U))
      if (Test && Choice->getNumIncomingValues() == 2 &&
          all_of(Choice->blocks(), [&](BasicBlock *BB) {
            return BB->getSinglePredecessor() == Test;
          })) {
        // RARRAY_GETMEM assigns in each branch, and all of a macro is at one
        // place.
        if (Test->getTerminator()->getDebugLoc() == Load.getDebugLoc())
          return Choice;
      }
  return &Load;
}

/// The pointer that \p V is at an offset from, or null.
static Value *baseOf(const Value *V) {
  const auto *Search = dyn_cast<CallBase>(V);
  bool IsOffset = Search
                      ? is_contained({"memchr", "memmem", "memrchr", "strchr",
                                      "strpbrk", "strrchr", "strstr"},
                                     Search->getCalledOperand()->getName())
                      : isa<GetElementPtrInst>(V);
  return IsOffset ? cast<User>(V)->getOperand(0) : nullptr;
}

Loan Loans::loanOfLoad(LoadInst &Load, const StringSet<> &Tables) const {
  if (Values.locator().carriesValue(&Load))
    return {};
  // The object that an argument's pointer is into has no value of its own.
  StringRef Specifier = specifierOf(Load);
  if (Specifier.starts_with("s") || Specifier.starts_with("z"))
    return {Lent::StringBuffer, &Load, &Load};
  if (Specifier.starts_with("a"))
    return {Lent::ArrayBuffer, &Load, &Load};
  if (Specifier == "*!")
    return {Lent::Stack, &Load, nullptr};

  Field From = Values.locator().types().fieldAt(Load.getPointerOperand());
  if (!From)
    return {};
  for (const auto &[Struct, Name, What] : Lenders)
    if (From.is(Struct, Name))
      return overlap(What, Lent::OfVM)
                 ? Loan{What, &Load, nullptr}
                 : Loan{What, wholeMacro(Load), ownerBehind(From.Base, Values)};
  if (Tables.contains(nameOf(From)))
    return {Lent::Table, &Load, ownerBehind(From.Base, Values)};
  return {};
}

Loan Loans::loanOfAPICall(CallBase &Call, StringRef Name) const {
  if (Name == "mrb_get_argv")
    return {Lent::Stack, &Call, nullptr};
  if (Name == "mrb_string_cstr")
    return {Lent::StringBuffer, &Call,
            ownerBehind(Call.getArgOperand(1), Values)};
  if (Name != "mrb_string_value_cstr")
    return {};
  // It is given the address of the String's variable.
  Value *Owner = &Call;
  for (User *U : Call.getArgOperand(1)->users())
    if (auto *Store = dyn_cast<StoreInst>(U);
        Store && Store->getFunction() == Call.getFunction())
      Owner = ownerBehind(Store->getValueOperand(), Values);
  return {Lent::StringBuffer, &Call, Owner};
}

Loans::Loans(const FunctionValues &Values, const Summaries &Callees,
             const StringSet<> &Tables,
             function_ref<Loan(CallBase &)> LoanOfCall)
    : Values(Values) {
  const ValueLocator &L = Values.locator();
  for (Argument &A : Values.function().args())
    if (A.getType()->isPointerTy() && !L.isDeclaredState(A) &&
        !L.carriesValue(&A))
      spread({Lent::Everything, &A, nullptr});

  for (Instruction &I : instructions(Values.function())) {
    Loan Read;
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      Read = loanOfLoad(*Load, Tables);
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      StringRef Name = Callees.apiName(Call->getCalledFunction());
      Read = Name.empty() ? LoanOfCall(*Call) : loanOfAPICall(*Call, Name);
    }
    if (Read.What == Lent::Nothing)
      continue;
    Reads[Read.Origin] = Read;
    if (overlap(Read.What, Lent::Lengths))
      Lengths.push_back(Read);
    else if (Read.Origin->getType()->isPointerTy())
      spread(Read);
  }

  for (Instruction &I : instructions(Values.function()))
    if (!isa<GetElementPtrInst, ICmpInst, PtrToIntInst>(I))
      for (Use &U : I.operands())
        if (Value *Carrier = carrierOf(U))
          Uses[Carrier].push_back(&U);
}

/// Gives \p Pointer to every carrier that it can flow into.
void Loans::spread(const Loan &Pointer) {
  SmallSetVector<Value *, 8> Reached;
  Reached.insert(Pointer.Origin);
  for (size_t Next = 0; Next != Reached.size(); ++Next) {
    Value *V = Reached[Next];
    if (!baseOf(V)) {
      // The VM reads its frame in hundreds of places. One stands for them all.
      SmallVector<Loan, 1> &Had = Carriers[V];
      if (any_of(Had, [&](const Loan &Other) {
            return Other.What == Pointer.What && Other.Owner == Pointer.Owner &&
                   Other.What != Lent::Everything;
          }))
        continue;
      Had.push_back(Pointer);
    }
    for (User *U : V->users())
      if (isa<PHINode, SelectInst>(U) || baseOf(U) == V)
        Reached.insert(U);
  }
}

Value *Loans::carrierOf(const Value *Pointer) const {
  while (const Value *Base = baseOf(Pointer))
    Pointer = Base;
  auto *Base = const_cast<Value *>(Pointer);
  return Base->getType()->isPointerTy() && Carriers.contains(Base) ? Base
                                                                   : nullptr;
}

ArrayRef<Loan> Loans::loansOf(const Value *Pointer) const {
  Value *Carrier = carrierOf(Pointer);
  return Carrier ? ArrayRef<Loan>(Carriers.find(Carrier)->second)
                 : ArrayRef<Loan>();
}

const LiveRange &Loans::rangeOf(const Value *Carrier) const {
  auto Found = Uses.find(Carrier);
  return Ranges
      .try_emplace(Carrier, Carrier,
                   Found == Uses.end() ? ArrayRef<Use *>() : Found->second)
      .first->second;
}

const Loan *Loans::readBy(const Value *V) const {
  auto Found = Reads.find(V);
  return Found == Reads.end() ? nullptr : &Found->second;
}

} // namespace holdfast::mrubyapi
