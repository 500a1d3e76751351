/* Loading and storing an Array's elements, where compiled code cannot do it in
 * place. */

#include "core/core.h"

/* Gives an Array a buffer of its own with room for `length` elements. */
static bool reserve_elements(hf_core_state *state, struct RArray *array,
                             mrb_int length) {
  const bool owned = !ARY_EMBED_P(array) && !ARY_SHARED_P(array);
  const mrb_int used = ARY_LEN(array);
  mrb_int capacity = ARY_SHARED_P(array) ? used : ARY_CAPA(array);
  if (capacity < 4)
    capacity = 4;
  while (capacity < length)
    capacity *= 2;
  mrb_value *elements =
      hf_try_reallocate(&state->heap, owned ? array->as.heap.ptr : NULL,
                        sizeof(mrb_value) * capacity);
  if (!elements)
    return false;
  if (!owned && used)
    memcpy(elements, ARY_PTR(array), sizeof(mrb_value) * used);
  if (ARY_SHARED_P(array))
    mrb_ary_decref(state->vm.mrb, array->as.heap.aux.shared);
  ARY_UNSET_SHARED_FLAG(array);
  ARY_UNSET_EMBED_FLAG(array);
  array->as.heap.ptr = elements;
  array->as.heap.len = used;
  array->as.heap.aux.capa = capacity;
  return true;
}

typedef struct {
  struct RArray *array;
  mrb_int index;
  mrb_value value;
} element_store;

static void store_through_library(mrb_state *mrb, void *data) {
  const element_store *store = data;
  mrb_ary_set(mrb, mrb_obj_value(store->array), store->index, store->value);
}

/* A queue, once shifted, shares its buffer with no other Array. mruby would
 * copy it for each push. */
static bool is_queue_with_room(const hf_core_state *state,
                               const struct RArray *array) {
  const mrb_shared_array *buffer = array->as.heap.aux.shared;
  return HF_COPIES_TO_ROTATE && buffer->refcnt == 1 &&
         array->as.heap.ptr + array->as.heap.len < buffer->ptr + buffer->len &&
         array->as.heap.len < state->library.configuration.longest_array;
}

/* Array#[]= with an integer. Returns false if the VM must do it. */
bool hf_array_store(hf_unit *unit, struct RArray *array, int64_t index,
                    mrb_value value) {
  const mrb_int length = ARY_LEN(array);
  if (index < 0)
    index += length;
  if (index < 0 || index >= INT32_MAX || mrb_frozen_p(array))
    return false;
  hf_core_state *state = hf_core_of(unit);
  if (ARY_SHARED_P(array) ? index != length || !is_queue_with_room(state, array)
                          : index >= ARY_CAPA(array)) {
    const mrb_int needed = index < length ? length : index + 1;
    if (needed > state->library.configuration.longest_array) {
      if (!state->heap.is_pooled)
        hf_count_bytes(&state->heap, sizeof value * needed);
      return hf_attempt(unit->mrb, store_through_library,
                        &(element_store){array, index, value});
    }
    if (!reserve_elements(state, array, needed))
      return false;
  }
  mrb_value *elements = ARY_PTR(array);
  for (mrb_int i = length; i < index; ++i)
    elements[i] = mrb_nil_value();
  elements[index] = value;
  if (index >= length)
    ARY_SET_LEN(array, index + 1);
  hf_write_barrier(unit, array, value);
  return true;
}

__attribute__((noinline)) HF_RARE static bool
store_generally(hf_unit *unit, struct RArray *array, int64_t index,
                mrb_value value) {
  return hf_array_store(unit, array, index, value);
}

/* For a store that compiled code cannot do in place. Most add to a short Array,
 * whose elements are in its cell. */
HF_RARE bool holdfast_store_element(hf_unit *unit, struct RArray *array,
                                    int64_t index, mrb_value value) {
  if (!ARY_EMBED_P(array) || index != ARY_EMBED_LEN(array) ||
      index == MRB_ARY_EMBED_LEN_MAX || mrb_frozen_p(array) ||
      HF_NEEDS_BARRIER(array, value))
    return store_generally(unit, array, index, value);
  ARY_EMBED_PTR(array)[index] = value;
  ARY_SET_EMBED_LEN(array, index + 1);
  return true;
}

/* For an index that is negative or past the end. */
HF_RARE mrb_value holdfast_load_element(mrb_value array, int64_t index) {
  return mrb_ary_entry(array, index);
}

/* The Array must not be frozen. */
mrb_value holdfast_array_pop(struct RArray *array) {
  const mrb_int length = ARY_LEN(array);
  if (!length)
    return mrb_nil_value();
  ARY_SET_LEN(array, length - 1);
  return ARY_PTR(array)[length - 1];
}
