/* Taking cells from the heap without a chance of a collection. */

#ifndef HOLDFAST_RUNTIME_MRUBY_HEAP_CELLS_H
#define HOLDFAST_RUNTIME_MRUBY_HEAP_CELLS_H

#include "heap/heap.h"

#pragma GCC visibility push(hidden)

static inline bool hf_can_allocate(const hf_heap_state *state) {
  const mrb_gc *gc = &state->vm.mrb->gc;
  return gc->free_heaps && (gc->live <= gc->threshold || state->may_allocate);
}

/* Takes a cell, which hf_can_allocate has promised. The caller fills its body.
 */
static inline void *hf_take_cell(hf_heap_state *state, enum mrb_vtype type,
                                 struct RClass *class_, uint32_t flags) {
  mrb_gc *gc = &state->vm.mrb->gc;
  struct mrb_heap_page *page = gc->free_heaps;
  hf_free_cell *cell = (hf_free_cell *)page->freelist;
  page->freelist = cell->next;
  if (HF_UNLIKELY(!page->freelist))
    hf_retire_page(gc);
  ++gc->live;
  state->may_allocate = false;
  *cell = (hf_free_cell){.c = class_,
                         .tt = type,
                         .HF_COLOUR = gc->current_white_part,
                         .flags = type == MRB_TT_OBJECT ? HF_SHAPED : flags};
  return cell;
}

#pragma GCC visibility pop

#endif
