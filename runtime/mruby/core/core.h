/* Fast paths of the core classes, which need no callinfo of their own. */

#ifndef HOLDFAST_RUNTIME_MRUBY_CORE_CORE_H
#define HOLDFAST_RUNTIME_MRUBY_CORE_CORE_H

#include "lookup/lookup.h"

#pragma GCC visibility push(hidden)

enum { HF_ENTRY_HINTS = 1024, HF_SHAPE_HINTS = 512 };

/* Where a shape, which is never freed, has an ivar. */
typedef struct {
  const hf_shape *shape;
  mrb_sym name;
  uint32_t slot;
} hf_shape_hint;

enum { HF_KNOWN_NAMES = 128 };

/* A symbol that has been found by its name. */
typedef struct {
  mrb_sym symbol;
  uint8_t length;
  char name[27];
} hf_known_name;

/* What Array#hash sends. `is_recursive` is 0 if the library lacks it. */
typedef struct {
  mrb_sym hash, each, length, index, update, is_recursive, call;
} hf_key_names;

typedef struct hf_core_state {
  union {
    hf_vm_state vm;
    hf_library_state library;
    hf_heap_state heap;
    hf_lookup_state lookup;
  };
  hf_unit *core_unit; /* The library's Ruby methods. */
  mrb_sym initialize_copy, hash_default, default_value, equal, eql, compare,
      respond_to_missing;
  hf_key_names key_names;
  uint64_t arrays_judged_in; /* The round for which the next is known. */
  bool arrays_are_usual;     /* As keys. */
  uint32_t entry_hints[HF_ENTRY_HINTS];
  hf_shape_hint shape_hints[HF_SHAPE_HINTS];
  hf_known_name known_names[HF_KNOWN_NAMES];
} hf_core_state;

static inline hf_core_state *hf_core_of(const hf_unit *unit) {
  return (hf_core_state *)unit->state;
}

/* shortcuts.c */
HF_ENTRY(bool, holdfast_is_a, const struct RClass HF_HEAP *class_,
         struct RClass HF_HEAP *module);
void hf_choose_shortcut(hf_core_state *state, hf_target *target);

/* numbers.c */
HF_ENTRY(hf_value, holdfast_operate_on_floats, hf_unit *unit, hf_value left,
         hf_value right, int64_t operation);
mrb_value hf_make_float(hf_unit *unit, double number);

/* hashes.c */
HF_ENTRY(hf_value, holdfast_hash_lookup, hf_unit *unit, hf_value hash,
         hf_value key);
HF_ENTRY(hf_value, holdfast_hash_contains, hf_unit *unit, hf_value hash,
         hf_value key);
HF_ENTRY(hf_value, holdfast_find_keyword, hf_unit *unit, hf_value hash,
         hf_value key);
HF_ENTRY(bool, holdfast_drop_keyword, hf_unit *unit, hf_value hash,
         hf_value key);
HF_ENTRY(bool, holdfast_no_keywords, hf_value hash);

/* keys.c */
/* A key that mruby compares without calling a method. */
static inline bool hf_is_plain_key(mrb_value key) {
  return mrb_fixnum_p(key) || mrb_symbol_p(key) || mrb_string_p(key);
}

bool hf_asks_eql(const hf_core_state *state, mrb_value left, mrb_value right);
bool hf_is_simple_key(hf_core_state *state, mrb_value key);
mrb_value hf_hash_of_key(hf_core_state *state, mrb_value key);
mrb_value hf_key_matches(hf_core_state *state, mrb_value key, mrb_value held);

/* entries.c */
bool hf_hash_fetch(hf_core_state *state, mrb_value hash, mrb_value key,
                   mrb_value *value);
void hf_hash_drop(hf_core_state *state, mrb_value hash, mrb_value key);
mrb_value hf_copy_keywords(hf_core_state *state, mrb_value hash);
bool hf_hash_store(hf_core_state *state, mrb_value hash, mrb_value key,
                   mrb_value value);
struct RArray *hf_hash_column(hf_core_state *state, mrb_value hash,
                              bool values);

/* strings.c */
mrb_sym hf_find_symbol(hf_core_state *state, mrb_value string);
HF_ENTRY(bool, holdfast_string_equals, hf_value string, const char *bytes,
         int64_t length);
HF_ENTRY(bool, holdfast_same_text, hf_value string, hf_value other);
mrb_value hf_index_string(hf_core_state *state, mrb_value string,
                          mrb_value index);
struct RString *hf_join_strings(hf_unit *unit, mrb_value left, mrb_value right);

/* 0 unless the value is a symbol, or the name of one. */
static inline mrb_sym hf_as_name(hf_core_state *state, mrb_value value) {
  if (mrb_string_p(value))
    return hf_find_symbol(state, value);
  return mrb_symbol_p(value) ? mrb_symbol(value) : 0;
}

/* append.c */
HF_ENTRY(bool, holdfast_append_literal, hf_unit *unit, hf_value string,
         const char *bytes, int64_t length);
HF_ENTRY(bool, holdfast_string_append, hf_unit *unit, hf_value string,
         hf_value part);
bool hf_append_bytes(hf_core_state *state, struct RString *string,
                     const char *bytes, size_t length);

enum { HF_DIGITS = 20 };
char *hf_format_integer(char *buffer, mrb_int value);

/* elements.c */
bool hf_array_store(hf_unit *unit, struct RArray *array, int64_t index,
                    mrb_value value);
HF_ENTRY(HF_RARE bool, holdfast_store_element, hf_unit *unit,
         struct RArray HF_HEAP *array, int64_t index, hf_value value);
HF_ENTRY(HF_RARE hf_value, holdfast_load_element, hf_value array,
         int64_t index);
HF_ENTRY(hf_value, holdfast_array_pop, struct RArray HF_HEAP *array);

/* variables.c */
HF_ENTRY(HF_RARE mrb_value *, holdfast_find_variable, hf_unit *unit,
         uint32_t name, hf_slot_cache *cache, hf_value holder);
HF_ENTRY(HF_RARE mrb_value *, holdfast_find_field, hf_unit *unit, uint32_t name,
         hf_slot_cache *cache, hf_value holder);
HF_ENTRY(hf_value, holdfast_get_ivar, hf_unit *unit, uint32_t name,
         hf_value object);
HF_ENTRY(hf_value, holdfast_get_global, hf_unit *unit, uint32_t name);
HF_ENTRY(bool, holdfast_set_ivar, hf_unit *unit, hf_value object,
         hf_value value, hf_slot_cache *cache, uint32_t name);
HF_ENTRY(bool, holdfast_add_global, hf_unit *unit, uint32_t name,
         hf_value value);
bool hf_set_ivar(hf_unit *unit, mrb_value object, mrb_sym name,
                 mrb_value value);

/* hf_find_ivar, without the walk along a shape that has been met before. */
static inline mrb_value *hf_recall_ivar(hf_core_state *state,
                                        const struct RBasic *object,
                                        mrb_sym name) {
  hf_shaped *shaped = (hf_shaped *)*hf_ivars(object);
  if (!shaped || !hf_is_shaped(object))
    return hf_find_ivar(object, name);
  hf_shape_hint *hint =
      &state
           ->shape_hints[(((uintptr_t)shaped->shape ^ name) * HF_GOLDEN_RATIO >>
                          40) %
                         HF_SHAPE_HINTS];
  if (HF_LIKELY(hint->shape == shaped->shape && hint->name == name))
    return &shaped->values[hint->slot];
  mrb_value *found = hf_find_ivar(object, name);
  if (found)
    *hint = (hf_shape_hint){shaped->shape, name,
                            (uint32_t)(found - shaped->values)};
  return found;
}

/* operations.c */
mrb_value hf_perform(mrb_state *mrb, enum hf_operation operation, mrb_value a,
                     mrb_value b, mrb_value c);

#pragma GCC visibility pop

#endif
