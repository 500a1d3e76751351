/* Allocation, barriers, and the pace of the collector.
 *
 * The functions that make objects never collect. They give up, returning null
 * or false, when a collection is due or memory is short. Native code then calls
 * holdfast_collect and tries again, so only that rare path has to root what it
 * holds. */

#ifndef HOLDFAST_RUNTIME_MRUBY_HEAP_HEAP_H
#define HOLDFAST_RUNTIME_MRUBY_HEAP_HEAP_H

#include "holdfast-mruby.h"
#include "library/library.h"
#include "vm/sweeping.h"

#pragma GCC visibility push(hidden)

/* Up to so many bytes, a buffer counts for no more than its object. */
enum { HF_SMALL_BUFFER = 256 };

typedef struct {
  union {
    hf_vm_state vm;
    hf_library_state library;
  };
  bool may_allocate;       /* Once, although a collection is due. */
  bool is_pooled;          /* The allocator is ours, and counts every byte. */
  bool counts_spared;      /* As the latest unit's program does. */
  bool is_short_of_memory; /* An allocation has failed. */
  bool is_overdue;         /* The cycle under way must be finished at once. */
  uint64_t collections;    /* Counts those that were noticed. */
  size_t growth, growth_in_cycle, live_when_paced;
  uint32_t longer_interval; /* Objects, for what else a collection costs. */
  size_t threshold;         /* Of live objects, unless HF_PACES_COLLECTOR. */
  void *reserve;            /* For an exit, when memory has run out. */
  mrb_irep *saturated;      /* Its count of references can go no higher. */
  unsigned stress;
  uint64_t random;
  hf_young_pages young;
} hf_heap_state;

static inline hf_heap_state *hf_heap_of(const hf_unit *unit) {
  return (hf_heap_state *)unit->state;
}

/* collector.c */
HF_ENTRY(HF_RARE void, holdfast_note_store, hf_unit *unit,
         struct RBasic HF_HEAP *holder, struct RBasic HF_HEAP *stored);
HF_ENTRY(HF_RARE void, holdfast_note_env_store, hf_unit *unit,
         struct RBasic *env);
bool hf_attempt(mrb_state *mrb, hf_work *work, void *context);
void hf_finish_major_cycle(mrb_state *mrb);
void hf_collect_fully(mrb_state *mrb);
void hf_take_step(hf_heap_state *state);
void hf_count_bytes(hf_heap_state *state, size_t bytes);
void hf_keep_reserve(hf_heap_state *state);
void hf_spend_reserve(hf_heap_state *state);
void hf_catch_up(hf_heap_state *state);
void hf_pace_if_large(hf_heap_state *state, mrb_value result, size_t live);
void hf_collect(hf_heap_state *state, uint32_t tries);
bool hf_is_alive(mrb_state *mrb, const void *pointer);

/* Whether the collector must be told that a value has been stored. */
#define HF_NEEDS_BARRIER(holder, value)                                        \
  (hf_is_object(value) && HF_MAY_BE_BLACK(holder) &&                           \
   HF_UNLIKELY(HF_MAY_BE_WHITE(hf_object(value))))

static inline void hf_write_barrier(hf_unit *unit, void HF_HEAP *holder,
                                    hf_reference value) {
  if (HF_NEEDS_BARRIER((struct RBasic HF_HEAP *)holder, value))
    holdfast_note_store(unit, holder, hf_object(value));
}

/* A collection is due for us so many objects before it is for mruby, since ours
 * take less time. */
enum { HF_LEAD = HF_SWEEPS_PAGES ? 32 : 0 };

/* How many more objects may be made before a collection is due. */
static inline ptrdiff_t hf_objects_left(const hf_heap_state *state) {
#if HF_PACES_COLLECTOR
  return hf_library_room(&state->vm.mrb->gc) - HF_LEAD;
#else
  return (ptrdiff_t)(state->threshold - state->vm.mrb->gc.live);
#endif
}

static inline void hf_set_objects_left(hf_heap_state *state, ptrdiff_t count) {
#if HF_PACES_COLLECTOR
  hf_set_library_room(&state->vm.mrb->gc, count + HF_LEAD);
#else
  state->threshold = state->vm.mrb->gc.live + count;
#endif
}

static inline bool hf_is_due(const hf_heap_state *state) {
  return hf_objects_left(state) < 0;
}

/* For mruby too. */
static inline void hf_make_due(hf_heap_state *state) {
  if (hf_objects_left(state) >= -HF_LEAD)
    hf_set_objects_left(state, -HF_LEAD - 1);
}

/* An executable's allocator sees every byte, unless the program uses a gem. */
static inline bool hf_sees_every_byte(const hf_heap_state *state) {
  return state->is_pooled && !state->counts_spared;
}

static inline uint64_t hf_spared(const hf_heap_state *state) {
  return hf_sees_every_byte(state) ? 0 : state->vm.shared.spared;
}

static inline bool hf_is_behind(const hf_heap_state *state) {
  return HF_UNLIKELY(state->is_overdue) ||
         (HF_UNLIKELY((ptrdiff_t)hf_spared(state) > hf_objects_left(state)) &&
          state->vm.mrb->gc.live != state->live_when_paced);
}

/* Called where code that is not ours may have made objects of any size. */
static inline void hf_pace(hf_heap_state *state) {
  if (hf_is_behind(state))
    hf_catch_up(state);
}

/* Called with the result of one of the library's functions, and the count of
 * objects before it. Only a host's allocator hides the bytes that it took. */
static inline void hf_weigh_result(hf_heap_state *state, mrb_value result,
                                   size_t live) {
  if ((!state->is_pooled || state->is_overdue) && !mrb_immediate_p(result) &&
      hf_is_behind(state))
    hf_pace_if_large(state, result, live);
}

/* A number that has changed if a class, a module or a method may have been
 * freed since. */
static inline uint64_t hf_collections(hf_heap_state *state) {
  if (!HF_NOTICES_COLLECTIONS)
    return ++state->collections;
  mrb_value *canary = hf_last_slot(state->vm.mrb);
  if (HF_UNLIKELY(!mrb_undef_p(*canary))) {
    *canary = mrb_undef_value();
    ++state->collections;
  }
  return state->collections;
}

/* objects.c */
HF_ENTRY(struct RArray HF_HEAP *, holdfast_new_array, hf_unit *unit,
         int64_t length);
HF_ENTRY(struct RString HF_HEAP *, holdfast_new_string, hf_unit *unit,
         const char *bytes, int64_t length);
HF_ENTRY(struct RHash HF_HEAP *, holdfast_new_hash, hf_unit *unit,
         const hf_fields *keys);
struct RBasic *hf_try_allocate(hf_heap_state *state, enum mrb_vtype type,
                               struct RClass *class_);
void *hf_try_reallocate(hf_heap_state *state, void *memory, size_t size);
struct RArray *hf_new_array(hf_heap_state *state, mrb_int length);
struct RArray *hf_copy_values(hf_heap_state *state, const mrb_value *values,
                              mrb_int length);
struct RHash *hf_new_hash(hf_heap_state *state, uint32_t size);
struct RString *hf_new_buffer(hf_heap_state *state, mrb_int length);
struct RString *hf_new_byte(hf_heap_state *state, char byte);

/* ranges.c */
HF_ENTRY(struct RRange HF_HEAP *, holdfast_new_range, hf_unit *unit,
         hf_value begin, hf_value end, int64_t exclusive);

/* breaks.c */
HF_ENTRY(struct RBasic HF_HEAP *, holdfast_new_break, hf_unit *unit,
         hf_value value, int64_t depth);
HF_ENTRY(hf_value, holdfast_break_result, hf_unit *unit, hf_value value,
         int64_t depth);

/* floats.c */
HF_ENTRY(HF_RARE hf_value, holdfast_box_float, hf_unit *unit, uint64_t bits);
HF_ENTRY(HF_RARE uint64_t, holdfast_unbox_float, hf_value value);
hf_work hf_box_float;

/* stress.c */
void hf_start_stress(hf_heap_state *state, unsigned modes);
void hf_stress_collect(hf_heap_state *state);
uint64_t hf_next_random(hf_heap_state *state);

/* allocator.c */
mrb_state *hf_open_pooled(holdfast_pool **made);
void hf_watch_pool(hf_heap_state *state, holdfast_pool *watched);

/* closures.c */
HF_ENTRY(struct REnv *, holdfast_new_env, hf_unit *unit);
HF_ENTRY(struct RProc HF_HEAP *, holdfast_new_block, hf_unit *unit,
         uint32_t code, int64_t strict);
HF_ENTRY(bool, holdfast_close_env, hf_unit *unit);

/* instances.c */
struct RObject *hf_copy_shaped(hf_heap_state *state,
                               const struct RBasic *object);
HF_ENTRY(struct RObject HF_HEAP *, holdfast_new_object, hf_unit *unit,
         const hf_fields *fields, struct RClass HF_HEAP *class_);

#pragma GCC visibility pop

#endif
