/* Collecting in as many ways as possible, for --stress=gc. */

#include "heap/heap.h"

#include <stdlib.h>

/* SplitMix64. */
uint64_t hf_next_random(hf_heap_state *state) {
  uint64_t z = state->random += 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

void hf_start_stress(hf_heap_state *state, unsigned modes) {
  if (!modes)
    return;
  const char *seed = getenv("HOLDFAST_SEED");
  state->random = seed ? strtoull(seed, NULL, 10) : 0;
  state->stress |= modes;
  if (modes & HF_STRESS_GC)
    hf_make_due(state);
}

/* Reverses each free list, so that a cell just freed is reused last and is
 * still seen to be free. */
static void delay_reuse(mrb_gc *gc) {
#if HF_TAKES_CELLS
  struct mrb_heap_page *page = gc->free_heaps;
  if (!page)
    return;
  struct RBasic *reversed = NULL;
  while (page->freelist) {
    hf_free_cell *cell = (hf_free_cell *)page->freelist;
    page->freelist = cell->next;
    cell->next = reversed;
    reversed = (struct RBasic *)cell;
  }
  page->freelist = reversed;
#else
  (void)gc;
#endif
}

/* Goes from generational to incremental collection, or back. */
static void switch_mode(mrb_state *mrb) {
  hf_collect_fully(mrb);
#if HF_PACES_COLLECTOR
  mrb_gc *gc = &mrb->gc;
  if (gc->generational) {
    /* Sweeping without generations makes the old objects white again. */
    gc->generational = gc->full = false;
    hf_restart_sweep(gc);
    mrb_full_gc(mrb);
  } else {
    gc->generational = true;
    gc->HF_OLD_THRESHOLD = gc->live;
  }
#endif
}

/* A full collection, or a step of whichever kind the collector is set to: an
 * incremental step or a minor collection. Now and then the kind changes. */
void hf_stress_collect(hf_heap_state *state) {
  enum { FULL_ONE_IN = 4, SWITCH_ONE_IN = 64 };
  mrb_state *mrb = state->vm.mrb;
  mrb_gc *gc = &mrb->gc;
  if (gc->disabled || gc->iterating)
    return;
  const uint64_t choice = hf_next_random(state);
  if (choice % SWITCH_ONE_IN == 0)
    switch_mode(mrb);
  else if (choice % FULL_ONE_IN == 0)
    hf_collect_fully(mrb);
  else
    hf_take_step(state);
  delay_reuse(gc);
  /* So that native code's next allocation comes here too. */
  hf_make_due(state);
}
