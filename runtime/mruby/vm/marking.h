/* Marking a large heap in linear time, for HF_FEEDS_MARKER.
 *
 * When the collector's stack of gray objects overflows, it searches the heap
 * for a stackful, from the start each time. So the marking is done here in
 * small steps, between which the stack is refilled from where the last search
 * stopped. A step must not empty the stack, or the collector would take the
 * marking for finished. A brake lies at the bottom: an Array with as many
 * elements as one step may visit. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_MARKING_H
#define HOLDFAST_RUNTIME_MRUBY_VM_MARKING_H

#include "vm/pages.h"

#if HF_FEEDS_MARKER && HF_HAS_GRAY_STACK

enum { HF_GRAY = 0, HF_SMALL_STEP_RATIO = 12, HF_BRAKE_LENGTH = 128 };

/* A search of the heap for gray objects. */
typedef struct {
  const struct mrb_heap_page *page; /* Null between searches. */
  size_t cell;
  bool is_wanted; /* Some may have been left behind it. */
} hf_gray_search;

/* Returns false if no gray object is left. */
static inline bool hf_refill_gray_stack(mrb_gc *gc, hf_gray_search *search) {
  while (gc->gray_stack_top < MRB_GRAY_STACK_SIZE / 2 &&
         (search->page || search->is_wanted)) {
    if (!search->page) {
      /* It would find again what is on the stack. */
      if (gc->gray_stack_top)
        break;
      *search = (hf_gray_search){gc->heaps, 0, false};
    }
    struct RBasic *object =
        (struct RBasic *)&hf_cells_of(search->page)[search->cell];
    if (object->HF_COLOUR == HF_GRAY && object->tt != MRB_TT_FREE)
      gc->gray_stack[gc->gray_stack_top++] = object;
    if (++search->cell == MRB_HEAP_PAGE_SIZE)
      *search = (hf_gray_search){search->page->next, 0, search->is_wanted};
  }
  return gc->gray_stack_top;
}

/* Takes a step, and leaves no brake on the stack. */
static inline void hf_take_marking_step(mrb_state *mrb,
                                        const struct RBasic *brake,
                                        hf_gray_search *search) {
  mrb_gc *gc = &mrb->gc;
  mrb_incremental_gc(mrb);
  search->is_wanted |= gc->gray_overflow;
  gc->gray_overflow = false;
  for (size_t i = 0; i < (size_t)gc->gray_stack_top; ++i)
    if (gc->gray_stack[i] == brake) {
      gc->gray_stack[i] = gc->gray_stack[--gc->gray_stack_top];
      break;
    }
}

/* Starts a cycle of a generational collector, and does its marking. The rest is
 * left to be done as for a minor cycle. */
static inline void hf_mark_heap(mrb_state *mrb) {
  static const mrb_value nils[HF_BRAKE_LENGTH];
  mrb_gc *gc = &mrb->gc;
  struct RArray array = {
      .tt = MRB_TT_ARRAY,
      .HF_COLOUR = gc->current_white_part,
      .as.heap = {.len = HF_BRAKE_LENGTH, .ptr = (mrb_value *)nils}};
  struct RBasic *const brake = (struct RBasic *)&array;
  const int arena = mrb_gc_arena_save(mrb), ratio = gc->step_ratio;
  mrb_gc_protect(mrb, mrb_obj_value(brake));
  /* Only a major cycle has steps, and it starts by emptying the stack. */
  hf_gray_search search = {.is_wanted = !gc->full};
  gc->full = true;
  gc->step_ratio = HF_SMALL_STEP_RATIO;
  hf_take_marking_step(mrb, brake, &search);
  mrb_gc_arena_restore(mrb, arena);
  while (gc->state == MRB_GC_STATE_MARK &&
         (gc->gray_stack_top || hf_refill_gray_stack(gc, &search))) {
    /* An object that has to make way is found again. */
    if (gc->gray_stack_top == MRB_GRAY_STACK_SIZE)
      search.is_wanted = true;
    else
      gc->gray_stack[gc->gray_stack_top++] = gc->gray_stack[0];
    brake->HF_COLOUR = HF_GRAY;
    gc->gray_stack[0] = brake;
    hf_take_marking_step(mrb, brake, &search);
  }
  gc->step_ratio = ratio;
  gc->full = false;
}

#endif

#endif
