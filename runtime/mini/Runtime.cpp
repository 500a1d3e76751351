//===- Runtime.cpp - What a compiled mini program calls -------------------===//

#include "Runtime.h"

#include "holdfast.h"

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <string_view>
#include <sys/resource.h>

namespace holdfast::mini {

/// A frame of LLVM's own "shadow-stack" strategy. Its roots follow it.
struct LLVMFrame {
  const LLVMFrame *Caller;
  const int32_t *RootCount;
};

extern "C" {
Nursery mini_nursery;
Word *mini_gc_root_end;
bool mini_poll_requested;
/// A program that uses LLVM's strategy defines this too.
__attribute__((weak)) const LLVMFrame *llvm_gc_root_chain;
}

namespace {

/// Never destroyed, since the program exits while it runs on MachineStack.
struct State {
  const Image *Program;
  Arguments Args = {};
  Mapping MachineStack = {};
  Mapping RootArea = {};
  Word *RootTop = nullptr;
  Heap *Objects = nullptr;
};
State *Current;

// Settings.

bool getSwitch(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text && *Text && std::string_view(Text) != "0";
}

size_t getSize(const char *Name, size_t Default) {
  const char *Text = std::getenv(Name);
  if (!Text || !*Text)
    return Default;
  char *End;
  size_t Count = std::strtoull(Text, &End, 10);
  size_t Unit = std::string_view("KMG").find(std::toupper(*End));
  unsigned Shift = 0;
  if (Unit != std::string_view::npos) {
    Shift = 10 * (Unit + 1);
    ++End;
  }
  if (!std::isdigit(*Text) || *End || Count > size_t(PTRDIFF_MAX) >> Shift) {
    std::fprintf(stderr, "error: %s is '%s', not a size such as 64M\n", Name,
                 Text);
    std::exit(EXIT_FAILURE);
  }
  return Count << Shift;
}

/// A million frames of a kibibyte, unless addresses are rationed.
size_t getDefaultStackBytes() {
  rlimit Addresses;
  getrlimit(RLIMIT_AS, &Addresses);
  return std::min<size_t>(1 * GiB, Addresses.rlim_cur / 8 / MiB * MiB);
}

void printStatistics() {
  Heap::Statistics Totals = Current->Objects->getStatistics();
  std::fprintf(stderr,
               "collections: %zu\nbytes allocated: %zu\nbytes copied: %zu\n"
               "peak heap: %zu\nGC time: %.3f ms\n",
               Totals.Collections, Totals.BytesAllocated, Totals.BytesCopied,
               Totals.PeakBytes,
               std::chrono::duration<double, std::milli>(Totals.Time).count());
}

// Roots.

/// A program's frames are in the root area, in LLVM's chain, or described by
/// stack maps, according to how it was compiled.
size_t traceRoots(Evacuator &Copier, void *) {
  Word *Globals = Current->Program->Globals;
  size_t Words = Current->Program->GlobalCount;
  Copier.forward(Globals, Globals + Words);

  if (Word *Top = Current->RootTop) {
    Copier.forward(Current->RootArea.begin(), Top);
    return (Words + (Top - Current->RootArea.begin())) * sizeof(Word);
  }

  for (const LLVMFrame *F = llvm_gc_root_chain; F; F = F->Caller) {
    auto *Roots = reinterpret_cast<Word *>(const_cast<LLVMFrame *>(F + 1));
    for (int32_t I = 0; I != *F->RootCount; ++I)
      Copier.forward(Roots[I]);
  }
  holdfast_visit_innermost_frames(
      [](void **Slot, void *Context) {
        static_cast<Evacuator *>(Context)->forward(
            *reinterpret_cast<Word *>(Slot));
      },
      &Copier);
  auto *Here = static_cast<Word *>(__builtin_frame_address(0));
  return (Words + (Current->MachineStack.end() - Here)) * sizeof(Word);
}

// The machine stack.

constexpr size_t GuardBytes = 64 * KiB;

void handleSegmentationFault(int, siginfo_t *Info, void *) {
  Word Offset = reinterpret_cast<Word>(Info->si_addr) -
                reinterpret_cast<Word>(Current->MachineStack.begin());
  if (Offset < GuardBytes)
    fail(Fault::StackOverflow);
  // Any other fault happens again on return, now without a handler.
}

void *runOnMachineStack(void *) {
  Mapping SignalStack(256 * KiB);
  stack_t Alternate = {};
  Alternate.ss_sp = SignalStack.begin();
  Alternate.ss_size = SignalStack.bytes();
  sigaltstack(&Alternate, nullptr);

  struct sigaction Action = {};
  Action.sa_sigaction = handleSegmentationFault;
  Action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  sigaction(SIGSEGV, &Action, nullptr);

  Current->Program->Start();
  __builtin_unreachable();
}

} // namespace

int mini_main(int Argc, char **Argv, const Image *Program) {
  Current = new State{Program};
  setSourceName(Program->SourceName);
  for (int I = 1; I < Argc; ++I)
    Current->Args.add(Argv[I]);

  Mapping &Stack = Current->MachineStack = Mapping(getDefaultStackBytes());
  mprotect(Stack.begin(), GuardBytes, PROT_NONE);
  pthread_attr_t Attributes;
  pthread_attr_init(&Attributes);
  pthread_attr_setstack(&Attributes, Stack.begin(), Stack.bytes());
  pthread_t Thread;
  if (pthread_create(&Thread, &Attributes, runOnMachineStack, nullptr) != 0)
    fail(Fault::OutOfMemory);
  return pthread_join(Thread, nullptr);
}

Word *mini_gc_init() {
  Heap::Options Settings;
  Settings.MaxBytes = getSize("MINI_HEAP_MAX", Settings.MaxBytes);
  Settings.Stress = getSwitch("MINI_GC_STRESS");
  mini_poll_requested = Settings.Stress;
  Current->Objects = new Heap(mini_nursery, Settings, traceRoots, nullptr);
  if (getSwitch("MINI_GC_STATS"))
    std::atexit(printStatistics);

  Current->RootArea =
      Mapping(getSize("MINI_ROOT_STACK", getDefaultStackBytes()));
  mini_gc_root_end = Current->RootArea.end();
  return Current->RootArea.begin();
}

void mini_exit(Word Result) {
  printResult(Result);
  std::exit(isInteger(Result) ? uint8_t(getInteger(Result)) : 0);
}

Word mini_alloc(size_t Bytes, Word *RootTop, Tag Kind) {
  Current->RootTop = RootTop;
  return reinterpret_cast<Word>(Current->Objects->allocate(Bytes)) | Kind;
}

void mini_collect(Word *RootTop) {
  Current->RootTop = RootTop;
  Current->Objects->collect();
}

void mini_remember(Word *Field) { Current->Objects->remember(*Field); }

void mini_fill(Word Record, Word Value) {
  std::fill_n(getFields(Record), getLength(Record), Value);
}

void mini_print(Word Value) { print(Value, stdout); }

Word mini_argument(Word Index) { return Current->Args.get(Index); }

void mini_fail(FaultSite Site) { fail(Site); }

void mini_gc_abort() { fail(Fault::StackOverflow); }

} // namespace holdfast::mini
