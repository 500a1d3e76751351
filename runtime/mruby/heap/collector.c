/* Holding the collector off, and driving it as the VM would have.
 *
 * The collector counts objects, and compiled code makes far fewer than the VM.
 * What the few hold would pile up in between. So bytes count too, where they
 * can be seen; and where they cannot, as in a host's objects, the objects that
 * were optimised away count as if they had been made. */

#include "heap/heap.h"
#include "vm/marking.h"

/* Lets mruby's functions allocate without collecting, and leaves what they make
 * unrooted. Returns false if they raise, as they do when memory is short. The
 * work must then be left to something that can collect, and report it. */
bool hf_attempt(mrb_state *mrb, hf_work *work, void *context) {
  struct RObject *const exception = mrb->exc;
  const int arena = mrb_gc_arena_save(mrb);
  const bool was_disabled = mrb->gc.disabled;
  mrb->gc.disabled = true;
  const bool is_done = hf_try(mrb, work, context);
  mrb->gc.disabled = was_disabled;
  mrb->exc = exception;
  mrb_gc_arena_restore(mrb, arena);
  return is_done;
}

/* In some releases, a full collection that is asked for during a major one
 * frees objects that are in use. */
void hf_finish_major_cycle(mrb_state *mrb) {
  while (mrb->gc.generational && mrb->gc.full && !hf_is_held_off(&mrb->gc))
    mrb_incremental_gc(mrb);
}

void hf_collect_fully(mrb_state *mrb) {
  hf_finish_major_cycle(mrb);
  mrb_full_gc(mrb);
}

/* mrb_incremental_gc. A minor cycle mostly leaves the caches as they are. */
void hf_take_step(hf_heap_state *state) {
  mrb_state *mrb = state->vm.mrb;
#if HF_SWEEPS_PAGES
  const mrb_gc *gc = &mrb->gc;
  if (gc->generational && !gc->full && gc->state == MRB_GC_STATE_ROOT &&
      !hf_is_held_off(gc)) {
    hf_collections(state);
    if (hf_collect_young(mrb, &state->young))
      *hf_last_slot(mrb) = mrb_undef_value();
    return;
  }
#endif
  mrb_incremental_gc(mrb);
}

/* `growth` counts the bytes taken since they last made a collection due. A
 * cycle that is under way needs many steps, and frees nothing before its last
 * ones. It never gets there if each step only marks the latest large Array. */
void hf_count_bytes(hf_heap_state *state, size_t bytes) {
  enum { SLACK = 1 << 18, SLACK_PER_OBJECT = 128, SLACK_PER_STEP = 1 << 15 };
  mrb_gc *gc = &state->vm.mrb->gc;
  const size_t slack = SLACK + gc->live * SLACK_PER_OBJECT;
  const bool is_under_way =
      HF_PACES_COLLECTOR && gc->state != MRB_GC_STATE_ROOT;
  state->growth_in_cycle = is_under_way ? state->growth_in_cycle + bytes : 0;
  state->is_overdue = state->growth_in_cycle > slack;
  state->growth += bytes;
  if (state->growth <= (is_under_way ? SLACK_PER_STEP : slack))
    return;
  state->growth = 0;
  /* A step at the next allocation, and old objects in the cycle after. */
  hf_make_due(state);
#if HF_PACES_COLLECTOR
  gc->HF_OLD_THRESHOLD = 0;
#endif
}

enum { LEAST_INTERVAL = 6 << 10 };

#if HF_PACES_COLLECTOR
static void finish_cycle(mrb_state *mrb) {
  enum { WHOLE_CYCLE = 1 << 24 };
  mrb_gc *gc = &mrb->gc;
  const int ratio = gc->step_ratio;
  gc->step_ratio = WHOLE_CYCLE;
  while (gc->state != MRB_GC_STATE_ROOT && !hf_is_held_off(gc))
    mrb_incremental_gc(mrb);
  gc->step_ratio = ratio;
}

static void do_large_cycle(hf_heap_state *state) {
  mrb_state *mrb = state->vm.mrb;
  mrb_gc *gc = &mrb->gc;
  const bool is_major = gc->full;
#if HF_FEEDS_MARKER && HF_HAS_GRAY_STACK
  enum { GROWTH_PERCENT = 120 };
  if (is_major || gc->gray_overflow)
    hf_mark_heap(mrb);
  if (is_major)
    gc->HF_OLD_THRESHOLD = SIZE_MAX;
  hf_take_step(state);
  if (is_major)
    gc->HF_OLD_THRESHOLD = gc->live_after_mark / 100 * GROWTH_PERCENT;
#else
  gc->full = false;
  if (is_major)
    mrb_full_gc(mrb);
  else
    hf_take_step(state);
#endif
}

/* mruby follows the major cycle of a large heap with a full collection. So the
 * cycle's work is wasted, and its small steps shorten no pause. */
static void advance(hf_heap_state *state) {
  enum { LARGE_HEAP = 10000 };
  mrb_state *mrb = state->vm.mrb;
  mrb_gc *gc = &mrb->gc;
  const bool is_large =
      gc->generational && gc->live >= LARGE_HEAP && !hf_is_held_off(gc);
  const bool is_under_way = gc->state != MRB_GC_STATE_ROOT;
  if (is_under_way && ((is_large && gc->full) || state->is_overdue))
    finish_cycle(mrb);
  else if (is_large && !is_under_way)
    do_large_cycle(state);
  else
    hf_take_step(state);
  state->is_overdue = false;
}

/* Each cycle has a fixed cost, which is most of the work for a small heap.
 * Where every byte is counted, more objects can safely wait for the next. */
static void step(hf_heap_state *state) {
  const mrb_gc *gc = &state->vm.mrb->gc;
  const ptrdiff_t least = LEAST_INTERVAL + state->longer_interval;
  advance(state);
  if (hf_sees_every_byte(state) && gc->state == MRB_GC_STATE_ROOT &&
      !gc->disabled && hf_objects_left(state) < least)
    hf_set_objects_left(state, least);
}

/* One cycle frees all that several would. */
static void step_for(hf_heap_state *state, ptrdiff_t owed) {
  /* In the VM, some of them would be in use at each collection, and grow old.
   */
  enum { SURVIVORS = 32 };
  mrb_gc *gc = &state->vm.mrb->gc;
  do {
    const ptrdiff_t left = hf_is_due(state) ? 0 : hf_objects_left(state);
    owed -= left;
    if (left && gc->state == MRB_GC_STATE_ROOT)
      gc->HF_OLD_THRESHOLD -=
          gc->HF_OLD_THRESHOLD < SURVIVORS ? gc->HF_OLD_THRESHOLD : SURVIVORS;
    hf_make_due(state);
    advance(state);
  } while (gc->state != MRB_GC_STATE_ROOT && owed > hf_objects_left(state));
}
#else
/* The library goes on at its own pace, and the heap may double between ours. */
static void step(hf_heap_state *state) {
  hf_collect_fully(state->vm.mrb);
  hf_set_objects_left(state,
                      (ptrdiff_t)state->vm.mrb->gc.live + LEAST_INTERVAL);
}

static void step_for(hf_heap_state *state, ptrdiff_t owed) {
  (void)owed;
  step(state);
}
#endif

/* Does what the objects that were optimised away would have had the collector
 * do. */
void hf_catch_up(hf_heap_state *state) {
  const mrb_gc *gc = &state->vm.mrb->gc;
  const uint64_t owed = hf_spared(state);
  state->vm.shared.spared = 0;
  if (hf_is_held_off(gc) || (state->stress & HF_STRESS_GC))
    return;
  step_for(state, (ptrdiff_t)owed);
  state->live_when_paced = gc->live;
}

static bool is_light(mrb_value value) {
  if (mrb_string_p(value))
    return RSTR_CAPA(mrb_str_ptr(value)) <= HF_SMALL_BUFFER;
  if (mrb_array_p(value))
    return RARRAY_LEN(value) <= HF_SMALL_BUFFER / (mrb_int)sizeof(mrb_value);
  return mrb_float_p(value) || mrb_range_p(value);
}

void hf_pace_if_large(hf_heap_state *state, mrb_value result, size_t live) {
  mrb_state *mrb = state->vm.mrb;
  if (mrb->gc.live - live <= 1 && is_light(result))
    return;
  const int arena = mrb_gc_arena_save(mrb);
  mrb_gc_protect(mrb, result);
  hf_catch_up(state);
  mrb_gc_arena_restore(mrb, arena);
}

/* The handler of a NoMemoryError must see the objects that were optimised away,
 * and making them may take a new page of the heap. */
void hf_keep_reserve(hf_heap_state *state) {
  enum { PAGE_AND_MORE = 72 << 10 };
  if (!state->reserve)
    state->reserve = hf_reallocate(state->vm.mrb, NULL, PAGE_AND_MORE);
}

void hf_spend_reserve(hf_heap_state *state) {
  mrb_free(state->vm.mrb, state->reserve);
  state->reserve = NULL;
}

/* Does what kept an allocation from going ahead, as it has been asked to
 * `tries` times before. It may raise. */
void hf_collect(hf_heap_state *state, uint32_t tries) {
  mrb_state *mrb = state->vm.mrb;
  if (state->saturated) {
    /* This collects, and raises if the irep still has too many procs. */
    mrb_irep *irep = state->saturated;
    state->saturated = NULL;
    mrb_irep_incref(mrb, irep);
    --irep->refcnt;
  }
  /* The first try may have failed only because a collection was due. */
  enum { MOST_TRIES = 2 };
  const bool is_short = state->is_short_of_memory;
  state->is_short_of_memory = false;
  if (is_short && tries >= MOST_TRIES)
    hf_raise_no_memory(mrb);
  hf_keep_reserve(state);
  if (is_short)
    hf_collect_fully(mrb);
  else if (state->stress & HF_STRESS_GC)
    hf_stress_collect(state);
  else if (hf_is_due(state))
    step(state);
  /* Only an allocation of mruby's own adds a page, or needs room in the arena.
   */
  const int arena = mrb_gc_arena_save(mrb);
  if (!HF_TAKES_CELLS)
    mrb_gc_protect(mrb, mrb_obj_value(mrb->object_class));
  while (!mrb->gc.free_heaps)
    mrb_obj_alloc(mrb, MRB_TT_OBJECT, mrb->object_class);
  mrb_gc_arena_restore(mrb, arena);
  state->may_allocate = true;
  /* A function that makes no call has made no room, so it may cover the canary.
   */
  mrb_callinfo *top = mrb->root_c->ci;
  state->collections += top->stack + mrb_ci_nregs(top) >= hf_last_slot(mrb);
}

/* Whether an object that nothing has kept alive is still there. Its cell may
 * have been given to another. */
bool hf_is_alive(mrb_state *mrb, const void *pointer) {
  mrb_gc *gc = &mrb->gc;
  /* Until the marking ends, what is still white is not known to be dead. */
  const int white = gc->current_white_part;
  if (gc->state == MRB_GC_STATE_MARK)
    gc->current_white_part |= HF_WHITE;
  const bool is_dead = mrb_object_dead_p(mrb, (struct RBasic *)pointer);
  gc->current_white_part = white;
  return !is_dead;
}

/* As in the VM, a container has the value marked. Anything else is scanned
 * again, so that what a variable holds only briefly does not grow old. */
HF_RARE void holdfast_note_store(hf_unit *unit, struct RBasic *holder,
                                 struct RBasic *stored) {
  if (holder->tt == MRB_TT_ARRAY || holder->tt == MRB_TT_HASH)
    mrb_field_write_barrier(unit->mrb, holder, stored);
  else
    mrb_write_barrier(unit->mrb, holder);
}

HF_RARE void holdfast_note_env_store(hf_unit *unit, struct RBasic *env) {
  mrb_write_barrier(unit->mrb, env);
}
