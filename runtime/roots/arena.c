//===- arena.c - Growing mruby's arena ------------------------------------===//
//
// The default for the holdfast.arena-grow fact, for the installed mruby.
//
//===----------------------------------------------------------------------===//

#define MRB_NO_PRESYM
#include <mruby.h>

#include <stdio.h>
#include <stdlib.h>

void holdfast_arena_grow(mrb_state *mrb, int capacity) {
  mrb_gc *gc = &mrb->gc;
  capacity += capacity / 2;

  // The caller's values are not rooted yet, so a failure must not collect.
  mrb_bool was_disabled = gc->disabled;
  gc->disabled = TRUE;
  void *arena =
      mrb_realloc_simple(mrb, (void *)gc->arena, sizeof(void *) * capacity);
  gc->disabled = was_disabled;
  if (!arena) {
    fputs("holdfast: out of memory for the arena\n", stderr);
    abort();
  }
  gc->arena = (struct RBasic **)arena;
  gc->arena_capa = capacity;
}
