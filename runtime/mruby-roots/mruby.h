/*===- mruby.h - mruby's header, then the helpers of protected code -------===*\
|*
|* With this folder first on the include path, each file that uses mruby gets
|* these helpers, compiled against that mruby's own headers. Their presence
|* turns the protection pass on. It calls those that it needs and deletes the
|* rest, so protected code links with no library of ours.
|*
|* A rule is off when its helpers are absent.
|*
\*===----------------------------------------------------------------------===*/

#ifndef HOLDFAST_MRUBY_H
#define HOLDFAST_MRUBY_H

#pragma clang system_header

#include_next <mruby.h>

/* An amalgamated mruby.h has no other headers beside it. */
#ifndef MRUBY_ARRAY_H
#include <mruby/array.h>
#include <mruby/hash.h>
#include <mruby/variable.h>
#endif

#include "probes.h"

/*--- Holding a function's own values for the length of one call ------------*/

HOLDFAST_HELPER void *holdfast_mrb_object(const mrb_value *value) {
  return mrb_immediate_p(*value) ? NULL : mrb_ptr(*value);
}

/* Gives `objects`, which is laid out like `values`, the address of each. */
HOLDFAST_HELPER void
holdfast_mrb_objects(void **objects, const mrb_value *values, size_t bytes) {
  size_t i;
  for (i = 0; i < bytes / sizeof(mrb_value); i++)
    objects[i * (sizeof(mrb_value) / sizeof(void *))] =
        holdfast_mrb_object(&values[i]);
}

HOLDFAST_HELPER int holdfast_mrb_top(mrb_state *mrb) {
  return mrb ? mrb->gc.arena_idx : 0;
}

/* Growing the arena may itself collect, before the object is in it. */
static __attribute__((noinline, cold)) void
holdfast_mrb_grow_and_hold(mrb_state *mrb, void *object) {
#ifndef MRB_GC_FIXED_ARENA
  mrb_bool disabled = mrb->gc.disabled;
  int capacity = mrb->gc.arena_capa * 2;
  void *arena;
  mrb->gc.disabled = TRUE;
  arena = mrb_realloc_simple(mrb, mrb->gc.arena, capacity * sizeof(void *));
  mrb->gc.disabled = disabled;
  if (arena) {
    mrb->gc.arena = (struct RBasic **)arena;
    mrb->gc.arena_capa = capacity;
  }
#endif
  /* This raises the proper error if there is still no room. */
  mrb_gc_protect(mrb, mrb_obj_value(object));
}

HOLDFAST_HELPER void holdfast_mrb_hold(mrb_state *mrb, void *object) {
  if (!object || !mrb)
    return;
#ifdef MRB_GC_FIXED_ARENA
  if (mrb->gc.arena_idx < MRB_GC_ARENA_SIZE)
#else
  if (mrb->gc.arena_idx + 1 < mrb->gc.arena_capa) /* One more is for a seal. */
#endif
    mrb->gc.arena[mrb->gc.arena_idx++] = (struct RBasic *)object;
  else
    holdfast_mrb_grow_and_hold(mrb, object);
}

HOLDFAST_HELPER void holdfast_mrb_hold_all(mrb_state *mrb, void **objects,
                                           size_t bytes) {
  size_t i;
  for (i = 0; i < bytes / sizeof(void *); i++)
    holdfast_mrb_hold(mrb, objects[i]);
}

/* Ends the entries that start at `begin`, and returns the arena's top. A callee
   may restore an older index and protect the same objects again, but it never
   adds a null. A fixed arena can spare that entry only while it is mostly
   empty. */
HOLDFAST_HELPER int holdfast_mrb_seal(mrb_state *mrb, int begin) {
  if (holdfast_mrb_top(mrb) == begin)
    return begin;
#ifdef MRB_GC_FIXED_ARENA
  if (mrb->gc.arena_idx < MRB_GC_ARENA_SIZE / 4)
#else
  if (mrb->gc.arena_idx < mrb->gc.arena_capa)
#endif
    mrb->gc.arena[mrb->gc.arena_idx++] = NULL;
  return mrb->gc.arena_idx;
}

/* Moves the entries [begin, end), which are the arena's top, down to an index
   that the callee will restore. Returns where they then begin. */
HOLDFAST_HELPER int holdfast_mrb_sink(mrb_state *mrb, int begin, int end,
                                      int index) {
  for (; begin < end && begin > index; begin--, end--) {
    struct RBasic *below = mrb->gc.arena[begin - 1];
    mrb->gc.arena[begin - 1] = mrb->gc.arena[end - 1];
    mrb->gc.arena[end - 1] = below;
  }
  return begin;
}

/* The last of the entries [begin, end), by which to know them again. */
HOLDFAST_HELPER void *holdfast_mrb_last(mrb_state *mrb, int begin, int end) {
  return begin == end ? NULL : mrb->gc.arena[end - 1];
}

/* Takes the entries [begin, end) out of the arena, and fills the gap with the
   topmost of those that the call left. The vacated top is cleared, since an
   index that the callee saved could uncover it again. Inlined after each call,
   this loop would slow the optimiser several times over. */
static __attribute__((noinline)) int
holdfast_mrb_close_gap(mrb_state *mrb, int begin, int end, void *last) {
  struct RBasic **arena = mrb->gc.arena;
  int top = mrb->gc.arena_idx;
  /* The callee restored an older index, so what is there now is its own. */
  if (top < end || arena[end - 1] != last)
    return FALSE;
  while (end > begin) {
    arena[--end] = arena[--top];
    arena[top] = NULL;
  }
  mrb->gc.arena_idx = top;
  return TRUE;
}

/* Returns whether the entries lasted until now. */
HOLDFAST_HELPER int holdfast_mrb_release(mrb_state *mrb, int begin, int end,
                                         void *last) {
  return begin == end || holdfast_mrb_close_gap(mrb, begin, end, last);
}

/*--- Ledgers: hidden Hashes that keep the objects of many slots ------------*/

/* Each of these returns the ledger, which is null until it has an object. The
   program does not expect a collection here, so there is none. */
static __attribute__((used, noinline)) void *
holdfast_mrb_enter(mrb_state *mrb, void *ledger, const void *slot,
                   void *object) {
  mrb_bool disabled;
  int top;
  if (!mrb || (!ledger && !object))
    return ledger;
  disabled = mrb->gc.disabled;
  top = mrb->gc.arena_idx;
  mrb->gc.disabled = TRUE;
  if (!ledger) {
    ledger = mrb_ptr(mrb_hash_new(mrb));
    ((struct RBasic *)ledger)->c = NULL; /* ObjectSpace passes over it. */
  }
  mrb_hash_set(mrb, mrb_obj_value(ledger),
               mrb_fixnum_value((mrb_int)((uintptr_t)slot / sizeof(void *))),
               object ? mrb_obj_value(object) : mrb_nil_value());
  mrb->gc.disabled = disabled;
  mrb->gc.arena_idx = top;
  return ledger;
}

HOLDFAST_HELPER void *holdfast_mrb_enter_all(mrb_state *mrb, void *ledger,
                                             const mrb_value *values,
                                             size_t bytes) {
  for (; bytes >= sizeof *values; bytes -= sizeof *values, values++)
    ledger =
        holdfast_mrb_enter(mrb, ledger, values, holdfast_mrb_object(values));
  return ledger;
}

/* A std::vector starts with its `begin` and `end`. Its buffer moves, so a slot
   is known by its offset. */
HOLDFAST_HELPER void *holdfast_mrb_enter_last(mrb_state *mrb, void *ledger,
                                              mrb_value *const *vector) {
  uintptr_t offset = (uintptr_t)vector[1] - (uintptr_t)vector[0];
  return holdfast_mrb_enter(mrb, ledger, (const void *)offset,
                            holdfast_mrb_object(vector[1] - 1));
}

/*--- The rules that are on -------------------------------------------------*/

#ifndef HOLDFAST_NO_KEEP_REMOVED
HOLDFAST_HELPER void holdfast_mrb_rule_keep_removed(void) {}
#endif

#ifndef HOLDFAST_NO_READ_ROOTS
HOLDFAST_HELPER void holdfast_mrb_rule_read_roots(void) {}
#endif

/*--- Keeping overwritten values until the enclosing restore -----------------*/

#ifdef HOLDFAST_KEEP_OVERWRITTEN

HOLDFAST_HELPER void holdfast_mrb_keep(mrb_state *mrb, const mrb_value *slot) {
  holdfast_mrb_hold(mrb, holdfast_mrb_object(slot));
}

/* The space past an Array's length holds no values. */
HOLDFAST_HELPER void holdfast_mrb_keep_element(mrb_state *mrb,
                                               const mrb_value *slot,
                                               struct RArray *array) {
  if (array && slot >= ARY_PTR(array) && slot < ARY_PTR(array) + ARY_LEN(array))
    holdfast_mrb_keep(mrb, slot);
}

/* A long range is copied, and so takes one entry of the arena. */
static void holdfast_mrb_keep_range(mrb_state *mrb, mrb_value array,
                                    mrb_int first, mrb_int count) {
  const mrb_int long_range = 8;
  mrb_int length = RARRAY_LEN(array);
  if (first < 0)
    first += length;
  if (first < 0 || first >= length)
    return;
  if (count > length - first)
    count = length - first;
  if (count > long_range)
    mrb_ary_new_from_values(mrb, count, RARRAY_PTR(array) + first);
  else
    for (; count > 0; count--)
      holdfast_mrb_keep(mrb, RARRAY_PTR(array) + first++);
}

/* HOLDFAST_BEFORE(f) is called before each call of f, with as many of that
   call's arguments as it declares. */
#define HOLDFAST_BEFORE(name) HOLDFAST_HELPER void holdfast_mrb_before_##name

HOLDFAST_BEFORE(mrb_ary_set)(mrb_state *mrb, mrb_value array, mrb_int index) {
  holdfast_mrb_keep_range(mrb, array, index, 1);
}

HOLDFAST_BEFORE(mrb_ary_splice)
(mrb_state *mrb, mrb_value array, mrb_int first, mrb_int count) {
  holdfast_mrb_keep_range(mrb, array, first, count);
}

HOLDFAST_BEFORE(mrb_ary_resize)(mrb_state *mrb, mrb_value array, mrb_int size) {
  if (size >= 0)
    holdfast_mrb_keep_range(mrb, array, size, MRB_INT_MAX);
}

HOLDFAST_BEFORE(mrb_ary_clear)(mrb_state *mrb, mrb_value array) {
  holdfast_mrb_keep_range(mrb, array, 0, MRB_INT_MAX);
}

HOLDFAST_BEFORE(mrb_ary_replace)(mrb_state *mrb, mrb_value array) {
  holdfast_mrb_keep_range(mrb, array, 0, MRB_INT_MAX);
}

HOLDFAST_BEFORE(mrb_hash_set)(mrb_state *mrb, mrb_value hash, mrb_value key) {
  if (!mrb_hash_empty_p(mrb, hash)) {
    mrb_value old = mrb_hash_fetch(mrb, hash, key, mrb_nil_value());
    holdfast_mrb_keep(mrb, &old);
  }
}

HOLDFAST_BEFORE(mrb_hash_clear)(mrb_state *mrb, mrb_value hash) {
  if (!mrb_hash_empty_p(mrb, hash)) {
    mrb_hash_keys(mrb, hash);
    mrb_hash_values(mrb, hash);
  }
}

HOLDFAST_BEFORE(mrb_hash_merge)(mrb_state *mrb, mrb_value hash) {
  if (!mrb_hash_empty_p(mrb, hash))
    mrb_hash_values(mrb, hash);
}

HOLDFAST_BEFORE(mrb_iv_set)(mrb_state *mrb, mrb_value object, mrb_sym name) {
  mrb_value old = mrb_iv_get(mrb, object, name);
  holdfast_mrb_keep(mrb, &old);
}

HOLDFAST_BEFORE(mrb_obj_iv_set)
(mrb_state *mrb, struct RObject *object, mrb_sym name) {
  mrb_value old = mrb_obj_iv_get(mrb, object, name);
  holdfast_mrb_keep(mrb, &old);
}

/* A module keeps its constants among its instance variables. */
HOLDFAST_BEFORE(mrb_const_set)(mrb_state *mrb, mrb_value module, mrb_sym name) {
  holdfast_mrb_before_mrb_iv_set(mrb, module, name);
}

HOLDFAST_BEFORE(mrb_cv_set)(mrb_state *mrb, mrb_value module, mrb_sym name) {
  if (mrb_cv_defined(mrb, module, name)) {
    mrb_value old = mrb_cv_get(mrb, module, name);
    holdfast_mrb_keep(mrb, &old);
  }
}

HOLDFAST_BEFORE(mrb_gv_set)(mrb_state *mrb, mrb_sym name) {
  mrb_value old = mrb_gv_get(mrb, name);
  holdfast_mrb_keep(mrb, &old);
}

HOLDFAST_BEFORE(mrb_gv_remove)(mrb_state *mrb, mrb_sym name) {
  holdfast_mrb_before_mrb_gv_set(mrb, name);
}

#undef HOLDFAST_BEFORE
#endif /* HOLDFAST_KEEP_OVERWRITTEN */

#endif /* HOLDFAST_MRUBY_H */
