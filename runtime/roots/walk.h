//===- walk.h - What the parts of the runtime share -----------------------===//

#ifndef HOLDFAST_RUNTIME_ROOTS_WALK_H
#define HOLDFAST_RUNTIME_ROOTS_WALK_H

#include "holdfast.h"

#include <stdint.h>

/// The collector's function, which is of one kind or the other.
struct visitor {
  holdfast_visitor *plain;
  holdfast_metadata_visitor *with_metadata;
  void *context;
};

/// An llvm.gcroot slot that has metadata. The first word holds its own address,
/// which no reference can equal.
struct described_root {
  void *self;
  const void *metadata;
  void *contents[];
};

static inline void visit_slot(struct visitor visitor, void **slot) {
  const void *metadata = NULL;
  if (__builtin_expect(*slot == (void *)slot, 0)) {
    struct described_root *root = (struct described_root *)slot;
    metadata = root->metadata;
    slot = root->contents;
  }
  if (visitor.plain)
    visitor.plain(slot, visitor.context);
  else
    visitor.with_metadata(slot, metadata, visitor.context);
}

/// Evenly spaced references.
struct memory_run {
  char *first;
  uint32_t count;
  uint32_t stride;
};

static inline void visit_run(struct visitor visitor, struct memory_run run) {
  for (size_t i = 0; i != run.count; ++i)
    visit_slot(visitor, (void **)(run.first + i * run.stride));
}

/// A frame that has stopped at a statepoint. There is none if `site` is null.
struct frame {
  const struct site *site;
  uintptr_t return_address;
  char *stack_pointer;
  struct frame_link *link;
};

/// Where a thread's roots are, for as long as it runs no compiled code.
struct stacks {
  void **begin, **top;
  struct frame innermost;
};

#pragma GCC visibility push(hidden)

/// The calling thread's innermost statepoint frame.
struct frame holdfast_find_frame(void);
/// Visits `innermost` and all that is beyond it, on any thread's stack.
void holdfast_walk_frames(struct frame innermost, struct visitor visitor);

struct stacks holdfast_find_stacks(void);
void holdfast_walk_stacks(const struct stacks *stacks, struct visitor visitor);

void holdfast_walk_coroutines(struct visitor visitor);

/// Each may be called again, to no effect.
void holdfast_enlist_thread(void);
void holdfast_delist_thread(void);
/// Visits the other threads, if the calling one has stopped them.
void holdfast_walk_stopped_threads(struct visitor visitor);

#pragma GCC visibility pop

#endif // HOLDFAST_RUNTIME_ROOTS_WALK_H
