//===- Runtime.h - What a compiled mini program calls -----------*- C++ -*-===//

#ifndef HOLDFAST_RUNTIME_MINI_RUNTIME_H
#define HOLDFAST_RUNTIME_MINI_RUNTIME_H

#include "Heap.h"

namespace holdfast::mini {

/// What the compiler tells the runtime about a program.
struct Image {
  const char *SourceName;
  /// Calls mini_gc_init, runs the program and calls mini_exit.
  void (*Start)();
  /// The top-level variables, which are roots.
  Word *Globals;
  size_t GlobalCount;
};

extern "C" {

/// Optimised code keeps Free in a register, and puts it back before it calls a
/// function that reads it.
extern Nursery mini_nursery;
extern Word *mini_gc_root_end;
/// Whether each poll is to collect, in a program that has them.
extern bool mini_poll_requested;

/// The body of `main`: calls the image's Start on a deep machine stack.
int mini_main(int Argc, char **Argv, const Image *Program);
/// Makes the heap and the root area, and returns the start of the latter.
Word *mini_gc_init();
/// Prints the result and ends the process.
[[noreturn]] void mini_exit(Word Result);

// These two may collect. RootTop is null unless the roots are in the root area.
Word mini_alloc(size_t Bytes, Word *RootTop, Tag Kind);
void mini_collect(Word *RootTop);

/// Notes that a field of an old object may now point into the nursery.
void mini_remember(Word *Field);
/// Sets every field of a new record.
void mini_fill(Word Record, Word Value);
void mini_print(Word Value);
Word mini_argument(Word Index);

[[noreturn]] void mini_fail(FaultSite Site);
/// Reports that a frame does not fit in the root area.
[[noreturn]] void mini_gc_abort();

} // extern "C"
} // namespace holdfast::mini

#endif
