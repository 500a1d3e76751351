/* What the linked libmruby is like, as found by asking it. */

#ifndef HOLDFAST_RUNTIME_MRUBY_LIBRARY_LIBRARY_H
#define HOLDFAST_RUNTIME_MRUBY_LIBRARY_LIBRARY_H

#include "vm/native.h"

#pragma GCC visibility push(hidden)

/* What a C function may do, as core_methods.def explains. */
enum hf_reach { HF_ANYTHING, HF_DEFINING, HF_HARMLESS, HF_YIELDING };

/* The options of a library, as experiments find them. */
typedef struct {
  uint32_t hash; /* Of all that follows, and of the layouts. */
  bool characters_are_bytes, has_big_integers;
  /* No longer one is made but by the library, which checks its own limits. */
  uint32_t longest_array, longest_string;
} hf_configuration;

/* More than core_methods.def has names. */
enum { HF_KNOWN_PLACES = 1024 };

typedef struct {
  hf_vm_state vm;
  hf_configuration configuration;
  mrb_func_t builtins[HF_BUILTIN_COUNT];
  mrb_func_t attr_reader, attr_writer, member_reader, member_writer;
  /* Each is null, or has a hash of 0, unless it is written in the usual way. */
  const struct RProc *class_new, *proc_call, *not_equal;
  uint32_t comparable_equal, symbol_to_proc, not_equal_hash, enumerable_hash,
      array_each;
  mrb_func_t known[HF_KNOWN_PLACES];
  uint8_t reaches[HF_KNOWN_PLACES];
} hf_library_state;

/* configuration.c */
bool hf_is_same_release(mrb_state *mrb);
bool hf_is_same_layout(mrb_state *mrb);
mrb_noreturn void hf_refuse(mrb_state *mrb, const hf_program *program);
hf_configuration hf_measure_configuration(mrb_state *scratch);

/* scratch.c */
mrb_state *hf_open_scratch(void);

/* library.c */
bool hf_survey_library(hf_library_state *state);
enum hf_reach hf_reach_of(const hf_library_state *state, mrb_func_t function);

/* idioms.c */
typedef bool hf_idiom(mrb_state *mrb, const mrb_irep *irep);
hf_idiom hf_is_usual_new, hf_is_usual_call, hf_is_usual_not_equal,
    hf_is_usual_equal, hf_is_usual_to_proc, hf_is_usual_hash, hf_is_usual_each;

/* identity.c */
extern const mrb_irep hf_not_equal_code;
uint32_t hf_irep_hash(mrb_state *mrb, const mrb_irep *irep);

#pragma GCC visibility pop

#endif
