/* mruby's headers, and what the library has but they do not declare. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_VM_H
#define HOLDFAST_RUNTIME_MRUBY_VM_VM_H

#include <mruby.h>

#include "vm/traits.h"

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
#include <mruby/throw.h>
#include <mruby/variable.h>

#include <stdbool.h>
#include <string.h>

#define HF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define HF_COUNT(array) (sizeof(array) / sizeof *(array))

/* Spreads addresses over a table, in the high bits of a product. */
#define HF_GOLDEN_RATIO 0x9e3779b97f4a7c15U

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

enum {
  HF_CALLED_BY_VM = 0, /* A callinfo's cci when no C function lies below it. */
  HF_BLACK = 4,
  HF_WHITE = 3,
};

/* Whether objects of the type are classes, modules or singleton classes. */
static inline bool hf_is_module_type(enum mrb_vtype type) {
  return type == MRB_TT_CLASS || type == MRB_TT_MODULE || type == MRB_TT_SCLASS;
}

/* Leaves what the body raises in mrb->exc. */
static inline mrb_value hf_protect(mrb_state *mrb, mrb_protect_error_func *body,
                                   void *data) {
  mrb_bool failed;
  const mrb_value result = mrb_protect_error(mrb, body, data, &failed);
  if (failed)
    mrb->exc = mrb_obj_ptr(result);
  return result;
}

/* As mruby raises it: with no backtrace, which would need memory. */
static inline mrb_noreturn void hf_raise_no_memory(mrb_state *mrb) {
  mrb->gc.out_of_memory = true;
  mrb_exc_raise(mrb, mrb_obj_value(mrb->nomem_err));
}

#endif
