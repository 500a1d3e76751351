/* Taking cells from the heap without a chance of a collection. */

#ifndef HOLDFAST_RUNTIME_MRUBY_HEAP_CELLS_H
#define HOLDFAST_RUNTIME_MRUBY_HEAP_CELLS_H

#include "heap/heap.h"

#pragma GCC visibility push(hidden)

static inline bool hf_can_allocate(const hf_heap_state *state) {
  const mrb_gc *gc = &state->vm.mrb->gc;
  return gc->free_heaps && (HF_TAKES_CELLS || gc->arena_idx < gc->arena_capa) &&
         (!hf_is_due(state) || state->may_allocate);
}

/* Takes a cell, which hf_can_allocate has promised. The caller fills its body.
 */
static inline void *hf_take_cell(hf_heap_state *state, enum mrb_vtype type,
                                 struct RClass *class_, uint32_t flags) {
  mrb_state *mrb = state->vm.mrb;
  state->may_allocate = false;
#if HF_TAKES_CELLS
  return hf_pop_cell(&mrb->gc, type, class_, flags);
#else
  const int arena = mrb_gc_arena_save(mrb);
  const bool was_disabled = mrb->gc.disabled;
  mrb->gc.disabled = true;
  struct RBasic *cell = mrb_obj_alloc(mrb, type, NULL);
  mrb->gc.disabled = was_disabled;
  mrb_gc_arena_restore(mrb, arena);
  cell->c = class_;
  cell->flags |= flags;
  return cell;
#endif
}

#pragma GCC visibility pop

#endif
