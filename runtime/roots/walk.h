//===- walk.h - What the parts of the runtime share -----------------------===//

#ifndef HOLDFAST_RUNTIME_ROOTS_WALK_H
#define HOLDFAST_RUNTIME_ROOTS_WALK_H

#include "holdfast.h"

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

/// Visits the calling thread's statepoint frames.
__attribute__((visibility("hidden"))) void
holdfast_walk_frames(struct visitor visitor);

#endif // HOLDFAST_RUNTIME_ROOTS_WALK_H
