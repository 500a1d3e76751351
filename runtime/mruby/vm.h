/* mruby's headers, and what the library has but they do not declare. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_H
#define HOLDFAST_RUNTIME_MRUBY_VM_H

#include <mruby.h>

#include "traits.h"

#include <mruby/array.h>
#include <mruby/class.h>
#include <mruby/dump.h>
#include <mruby/error.h>
#include <mruby/hash.h>
#include <mruby/irep.h>
#include <mruby/numeric.h>
#include <mruby/proc.h>
#include <mruby/range.h>
#include <mruby/string.h>
#include <mruby/variable.h>

#include <stdbool.h>
#include <string.h>

#define HF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#if HF_HAS_INTERNAL_HEADER
/* It declares only what the headers before it have the types for. */
#include <mruby/internal.h>
#else
mrb_value mrb_str_aref(mrb_state *, mrb_value, mrb_value, mrb_value);
mrb_noreturn void mrb_method_missing(mrb_state *, mrb_sym, mrb_value,
                                     mrb_value);
mrb_int mrb_ci_nregs(mrb_callinfo *);
static inline mrb_value mrb_div_int_value(mrb_state *mrb, mrb_int x,
                                          mrb_int y) {
  return mrb_int_value(mrb, mrb_div_int(mrb, x, y));
}
#endif

#ifndef MRB_CALL_LEVEL_MAX
#define MRB_CALL_LEVEL_MAX 512
#endif
#ifndef MRB_ARY_LENGTH_MAX
#define MRB_ARY_LENGTH_MAX (HF_LIMITS_ARRAYS ? 131072 : 0)
#endif

enum {
  HF_CALLED_BY_VM = 0, /* A callinfo's cci when no C function lies below it. */
  HF_BLACK = 4,
  HF_WHITE = 3,
};

/* Stands for the version and the options that change a layout. */
static inline uint32_t hf_configuration(void) {
  const uint32_t facts[] = {MRUBY_RELEASE_NO,       sizeof(mrb_state),
                            sizeof(mrb_value),      sizeof(mrb_int),
                            sizeof(mrb_callinfo),   sizeof(mrb_irep),
                            offsetof(mrb_state, gc)};
  uint32_t hash = 0;
  for (size_t i = 0; i < sizeof facts / sizeof *facts; ++i)
    hash = hash * 31 + facts[i];
  return hash;
}

#endif
