//===- BasicBlocks.cpp - Control flow and liveness of bytecode ------------===//

#include "MRuby/Analysis/BasicBlocks.h"
#include "MRuby/Analysis/Program.h"

using namespace llvm;

namespace holdfast::mruby {

BasicBlocks::BasicBlocks(const Code &C) : Source(C.Source) {
  findBlocks(C);
  findLoopDepths();
  findOrder();
  findLiveness(C);
}

/// The instructions to which control can pass from instruction \p Index.
static SmallVector<unsigned, 4> successorsOf(const Irep &Source,
                                             unsigned Index) {
  const Instruction &I = Source.Instructions[Index];
  SmallVector<unsigned, 4> Result;
  if (const Handler *H = Source.findHandler(I))
    Result.push_back(Source.indexAt(H->Target));
  if (I.isJump())
    Result.push_back(Source.indexAt(I.Target));
  if (I.Op == Opcode::Enter)
    for (unsigned Count = Source.signature().Optional; Count; --Count)
      Result.push_back(Index + 1 + Count);
  if (I.fallsThrough())
    Result.push_back(Index + 1);
  return Result;
}

void BasicBlocks::findBlocks(const Code &C) {
  unsigned Count = Source.Instructions.size();
  BitVector Starts(Count + 1);
  for (auto [Index, I] : enumerate(Source.Instructions)) {
    if (I.isJump())
      Starts.set(Source.indexAt(I.Target));
    if (I.isJump() || !I.fallsThrough() || I.Op == Opcode::Enter ||
        C.Suspensions.contains(&I))
      Starts.set(Index + 1);
  }
  for (const Handler &H : Source.Handlers)
    Starts.set(Source.indexAt(H.Target));
  for (unsigned Index = 1; Index < Count && !Source.Handlers.empty(); ++Index)
    if (Source.findHandler(Source.Instructions[Index]) !=
        Source.findHandler(Source.Instructions[Index - 1]))
      Starts.set(Index);

  for (unsigned Index = 0; Index != Count; ++Index) {
    if (!Index || Starts[Index])
      Blocks.push_back({Index, Index, {}});
    ++Blocks.back().End;
    BlockOf.push_back(Blocks.size() - 1);
  }
  for (Block &B : Blocks)
    for (unsigned Successor : successorsOf(Source, B.End - 1))
      B.Successors.push_back(BlockOf[Successor]);
}

void BasicBlocks::findLoopDepths() {
  // Going backwards, a loop opens at the last jump to its head.
  BitVector IsHead(size());
  unsigned Depth = 0;
  for (unsigned Index : reverse(seq(size()))) {
    const Instruction &Last = instructions(Index).back();
    if (Last.isJump() && Last.Target <= Last.PC &&
        !IsHead[blockAt(Last.Target)]) {
      IsHead.set(blockAt(Last.Target));
      ++Depth;
    }
    Blocks[Index].LoopDepth = Depth;
    Depth -= IsHead[Index];
  }
}

void BasicBlocks::findOrder() {
  BitVector Seen(size()), Open(size());
  SmallVector<std::pair<unsigned, unsigned>> Stack{{0, 0}};
  Seen.set(0);
  Open.set(0);
  while (!Stack.empty()) {
    auto &[Index, Done] = Stack.back();
    if (Done == Blocks[Index].Successors.size()) {
      Open.reset(Index);
      Order.push_back(Index);
      Stack.pop_back();
      continue;
    }
    unsigned Next = Blocks[Index].Successors[Done++];
    Blocks[Next].IsLoopHeader |= Open[Next];
    if (!Seen[Next]) {
      Seen.set(Next);
      Open.set(Next);
      Stack.push_back({Next, 0});
    }
  }
  std::reverse(Order.begin(), Order.end());
}

/// Any method may be eval or binding under another name.
static bool mayShowLocals(const Instruction &I) {
  return I.isSend() || I.Op == Opcode::Super || I.Op == Opcode::GetIndex ||
         I.Op == Opcode::SetIndex ||
         (I.Op >= Opcode::Add && I.Op <= Opcode::GreaterEqual);
}

BitVector BasicBlocks::liveAfter(const Instruction &I) const {
  BitVector Result = liveBefore((&I)[1]);
  if (mayShowLocals(I))
    Result.set(0, Source.NumLocals);
  if (const Handler *H = Source.findHandler(I))
    Result |= Live[Source.indexAt(H->Target)];
  return Result;
}

void BasicBlocks::findLiveness(const Code &C) {
  BitVector Always(C.registerCount());
  Always.set(0, std::min(SearchedRegisters, Source.NumLocals));
  if (C.sharesLocals())
    Always.set(0, Source.NumLocals);
  // The VM's Return looks there for a block that can no longer break.
  if (Source.hasEnter())
    Always.set(Source.signature().blockRegister());
  Live.assign(Source.Instructions.size(), Always);

  // An ensure clause that an unwinding jump runs ends by going on with it.
  SmallVector<unsigned> UnwindTargets;
  for (const Instruction &I : Source.Instructions)
    if (I.Op == Opcode::JumpUnwinding && Source.findHandler(I, true))
      UnwindTargets.push_back(Source.indexAt(I.Target));

  BitVector Now;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned Index : reverse(seq<unsigned>(Live.size()))) {
      const Instruction &I = Source.Instructions[Index];
      Now = Always;
      for (unsigned Successor : successorsOf(Source, Index))
        Now |= Live[Successor];
      if (I.Op == Opcode::RaiseIf)
        for (unsigned Target : UnwindTargets)
          Now |= Live[Target];
      RegisterEffects Effects = getRegisterEffects(Source, I);
      for (unsigned Register : Effects.Writes)
        Now.reset(Register);
      for (unsigned Register : Effects.Reads)
        Now.set(Register);
      if (mayShowLocals(I))
        Now.set(0, Source.NumLocals);
      for (bool EnsureOnly : {false, true})
        if (const Handler *H = Source.findHandler(I, EnsureOnly))
          Now |= Live[Source.indexAt(H->Target)];
      Now |= Always;
      if (Now != Live[Index]) {
        Live[Index] = Now;
        Changed = true;
      }
    }
}

} // namespace holdfast::mruby
