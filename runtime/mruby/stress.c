/* --stress=gc and --stress=exits. */

#include "runtime.h"

#include <mruby/debug.h>
#include <mruby/opcode.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* SplitMix64. */
static uint64_t next_random(hf_state *state) {
  uint64_t z = state->random += 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

void hf_start_stress(hf_state *state, unsigned modes) {
  if (!modes)
    return;
  const char *seed = getenv("HOLDFAST_SEED");
  state->random = seed ? strtoull(seed, NULL, 10) : 0;
  state->stress |= modes;
  if (modes & HF_STRESS_GC)
    state->mrb->gc.threshold = 0;
}

/* Whether a guard that holds should exit all the same. */
bool holdfast_stress_exit(hf_unit *unit) {
  enum { ONE_IN = 16 };
  return next_random(unit->state) % ONE_IN == 0;
}

/* Reverses each free list, so that a cell just freed is reused last and is
 * still seen to be free. */
static void delay_reuse(mrb_gc *gc) {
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
}

/* Goes from generational to incremental collection, or back. */
static void switch_mode(mrb_state *mrb) {
  mrb_gc *gc = &mrb->gc;
  mrb_full_gc(mrb);
  if (gc->generational) {
    /* Sweeping without generations makes the old objects white again. */
    gc->generational = gc->full = false;
    hf_restart_sweep(gc);
    mrb_full_gc(mrb);
  } else {
    gc->generational = true;
    gc->HF_OLD_THRESHOLD = gc->live;
  }
}

/* A full collection, or a step of whichever kind the collector is set to: an
 * incremental step or a minor collection. Now and then the kind changes. */
void hf_stress_collect(hf_state *state) {
  enum { FULL_ONE_IN = 4, SWITCH_ONE_IN = 64 };
  mrb_state *mrb = state->mrb;
  mrb_gc *gc = &mrb->gc;
  if (gc->disabled || gc->iterating)
    return;
  const uint64_t choice = next_random(state);
  if (choice % SWITCH_ONE_IN == 0)
    switch_mode(mrb);
  else if (choice % FULL_ONE_IN == 0)
    mrb_full_gc(mrb);
  else
    mrb_incremental_gc(mrb);
  delay_reuse(gc);
  /* So that native code's next allocation comes here too. */
  gc->threshold = 0;
}

/* Whether the VM is running an OP_ENTER that may hold the only reference to a
 * block in a C variable. A collection there is a fault of mruby's own. */
static bool is_moving_block(const mrb_callinfo *ci) {
  enum { ENTER_SIZE = 4 };
  if (HF_CALLINFO_HAS_BLOCK || !ci->proc || MRB_PROC_CFUNC_P(ci->proc))
    return false;
  const mrb_irep *irep = ci->proc->body.irep;
  return irep && irep->iseq[0] == OP_ENTER && ci->pc == irep->iseq + ENTER_SIZE;
}

/* With the linker's --wrap, the library's allocations come here. */
struct RBasic *__real_mrb_obj_alloc(mrb_state *, enum mrb_vtype,
                                    struct RClass *) __attribute__((weak));

struct RBasic *__wrap_mrb_obj_alloc(mrb_state *mrb, enum mrb_vtype type,
                                    struct RClass *class_) {
  hf_state *state =
      mrb->gc.threshold || !mrb->top_self ? NULL : hf_state_of(mrb);
  if (!state)
    return __real_mrb_obj_alloc(mrb, type, class_);
  if (!is_moving_block(mrb->c->ci))
    hf_stress_collect(state);
  mrb->gc.threshold = SIZE_MAX;
  struct RBasic *object = __real_mrb_obj_alloc(mrb, type, class_);
  mrb->gc.threshold = 0;
  return object;
}

/* Aborts if one of the site->operand values that follow has been freed. */
void holdfast_stress_check(hf_unit *unit, const hf_site *site, ...) {
  mrb_state *mrb = unit->mrb;
  /* GC.start and the like have set a threshold of their own. */
  mrb->gc.threshold = 0;
  bool freed = false;
  va_list values;
  va_start(values, site);
  for (uint32_t i = 0; i < site->operand; ++i) {
    const mrb_value value = va_arg(values, mrb_value);
    freed |= !mrb_immediate_p(value) &&
             mrb_basic_ptr(value)->HF_COLOUR != MRB_GC_RED &&
             (mrb_object_dead_p(mrb, mrb_basic_ptr(value)) &&
              (mrb->gc.state != MRB_GC_STATE_MARK ||
               mrb_basic_ptr(value)->tt == MRB_TT_FREE));
  }
  va_end(values);
  if (!freed)
    return;
  const mrb_irep *irep = &hf_irep_at(unit, site->name)->irep;
  const uint32_t pc = (uint32_t)(hf_pc(unit, site->at.pc) - irep->iseq) - 1;
  const char *file = mrb_debug_get_filename(mrb, irep, pc);
  fflush(stdout);
  fprintf(stderr, "%s:%d: native code holds an object that has been freed\n",
          file ? file : "(unknown)", mrb_debug_get_line(mrb, irep, pc));
  abort();
}
