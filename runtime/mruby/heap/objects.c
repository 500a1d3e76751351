/* Making Arrays, Strings and Hashes. */

#include "heap/cells.h"
#if HF_READS_HASHES
#include "vm/hashes.h"
#endif

void *hf_try_reallocate(hf_heap_state *state, void *memory, size_t size) {
  if (size > HF_SMALL_BUFFER && !state->is_pooled)
    hf_count_bytes(state, size);
  void *result = hf_reallocate(state->vm.mrb, memory, size);
  state->is_short_of_memory |= !result;
  return result;
}

struct RBasic *hf_try_allocate(hf_heap_state *state, enum mrb_vtype type,
                               struct RClass *class_) {
  return hf_can_allocate(state) ? hf_take_cell(state, type, class_, 0) : NULL;
}

__attribute__((noinline)) static struct RArray *
allocate_long_array(hf_heap_state *state, mrb_int length) {
  mrb_value *elements =
      hf_try_reallocate(state, NULL, sizeof(mrb_value) * length);
  if (!elements)
    return NULL;
  struct RArray *array =
      hf_take_cell(state, MRB_TT_ARRAY, state->vm.mrb->array_class, 0);
  array->as.heap.ptr = elements;
  array->as.heap.len = array->as.heap.aux.capa = length;
  return array;
}

static inline struct RArray *allocate_array(hf_heap_state *state,
                                            mrb_int length) {
  if (!hf_can_allocate(state))
    return NULL;
  return length <= MRB_ARY_EMBED_LEN_MAX
             ? hf_take_cell(state, MRB_TT_ARRAY, state->vm.mrb->array_class,
                            length + 1)
             : allocate_long_array(state, length);
}

/* An Array whose elements the caller must store at once. Null also if it is so
 * long that only the library may make it. */
struct RArray *hf_new_array(hf_heap_state *state, mrb_int length) {
  return length <= state->library.configuration.longest_array
             ? allocate_array(state, length)
             : NULL;
}

/* The same for a length that the compiler has checked. */
struct RArray *holdfast_new_array(hf_unit *unit, int64_t length) {
  return allocate_array(hf_heap_of(unit), length);
}

struct RArray *hf_copy_values(hf_heap_state *state, const mrb_value *values,
                              mrb_int length) {
  struct RArray *array = hf_new_array(state, length);
  for (mrb_int i = 0; array && i < length; ++i)
    ARY_PTR(array)[i] = values[i];
  return array;
}

static inline struct RString *new_short_buffer(hf_heap_state *state,
                                               mrb_int length) {
  struct RString *string =
      hf_take_cell(state, MRB_TT_STRING, state->vm.mrb->string_class,
                   MRB_STR_EMBED | (uint32_t)length << MRB_STR_EMBED_LEN_SHIFT);
  RSTR_EMBED_PTR(string)[length] = '\0';
  return string;
}

__attribute__((noinline)) static struct RString *
new_long_buffer(hf_heap_state *state, mrb_int length) {
  char *buffer = length <= state->library.configuration.longest_string
                     ? hf_try_reallocate(state, NULL, length + 1)
                     : NULL;
  if (!buffer)
    return NULL;
  struct RString *string =
      hf_take_cell(state, MRB_TT_STRING, state->vm.mrb->string_class, 0);
  string->as.heap.ptr = buffer;
  string->as.heap.len = string->as.heap.aux.capa = length;
  buffer[length] = '\0';
  return string;
}

/* A String whose bytes the caller must store. */
struct RString *hf_new_buffer(hf_heap_state *state, mrb_int length) {
  if (!hf_can_allocate(state))
    return NULL;
  return RSTR_EMBEDDABLE_P(length) ? new_short_buffer(state, length)
                                   : new_long_buffer(state, length);
}

struct RString *hf_new_byte(hf_heap_state *state, char byte) {
  if (!hf_can_allocate(state))
    return NULL;
  struct RString *string = new_short_buffer(state, 1);
  *RSTR_EMBED_PTR(string) = byte;
  return string;
}

struct RString *holdfast_new_string(hf_unit *unit, const char *bytes,
                                    int64_t length) {
  if (length == 1)
    return hf_new_byte(hf_heap_of(unit), *bytes);
  struct RString *string = hf_new_buffer(hf_heap_of(unit), length);
  if (string)
    memcpy(RSTR_PTR(string), bytes, length);
  return string;
}

#if HF_READS_HASHES
/* A small Hash whose entries the caller must store at once. */
struct RHash *hf_new_hash(hf_heap_state *state, uint32_t size) {
  hf_hash_entry *entries = NULL;
  if (!hf_can_allocate(state) ||
      (size &&
       !(entries = hf_try_reallocate(state, NULL, sizeof *entries * size))))
    return NULL;
  struct RHash *hash =
      hf_take_cell(state, MRB_TT_HASH, state->vm.mrb->hash_class, 0);
  hf_give_entries(hash, entries, size);
  return hash;
}

/* The same with its keys, whose values the caller must store. */
struct RHash *holdfast_new_hash(hf_unit *unit, const hf_fields *keys) {
  struct RHash *hash = hf_new_hash(hf_heap_of(unit), keys->count);
  for (uint32_t i = 0; hash && i < keys->count; ++i)
    hash->hsh.ea[i].key = hf_symbols(unit)[unit->table[keys->names + i]];
  return hash;
}
#else
struct RHash *holdfast_new_hash(hf_unit *unit, const hf_fields *keys) {
  (void)keys; /* There are none. */
  return (struct RHash *)hf_try_allocate(hf_heap_of(unit), MRB_TT_HASH,
                                         unit->mrb->hash_class);
}
#endif
