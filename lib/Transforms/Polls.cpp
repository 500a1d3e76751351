//===- Polls.cpp - Where a thread can be stopped --------------------------===//
//
// A poll is a safepoint, and the optimiser must know of every safepoint. So
// polls go in before it runs, wherever a thread could otherwise go on for ever:
// at the head of each loop, and before each call that may recur. Those that
// turn out to be needless are pruned as it runs, and the rest become a test and
// a cold call.
//
//===----------------------------------------------------------------------===//

#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Transforms/Canonical.h"
#include "Transforms/Transforms.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace holdfast {

/// A loop that is known to end within this many turns needs no poll.
static constexpr unsigned MaxShortTurns = 1024;

/// On a poll that Holdfast has put in, and so may take out: what it is for.
static constexpr StringLiteral ReasonAttr = "holdfast-poll-for";
static constexpr StringLiteral ForLoop = "loop", ForCall = "call";

static StringRef getReason(const CallBase &Poll) {
  return Poll.getFnAttr(ReasonAttr).getValueAsString();
}

static void setReason(CallBase &Poll, StringRef Reason) {
  Poll.addFnAttr(Attribute::get(Poll.getContext(), ReasonAttr, Reason));
}

static bool isPoll(const Instruction &I) {
  return getOperationCalled(&I) == Operation::Poll;
}

/// Whether \p I lets the thread stop, and is not Holdfast's to take out.
static bool isFixedPoll(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && (Call->hasFnAttr(attr::Polling) ||
                  (isPoll(I) && getReason(*Call).empty()));
}

/// For each function, a number that it shares with those on a cycle with it.
using Components = DenseMap<const Function *, unsigned>;

static bool mayRecur(const CallBase &Call, const Components &Numbers) {
  if (Call.isInlineAsm() || Call.getIntrinsicID() ||
      getOperationCalled(&Call) || Call.hasFnAttr(attr::Leaf) ||
      Call.hasFnAttr(attr::Allocator) || isFixedPoll(Call))
    return false;
  const Function *Callee = Call.getCalledFunction();
  return !Callee || !Callee->hasExactDefinition() ||
         Numbers.lookup(Callee) == Numbers.lookup(Call.getFunction());
}

static void insertPolls(Function &F, const Components &Numbers) {
  auto InsertBefore = [](Instruction &I, StringRef Reason) {
    IRBuilder<> B(&I);
    setReason(*createOperation(B, Operation::Poll), Reason);
  };
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && mayRecur(*Call, Numbers))
      InsertBefore(I, ForCall);
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  SmallPtrSet<const BasicBlock *, 8> Heads(from_range,
                                           make_second_range(BackEdges));
  for (BasicBlock &BB : F)
    if (Heads.contains(&BB))
      InsertBefore(*BB.getFirstInsertionPt(), ForLoop);
  prunePolls(F);
}

void insertPolls(Module &M) {
  auto WantsPolls = [](const Function &F) {
    return F.hasFnAttribute(attr::Polls);
  };
  if (none_of(M, WantsPolls))
    return;
  Components Numbers;
  CallGraph Calls(M);
  unsigned Next = 0;
  for (auto Component = scc_begin(&Calls); !Component.isAtEnd(); ++Component) {
    ++Next;
    for (CallGraphNode *Node : *Component)
      Numbers[Node->getFunction()] = Next;
  }
  for (Function &F : make_filter_range(M, WantsPolls)) {
    // A poll in an allocator could make its object old before it is returned.
    if (!F.isDeclaration() && getStrategy(F) && !F.hasFnAttribute(attr::Leaf) &&
        !F.hasFnAttribute(attr::Allocator))
      insertPolls(F, Numbers);
    F.removeFnAttr(attr::Polls);
  }
}

void keepPollSymbols(Module &M, const Facts &Language) {
  if (all_of(M, [](Function &F) { return getOperation(F) != Operation::Poll; }))
    return;
  IRBuilder<> B(M.getContext());
  GlobalValue *Flag = M.getNamedValue(Language.PollFlag);
  Value *Handler =
      M.getOrInsertFunction(Language.Poll, B.getVoidTy()).getCallee();
  appendToCompilerUsed(
      M, {Flag ? Flag : M.getOrInsertGlobal(Language.PollFlag, B.getInt8Ty()),
          cast<GlobalValue>(Handler)});
}

static bool isShort(const Loop &L, ScalarEvolution &Evolution) {
  unsigned Turns =
      L.isInnermost() ? Evolution.getSmallConstantMaxTripCount(&L) : 0;
  return Turns != 0 && Turns <= MaxShortTurns;
}

static bool pollsOnEveryTurn(const Loop &L, const DominatorTree &Dominators) {
  SmallVector<BasicBlock *, 2> Latches;
  L.getLoopLatches(Latches);
  return all_of(Latches, [&](BasicBlock *Latch) {
    for (DomTreeNode *Node = Dominators.getNode(Latch);
         Node && L.contains(Node->getBlock()); Node = Node->getIDom())
      if (any_of(*Node->getBlock(), isFixedPoll))
        return true;
    return false;
  });
}

bool prunePolls(Function &F) {
  if (none_of(instructions(F), isPoll))
    return false;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  ReversePostOrderTraversal<const Function *> Order(&F);
  if (containsIrreducibleCFG<const BasicBlock *>(Order, Loops))
    return false;
  TargetLibraryInfoImpl LibraryFacts(F.getParent()->getTargetTriple());
  TargetLibraryInfo Library(LibraryFacts);
  AssumptionCache Assumptions(F);
  ScalarEvolution Evolution(F, Library, Assumptions, Dominators, Loops);
  auto NeedsPoll = [&](const Loop *L) {
    return L && !isShort(*L, Evolution) && !pollsOnEveryTurn(*L, Dominators);
  };

  // Whatever comes round to a poll passes those that dominate it in its loop.
  // In this order, the last one kept in a loop is the one to try.
  SmallVector<CallBase *> Needless;
  DenseMap<const Loop *, CallBase *> LastKept;
  for (DomTreeNode *Node : depth_first(Dominators.getRootNode()))
    for (Instruction &I : *Node->getBlock()) {
      if (!isPoll(I) && !isFixedPoll(I))
        continue;
      auto &Poll = cast<CallBase>(I);
      const Loop *L = Loops.getLoopFor(Node->getBlock());
      CallBase *&Kept = LastKept[L];
      bool IsCovered = Kept && Dominators.dominates(Kept, &Poll);
      if (getReason(Poll) == ForLoop ? IsCovered || !NeedsPoll(L)
                                     : IsCovered && !isFixedPoll(Poll)) {
        Needless.push_back(&Poll);
        if (getReason(Poll) == ForCall && !isFixedPoll(*Kept))
          setReason(*Kept, ForCall);
      } else if (!IsCovered) {
        Kept = &Poll;
      }
    }
  for (CallBase *Poll : Needless)
    Poll->eraseFromParent();
  return !Needless.empty();
}

void expandPolls(Function &F, const Facts &Language) {
  prunePolls(F);
  Module &M = *F.getParent();
  SmallVector<Instruction *> Polls(
      make_pointer_range(make_filter_range(instructions(F), isPoll)));
  for (Instruction *Poll : Polls) {
    IRBuilder<> B(Poll);
    Value *Flag = M.getNamedValue(Language.PollFlag);
    // A byte is read whole. An atomic load would not fold into its test.
    Value *Asked = B.CreateLoad(B.getInt8Ty(), Flag, /*isVolatile=*/true,
                                "stop.requested");
    B.SetInsertPoint(SplitBlockAndInsertIfThen(
        B.CreateIsNotNull(Asked), Poll->getIterator(), /*Unreachable=*/false,
        MDBuilder(F.getContext()).createUnlikelyBranchWeights()));
    CallInst *Call =
        B.CreateCall(M.getOrInsertFunction(Language.Poll, B.getVoidTy()));
    if (Function *Handler = Call->getCalledFunction())
      Call->setCallingConv(Handler->getCallingConv());
    Call->addFnAttr(Attribute::Cold);
    Call->setDoesNotThrow();
    Poll->eraseFromParent();
  }
}

} // namespace holdfast
