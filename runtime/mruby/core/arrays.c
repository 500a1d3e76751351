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

/* The index of the first of so many elements. Negative unless the start and the
 * length are integers that lie within the Array. */
static mrb_int find_span(mrb_value array, mrb_value start, mrb_value length) {
  const mrb_int first = from_start(mrb_fixnum(start), RARRAY_LEN(array));
  return mrb_fixnum_p(start) && mrb_fixnum_p(length) && first >= 0 &&
                 mrb_fixnum(length) >= 0 &&
                 mrb_fixnum(length) <= RARRAY_LEN(array) - first
             ? first
             : -1;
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

/* As mruby does before it shifts a long Array, but keeping the room to push. */
static bool share_buffer(hf_core_state *state, struct RArray *array) {
  mrb_shared_array *buffer =
      hf_try_reallocate(&state->heap, NULL, sizeof *buffer);
  if (!buffer)
    return false;
  *buffer = (mrb_shared_array){
      .refcnt = 1, .len = array->as.heap.aux.capa, .ptr = array->as.heap.ptr};
  array->as.heap.aux.shared = buffer;
  ARY_SET_SHARED_FLAG(array);
  return true;
}

DEFINE_SHORTCUT(array_shift) {
  struct RArray *array = mrb_ary_ptr(self);
  return !mrb_frozen_p(array) &&
                 (ARY_SHARED_P(array) || ARY_LEN(array) <= SHORT_ARRAY ||
                  share_buffer(state, array))
             ? mrb_ary_shift(state->vm.mrb, self)
             : DECLINED;
}

DEFINE_SHORTCUT(array_unshift) {
  struct RArray *array = mrb_ary_ptr(self);
  const mrb_int length = ARY_LEN(array);
  if (!is_writable(array) || length == ARY_CAPA(array))
    return DECLINED;
  memmove(ARY_PTR(array) + 1, ARY_PTR(array), sizeof a * length);
  ARY_PTR(array)[0] = a;
  ARY_SET_LEN(array, length + 1);
  hf_write_barrier(state->core_unit, array, a);
  return self;
}

DEFINE_SHORTCUT(array_slice) {
  const mrb_int first = find_span(self, a, b);
  if (first < 0 || mrb_fixnum(b) > SHORT_ARRAY)
    return DECLINED;
  return made(
      hf_copy_values(&state->heap, RARRAY_PTR(self) + first, mrb_fixnum(b)));
}

DEFINE_SHORTCUT(array_front) {
  return hf_shortcut_array_slice(state, target, self, mrb_fixnum_value(0), a,
                                 c);
}

DEFINE_SHORTCUT(array_back) {
  return mrb_fixnum_p(a) && mrb_fixnum(a) > 0
             ? hf_shortcut_array_slice(state, target, self,
                                       mrb_fixnum_value(-mrb_fixnum(a)), a, c)
             : DECLINED;
}

DEFINE_SHORTCUT(array_reverse) {
  const mrb_int length = RARRAY_LEN(self);
  struct RArray *result = hf_new_array(&state->heap, length);
  for (mrb_int i = 0; result && i < length; ++i)
    ARY_PTR(result)[i] = RARRAY_PTR(self)[length - 1 - i];
  return made(result);
}

DEFINE_SHORTCUT(struct_get) {
  return mrb_fixnum_p(a) && (uint64_t)mrb_fixnum(a) < (uint64_t)RARRAY_LEN(self)
             ? RARRAY_PTR(self)[mrb_fixnum(a)]
             : DECLINED;
}

/* These two do the work of Array#fetch. */
DEFINE_SHORTCUT(array_normalize_index) {
  const mrb_int index = find_span(self, a, mrb_fixnum_value(1));
  return index < 0 ? DECLINED : mrb_fixnum_value(index);
}

DEFINE_SHORTCUT(array_fetch) {
  const mrb_int index = find_span(self, a, mrb_fixnum_value(1));
  return index < 0 ? DECLINED : RARRAY_PTR(self)[index];
}

DEFINE_SHORTCUT(array_clear) {
  return is_writable(mrb_ary_ptr(self)) ? mrb_ary_clear(state->vm.mrb, self)
                                        : DECLINED;
}

DEFINE_SHORTCUT(array_compact) {
  const mrb_value *from = RARRAY_PTR(self), *end = from + RARRAY_LEN(self);
  mrb_int length = 0;
  for (const mrb_value *each = from; each != end; ++each)
    length += !mrb_nil_p(*each);
  struct RArray *result = hf_new_array(&state->heap, length);
  for (mrb_value *to = result ? ARY_PTR(result) : NULL; to && from != end;
       ++from)
    if (!mrb_nil_p(*from))
      *to++ = *from;
  return made(result);
}

enum { MOST_FLATTENED = 64, DEEPEST_FLATTENED = 4 };

/* Returns the new count, or a larger one than may be for an Array that is too
 * long or too deep. */
static mrb_int flatten_into(mrb_value *flat, mrb_int count, mrb_value array,
                            int depth) {
  if (depth == DEEPEST_FLATTENED)
    return MOST_FLATTENED + 1;
  for (mrb_int i = 0; i < RARRAY_LEN(array) && count <= MOST_FLATTENED; ++i)
    if (mrb_array_p(RARRAY_PTR(array)[i]))
      count = flatten_into(flat, count, RARRAY_PTR(array)[i], depth + 1);
    else
      flat[count++] = RARRAY_PTR(array)[i];
  return count;
}

DEFINE_SHORTCUT(array_flatten) {
  mrb_value flat[MOST_FLATTENED + 1];
  const mrb_int count = flatten_into(flat, 0, self, 0);
  return count <= MOST_FLATTENED &&
                 mrb_basic_ptr(self)->c == state->vm.mrb->array_class
             ? made(hf_copy_values(&state->heap, flat, count))
             : DECLINED;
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

/* Replaces elements by as many others, or fewer. */
DEFINE_SHORTCUT(array_splice) {
  struct RArray *array = mrb_ary_ptr(self);
  const mrb_int first = find_span(self, a, b), length = ARY_LEN(array);
  if (!is_writable(array) || first < 0 || !mrb_array_p(c) ||
      RARRAY_LEN(c) > mrb_fixnum(b))
    return DECLINED;
  mrb_value *span = ARY_PTR(array) + first;
  const mrb_int removed = mrb_fixnum(b), added = RARRAY_LEN(c);
  copy_elements(span, RARRAY_PTR(c), added);
  if (added != removed) {
    memmove(span + added, span + removed,
            sizeof *span * (length - first - removed));
    ARY_SET_LEN(array, length - removed + added);
  }
  if (added && HF_MAY_BE_BLACK(array))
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
