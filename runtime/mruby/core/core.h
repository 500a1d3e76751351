/* Fast paths of the core classes, which need no callinfo of their own. */

#ifndef HOLDFAST_RUNTIME_MRUBY_CORE_CORE_H
#define HOLDFAST_RUNTIME_MRUBY_CORE_CORE_H

#include "lookup/lookup.h"

#pragma GCC visibility push(hidden)

enum { HF_ENTRY_HINTS = 1024 };

typedef struct hf_core_state {
  union {
    hf_vm_state vm;
    hf_library_state library;
    hf_heap_state heap;
    hf_lookup_state lookup;
  };
  hf_unit *core_unit; /* The library's Ruby methods. */
  mrb_sym initialize_copy, hash_default, default_value;
  uint32_t entry_hints[HF_ENTRY_HINTS];
} hf_core_state;

static inline hf_core_state *hf_core_of(const hf_unit *unit) {
  return (hf_core_state *)unit->state;
}

/* shortcuts.c */
void hf_choose_shortcut(hf_core_state *state, hf_target *target);
bool holdfast_is_a(const struct RClass *class_, struct RClass *module);

/* hashes.c */
mrb_value holdfast_hash_lookup(hf_unit *unit, mrb_value hash, mrb_value key);
mrb_value holdfast_hash_contains(hf_unit *unit, mrb_value hash, mrb_value key);
mrb_value hf_copy_keywords(hf_core_state *state, mrb_value hash);
bool holdfast_no_keywords(mrb_value hash);
bool hf_hash_store(hf_core_state *state, mrb_value hash, mrb_value key,
                   mrb_value value);
struct RArray *hf_hash_column(hf_core_state *state, mrb_value hash,
                              bool values);

/* strings.c */
bool holdfast_string_equals(mrb_value string, const char *bytes,
                            int64_t length);
struct RString *hf_join_strings(hf_unit *unit, mrb_value left, mrb_value right);

/* append.c */
bool holdfast_string_append(hf_unit *unit, mrb_value string, mrb_value part);
bool hf_append_bytes(hf_core_state *state, struct RString *string,
                     const char *bytes, size_t length);

enum { HF_DIGITS = 20 };
char *hf_format_integer(char *buffer, mrb_int value);

/* elements.c */
bool holdfast_array_store(hf_unit *unit, struct RArray *array, int64_t index,
                          mrb_value value);

/* variables.c */
bool hf_add_ivar(mrb_state *mrb, mrb_value object, mrb_sym name,
                 mrb_value value);

/* operations.c */
mrb_value hf_perform(mrb_state *mrb, enum hf_operation operation, mrb_value a,
                     mrb_value b, mrb_value c);

static inline bool hf_is_number(mrb_value value) {
  return mrb_integer_p(value) || mrb_float_p(value);
}

#pragma GCC visibility pop

#endif
