/* Shortcuts for the methods of Array. */

#include "core/shortcuts.h"

/* Up to this length, mruby copies elements rather than share them. */
enum { SHORT_ARRAY = 10 };

static bool is_writable(const struct RArray *array) {
  return !mrb_frozen_p(array) && !ARY_SHARED_P(array);
}

static void copy_elements(mrb_value *to, const mrb_value *from, mrb_int count) {
  for (mrb_int i = 0; i < count; ++i)
    to[i] = from[i];
}

/* Whether a start and a length are integers that lie within the Array. */
static bool is_within(mrb_value array, mrb_value start, mrb_value length) {
  return mrb_fixnum_p(start) && mrb_fixnum_p(length) &&
         mrb_fixnum(start) >= 0 && mrb_fixnum(length) >= 0 &&
         mrb_fixnum(length) <= RARRAY_LEN(array) - mrb_fixnum(start);
}

DEFINE_SHORTCUT(array_size) { return mrb_fixnum_value(RARRAY_LEN(self)); }
DEFINE_SHORTCUT(array_empty) { return mrb_bool_value(!RARRAY_LEN(self)); }
DEFINE_SHORTCUT(array_first) { return mrb_ary_entry(self, 0); }
DEFINE_SHORTCUT(array_last) { return mrb_ary_entry(self, -1); }

DEFINE_SHORTCUT(array_svalue) {
  return RARRAY_LEN(self) > 1 ? self : mrb_ary_entry(self, 0);
}

DEFINE_SHORTCUT(array_get) {
  if (mrb_fixnum_p(a))
    return mrb_ary_entry(self, mrb_fixnum(a));
  return covers(a, RARRAY_LEN(self), &a, &b)
             ? hf_shortcut_array_slice(state, target, self, a, b, c)
             : DECLINED;
}

DEFINE_SHORTCUT(array_set) {
  return mrb_fixnum_p(a) && hf_array_store(state->core_unit, mrb_ary_ptr(self),
                                           mrb_fixnum(a), b)
             ? b
             : DECLINED;
}

DEFINE_SHORTCUT(array_push) {
  return hf_array_store(state->core_unit, mrb_ary_ptr(self), RARRAY_LEN(self),
                        a)
             ? self
             : DECLINED;
}

DEFINE_SHORTCUT(array_pop) {
  return mrb_frozen_p(mrb_ary_ptr(self)) ? DECLINED
                                         : mrb_ary_pop(state->vm.mrb, self);
}

/* A long Array that is not yet shared would allocate. */
DEFINE_SHORTCUT(array_shift) {
  const struct RArray *array = mrb_ary_ptr(self);
  return mrb_frozen_p(array) ||
                 (!ARY_SHARED_P(array) && ARY_LEN(array) > SHORT_ARRAY)
             ? DECLINED
             : mrb_ary_shift(state->vm.mrb, self);
}

DEFINE_SHORTCUT(array_slice) {
  if (!is_within(self, a, b) || mrb_fixnum(b) > SHORT_ARRAY)
    return DECLINED;
  return made(hf_copy_values(&state->heap, RARRAY_PTR(self) + mrb_fixnum(a),
                             mrb_fixnum(b)));
}

DEFINE_SHORTCUT(array_plus) {
  struct RArray *sum =
      mrb_array_p(a)
          ? hf_new_array(&state->heap, RARRAY_LEN(self) + RARRAY_LEN(a))
          : NULL;
  if (sum) {
    copy_elements(ARY_PTR(sum), RARRAY_PTR(self), RARRAY_LEN(self));
    copy_elements(ARY_PTR(sum) + RARRAY_LEN(self), RARRAY_PTR(a),
                  RARRAY_LEN(a));
  }
  return made(sum);
}

DEFINE_SHORTCUT(array_concat) {
  struct RArray *array = mrb_ary_ptr(self);
  const mrb_int length = ARY_LEN(array),
                added = mrb_array_p(a) ? RARRAY_LEN(a) : -1;
  if (added < 0 || added > SHORT_ARRAY || !is_writable(array) ||
      hf_same(self, a))
    return DECLINED;
  /* Only the last element's store, which makes room for all, can fail. */
  for (mrb_int i = added; i--;)
    if (!hf_array_store(state->core_unit, array, length + i, RARRAY_PTR(a)[i]))
      return DECLINED;
  return self;
}

/* Array#initialize with a size and a value, on an Array that is new. */
DEFINE_SHORTCUT(array_fill) {
  struct RArray *array = mrb_ary_ptr(self);
  if (!mrb_fixnum_p(a) || mrb_fixnum(a) <= 0 || ARY_LEN(array) ||
      !hf_array_store(state->core_unit, array, mrb_fixnum(a) - 1, b))
    return DECLINED;
  mrb_value *elements = ARY_PTR(array);
  for (mrb_int i = mrb_nil_p(b) ? 0 : mrb_fixnum(a); i--;)
    elements[i] = b;
  return self;
}

DEFINE_SHORTCUT(array_fill_nil) {
  return hf_shortcut_array_fill(state, target, self, a, mrb_nil_value(), c);
}

/* Replaces elements by as many others. */
DEFINE_SHORTCUT(array_splice) {
  struct RArray *array = mrb_ary_ptr(self);
  if (!is_writable(array) || !is_within(self, a, b) || !mrb_array_p(c) ||
      RARRAY_LEN(c) != mrb_fixnum(b))
    return DECLINED;
  copy_elements(ARY_PTR(array) + mrb_fixnum(a), RARRAY_PTR(c), mrb_fixnum(b));
  if (HF_MAY_BE_BLACK(array))
    mrb_write_barrier(state->vm.mrb, (struct RBasic *)array);
  return c;
}

DEFINE_SHORTCUT(array_rotate) {
  struct RArray *array = mrb_ary_ptr(self);
  const mrb_int length = ARY_LEN(array), count = mrb_fixnum(a);
  if (!is_writable(array) || !mrb_fixnum_p(a) || count < 0 ||
      count > SHORT_ARRAY || count > length)
    return DECLINED;
  mrb_value front[SHORT_ARRAY], *elements = ARY_PTR(array);
  copy_elements(front, elements, count);
  copy_elements(elements, elements + count, length - count);
  copy_elements(elements + length - count, front, count);
  return self;
}

DEFINE_SHORTCUT(array_rotate_once) {
  return hf_shortcut_array_rotate(state, target, self, mrb_fixnum_value(1), b,
                                  c);
}
