/* Array#sort! without a block, where every algorithm gives the same order: no
 * Ruby is run, and any two elements that are equal are the same. */

#include "core/shortcuts.h"

enum { UNORDERED = 2 };

/* -1, 0, 1 or UNORDERED, for two Integers, two Floats or two Strings. */
static inline int compare_atoms(mrb_state *mrb, mrb_value left,
                                mrb_value right) {
  if (mrb_fixnum_p(left) && mrb_fixnum_p(right)) {
    const mrb_int x = mrb_fixnum(left), y = mrb_fixnum(right);
    return HF_COMPARES_INTEGERS_EXACTLY ? (x > y) - (x < y) : UNORDERED;
  }
  if (mrb_float_p(left) && mrb_float_p(right)) {
    const double x = hf_float(left), y = hf_float(right);
    return x < y ? -1 : x > y ? 1 : x == y ? 0 : UNORDERED;
  }
  return mrb_string_p(left) && mrb_string_p(right)
             ? mrb_str_cmp(mrb, left, right)
             : UNORDERED;
}

/* The same for two Arrays of them too, such as sort_by makes. */
static inline int compare_items(mrb_state *mrb, mrb_value left,
                                mrb_value right) {
  if (!mrb_array_p(left) || !mrb_array_p(right))
    return compare_atoms(mrb, left, right);
  if (RARRAY_LEN(left) != RARRAY_LEN(right))
    return UNORDERED;
  int order = 0;
  for (mrb_int i = 0; !order && i < RARRAY_LEN(left); ++i)
    order = compare_atoms(mrb, RARRAY_PTR(left)[i], RARRAY_PTR(right)[i]);
  return order;
}

/* Sorts into `to`, which starts with the same values as `from`. Returns false
 * if the order is not certain. Neighbours in the result have been compared, so
 * any two elements could be. */
static bool merge_sort(mrb_state *mrb, mrb_value *from, mrb_value *to,
                       mrb_int length) {
  const mrb_int half = length / 2;
  if (!half)
    return true;
  if (!merge_sort(mrb, to, from, half) ||
      !merge_sort(mrb, to + half, from + half, length - half))
    return false;
  const mrb_value *left = from, *right = from + half;
  while (left != from + half && right != from + length) {
    const int order = compare_items(mrb, *left, *right);
    if (order == UNORDERED || (!order && hf_bits(*left) != hf_bits(*right)))
      return false;
    *to++ = order > 0 ? *right++ : *left++;
  }
  while (left != from + half)
    *to++ = *left++;
  while (right != from + length)
    *to++ = *right++;
  return true;
}

static bool is_plain_atom(const mrb_state *mrb, mrb_value value) {
  return mrb_fixnum_p(value) || mrb_float_p(value) ||
         (mrb_string_p(value) && mrb_basic_ptr(value)->c == mrb->string_class);
}

static bool is_plain_item(const mrb_state *mrb, mrb_value value) {
  if (!mrb_array_p(value))
    return is_plain_atom(mrb, value);
  for (mrb_int i = 0; i < RARRAY_LEN(value); ++i)
    if (!is_plain_atom(mrb, RARRAY_PTR(value)[i]))
      return false;
  return mrb_basic_ptr(value)->c == mrb->array_class;
}

/* Whether no comparison of the elements could run Ruby. */
static bool are_plain(hf_core_state *state, mrb_value array) {
  mrb_state *mrb = state->vm.mrb;
  for (mrb_int i = 0; i < RARRAY_LEN(array); ++i)
    if (!is_plain_item(mrb, RARRAY_PTR(array)[i]))
      return false;
  return hf_resolves_to(&state->lookup, mrb->integer_class, state->compare,
                        HF_BUILTIN_INTEGER_COMPARE) &&
         hf_resolves_to(&state->lookup, mrb->float_class, state->compare,
                        HF_BUILTIN_FLOAT_COMPARE) &&
         hf_resolves_to(&state->lookup, mrb->string_class, state->compare,
                        HF_BUILTIN_STRING_COMPARE) &&
         hf_resolves_to(&state->lookup, mrb->array_class, state->compare,
                        HF_BUILTIN_ARRAY_COMPARE);
}

static void unshare(mrb_state *mrb, void *array) { mrb_ary_modify(mrb, array); }

DEFINE_SHORTCUT(array_sort) {
  mrb_state *mrb = state->vm.mrb;
  struct RArray *array = mrb_ary_ptr(self);
  const mrb_int length = ARY_LEN(array);
  if (!length || mrb_frozen_p(array) || !are_plain(state, self))
    return DECLINED;
  const size_t size = sizeof(mrb_value) * length;
  mrb_value *sorted = hf_reallocate(mrb, NULL, 2 * size);
  if (!sorted)
    return DECLINED;
  memcpy(sorted, ARY_PTR(array), size);
  memcpy(sorted + length, sorted, size);
  const bool is_done =
      merge_sort(mrb, sorted + length, sorted, length) &&
      (!ARY_SHARED_P(array) || hf_attempt(mrb, unshare, array));
  if (is_done)
    memcpy(ARY_PTR(array), sorted, size);
  mrb_free(mrb, sorted);
  return is_done ? self : DECLINED;
}
