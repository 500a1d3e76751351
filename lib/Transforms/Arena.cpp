//===- Arena.cpp - Roots in the arena of a collector ----------------------===//
//
// The arena is a growable array of object pointers with an index, as in mruby.
// A frame is a stretch at its top, overwritten in place, so no loop grows it. A
// slot holds a pointer or null, never an immediate.
//
// The array may move at any safepoint, so slots are addressed afresh from the
// index. A callee may push what it allocates, so the index is put back after
// it. It may also pop one entry that it takes for its own, so the top slot is
// spare.
//
// Cold code calls small helpers that preserve the caller's registers.
//
//===----------------------------------------------------------------------===//

#include "IR/Diagnostics.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Transforms/FrameBuilder.h"
#include "Transforms/Lowerings.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace holdfast {
namespace {

/// With the state, this many arguments fit in registers.
constexpr size_t MaxValuesPerPush = 5;

/// Emits accesses to the arena of one state.
class Arena {
public:
  Arena(IRBuilder<> &B, const Facts &Language, Value *State)
      : B(B), Language(Language), State(State) {}

  Value *loadIndex() {
    return B.CreateLoad(B.getInt32Ty(), getField(Language.ArenaIndexOffset),
                        "arena.index");
  }
  void storeIndex(Value *Index) {
    B.CreateStore(Index, getField(Language.ArenaIndexOffset));
  }
  Value *getSlotAddress(Value *Index) {
    Value *Base = B.CreateLoad(B.getPtrTy(), getField(Language.ArenaBaseOffset),
                               "arena.base");
    return B.CreateGEP(B.getPtrTy(), Base, B.CreateZExt(Index, B.getInt64Ty()));
  }

  /// Stores \p V, or null, \p Distance slots from \p Address.
  Instruction *storeSlot(Value *Address, int64_t Distance, Value *V);
  /// Adds \p Count slots, which are not yet valid, and returns the old index
  /// and the new.
  std::pair<Value *, Value *> extend(Value *Count);

  void callReserve(unsigned Count);
  Value *callPush(ArrayRef<Value *> Values);

private:
  Value *getField(uint64_t Offset) {
    return B.CreatePtrAdd(State, B.getInt64(Offset));
  }
  Value *callHelper(const Twine &Name, Type *Result, ArrayRef<Value *> Rest,
                    function_ref<Value *(Arena &, ArrayRef<Value *>)> Define);

  IRBuilder<> &B;
  const Facts &Language;
  Value *State;
};

Instruction *Arena::storeSlot(Value *Address, int64_t Distance, Value *V) {
  Value *Entry = Constant::getNullValue(getReferenceType(B.getContext()));
  if (V && V->getPointerAlignment(B.GetInsertBlock()->getDataLayout()).value() >
               Language.ImmediateMask) {
    Entry = V;
  } else if (V) {
    Value *Tag = B.CreateAnd(B.CreatePtrToInt(V, B.getInt64Ty()),
                             Language.ImmediateMask);
    Entry = B.CreateSelect(B.CreateIsNull(Tag), V, Entry);
  }
  return B.CreateStore(
      Entry, B.CreatePtrAdd(Address, B.getInt64(Distance * SlotSize)));
}

std::pair<Value *, Value *> Arena::extend(Value *Count) {
  Value *Old = loadIndex();
  Value *New = B.CreateAdd(Old, Count);
  Value *Capacity = B.CreateLoad(
      B.getInt32Ty(), getField(Language.ArenaCapacityOffset), "arena.capacity");
  Instruction *Next = &*B.GetInsertPoint();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      B.CreateICmpSGT(New, Capacity), Next, /*Unreachable=*/false,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights()));
  callHelper(
      helper::Grow, B.getVoidTy(), New, [](Arena &A, ArrayRef<Value *> Rest) {
        A.B.CreateCall(A.B.GetInsertBlock()->getModule()->getOrInsertFunction(
                           A.Language.ArenaGrow, A.B.getVoidTy(),
                           A.B.getPtrTy(), A.B.getInt32Ty()),
                       {A.State, Rest.front()});
        return nullptr;
      });
  B.SetInsertPoint(Next);
  storeIndex(New);
  return {Old, New};
}

void Arena::callReserve(unsigned Count) {
  callHelper(helper::Reserve, B.getVoidTy(), B.getInt32(Count),
             [](Arena &A, ArrayRef<Value *> Rest) {
               Value *First = A.getSlotAddress(A.extend(Rest.front()).first);
               auto [Body, Index] = SplitBlockAndInsertSimpleForLoop(
                   Rest.front(), A.B.GetInsertPoint());
               A.B.SetInsertPoint(Body);
               A.storeSlot(A.B.CreateGEP(A.B.getPtrTy(), First, Index), 0,
                           nullptr);
               return nullptr;
             });
}

Value *Arena::callPush(ArrayRef<Value *> Values) {
  return callHelper(helper::Push + Twine(Values.size()), B.getInt32Ty(), Values,
                    [](Arena &A, ArrayRef<Value *> Rest) {
                      Value *Old =
                          A.extend(A.B.getInt32(Rest.size() + 1)).first;
                      Value *First = A.getSlotAddress(Old);
                      for (auto [Index, V] : enumerate(Rest))
                        A.storeSlot(First, Index, V);
                      A.storeSlot(First, Rest.size(), nullptr);
                      return Old;
                    });
}

/// Calls the helper \p Name with the state and \p Rest. If the module lacks it,
/// \p Define emits its body and returns its result.
Value *
Arena::callHelper(const Twine &Name, Type *Result, ArrayRef<Value *> Rest,
                  function_ref<Value *(Arena &, ArrayRef<Value *>)> Define) {
  SmallVector<Value *> Arguments = {State};
  append_range(Arguments, Rest);
  Module &M = *B.GetInsertBlock()->getModule();
  Function *Helper = M.getFunction(Name.str());
  if (!Helper) {
    auto Types =
        map_to_vector(Arguments, [](Value *V) { return V->getType(); });
    Helper = createHelper(M, Name, FunctionType::get(Result, Types, false));
    Helper->setCallingConv(CallingConv::PreserveMost);
    Helper->addFnAttr(attr::Leaf);

    IRBuilder<> Body(&Helper->getEntryBlock());
    ReturnInst *Return = Result->isVoidTy()
                             ? Body.CreateRetVoid()
                             : Body.CreateRet(PoisonValue::get(Result));
    Body.SetInsertPoint(Return);
    Arena Inner(Body, Language, Helper->getArg(0));
    SmallVector<Value *> Parameters(
        make_pointer_range(drop_begin(Helper->args())));
    if (Value *Returned = Define(Inner, Parameters))
      Return->setOperand(0, Returned);
  }
  CallInst *Call = B.CreateCall(Helper, Arguments);
  Call->setCallingConv(Helper->getCallingConv());
  return Call;
}

class ArenaBuilder final : public FrameBuilder {
public:
  ArenaBuilder(Function &F, const Facts &Language, const RootPlan &Plan,
               Value *State)
      : FrameBuilder(F, Plan), Slots(B, Language, State) {}

private:
  bool push(bool IsCold) override {
    if (IsCold)
      Slots.callReserve(Plan.NumSlots);
    else
      Index = Slots.extend(B.getInt32(Plan.NumSlots)).second;
    CachedTop = IsCold ? nullptr : Slots.getSlotAddress(Index);
    return IsCold;
  }

  void pop() override {
    Value *Top = PopFrom ? std::exchange(PopFrom, nullptr) : Slots.loadIndex();
    Slots.storeIndex(B.CreateSub(Top, B.getInt32(Plan.NumSlots)));
  }

  Instruction *store(unsigned Slot, Value *V) override {
    if (!CachedTop) {
      Index = Slots.loadIndex();
      CachedTop = Slots.getSlotAddress(Index);
    }
    return Slots.storeSlot(CachedTop, int64_t{Slot} - Plan.NumSlots, V);
  }

  Instruction *load(unsigned) override {
    llvm_unreachable("objects in the arena do not move");
  }

  void enter(const SafepointPlan &S) override {
    Saved = nullptr;
    for (ArrayRef<Value *> Rest = S.Spilled; !Rest.empty();) {
      size_t Count = std::min(Rest.size(), MaxValuesPerPush);
      Value *Old = Slots.callPush(Rest.take_front(Count));
      Saved = Saved ? Saved : Old;
      Rest = Rest.drop_front(Count);
    }
    bool MayResume =
        isa<InvokeInst>(S.Call) || !isDeadEnd(S.Call->getNextNode());
    if (!Saved && MayResume && mustRestore(S, isa<InvokeInst>(S.Call)))
      Saved = CachedTop ? Index : Slots.loadIndex();
  }

  void leave(const SafepointPlan &S, bool Unwinding) override {
    if (!mustRestore(S, Unwinding))
      return;
    if (S.PopsAfter)
      PopFrom = Saved;
    else
      Slots.storeIndex(Saved);
  }

  static bool mustRestore(const SafepointPlan &S, bool Unwinding) {
    return Unwinding || !S.Spilled.empty() || !isArenaNeutral(*S.Call) ||
           S.Call->hasFnAttr(Attribute::ReturnsTwice);
  }

  Arena Slots;
  /// The index, for as long as \c CachedTop is set.
  Value *Index = nullptr;
  /// The index before the current safepoint's spills.
  Value *Saved = nullptr;
  /// The frame's top, if the next pop is to restore the index too.
  Value *PopFrom = nullptr;
};

Value *findState(Function &F) {
  for (Argument &A : F.args())
    if (F.getAttributes().hasParamAttr(A.getArgNo(), attr::State))
      return &A;
  // The optimiser replaces a parameter that is always the same constant.
  for (Instruction &I : F.getEntryBlock())
    if (getOperationCalled(&I) == Operation::State &&
        isa<Constant>(I.getOperand(0)))
      return I.getOperand(0);
  return nullptr;
}

} // namespace

Error lowerToArena(Function &F, const LoweringContext &Context,
                   const RootPlan &Plan) {
  if (Plan.Safepoints.empty())
    return Error::success();
  Value *State = findState(F);
  if (!State)
    return createErrorAt(
        *Plan.Safepoints.front().Call,
        "this call may collect, but no parameter is marked \"" + attr::State +
            "\"");
  for (const SafepointPlan &S : Plan.Safepoints)
    if (S.Call->isMustTailCall() && !canLeaveArenaBefore(*S.Call))
      return createErrorAt(*S.Call,
                           "the callee of a musttail call must root its "
                           "arguments and restore the arena itself");
  if (auto *Fixed = dyn_cast<Constant>(State))
    F.setMetadata(StateMetadata,
                  MDNode::get(F.getContext(), ConstantAsMetadata::get(Fixed)));
  ArenaBuilder(F, Context.Language, Plan, State).run();
  return Error::success();
}

} // namespace holdfast
