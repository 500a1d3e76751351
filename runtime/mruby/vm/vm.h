/* What the library has but its headers may not declare, under one name each. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_VM_H
#define HOLDFAST_RUNTIME_MRUBY_VM_VM_H

#include "vm/headers.h"
#include "vm/traits.h"
#include "vm/try.h"

#define HF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* For a parameter that not every function of a kind needs. */
#define HF_UNUSED __attribute__((unused))
#define HF_COUNT(array) (sizeof(array) / sizeof *(array))

/* Spreads addresses over a table, in the high bits of a product. */
#define HF_GOLDEN_RATIO 0x9e3779b97f4a7c15U

mrb_value mrb_str_aref(mrb_state *, mrb_value, mrb_value, mrb_value);
mrb_noreturn void mrb_method_missing(mrb_state *, mrb_sym, mrb_value,
                                     mrb_value);
mrb_int mrb_ci_nregs(mrb_callinfo *);

#if !HF_DECLARES_EXEC_IREP
mrb_value mrb_exec_irep(mrb_state *, mrb_value, struct RProc *);
#endif

#if !HF_DIVIDES_TO_VALUES
static inline mrb_value mrb_div_int_value(mrb_state *mrb, mrb_int x,
                                          mrb_int y) {
  return mrb_int_value(mrb, mrb_div_int(mrb, x, y));
}
#endif

typedef __typeof__(*((mrb_irep *)0)->pool) hf_literal;

#if HF_HAS_BIG_INTEGERS
/* Its count of digits and its signed base come before the digits. */
static inline mrb_value hf_big_literal(mrb_state *mrb,
                                       const hf_literal *literal) {
  const char *text = literal->u.str;
  return mrb_bint_new_str(mrb, text + 2, (uint8_t)text[0], (int8_t)text[1]);
}
#endif

/* Forgets that a String had only characters of one byte. */
#if defined RSTR_UNSET_SINGLE_BYTE_FLAG
#define HF_FORGET_CHARACTERS RSTR_UNSET_SINGLE_BYTE_FLAG
#elif defined RSTR_UNSET_ASCII_FLAG
#define HF_FORGET_CHARACTERS RSTR_UNSET_ASCII_FLAG
#else
#define HF_FORGET_CHARACTERS(string)                                           \
  RSTR_CODERANGE_SET(string, MRB_STR_CODERANGE_UNKNOWN)
#endif

/* Whether a byte above ASCII can change how a String is read. */
#if defined MRB_UTF8_STRING || defined RSTR_ENCODING_SET
#define HF_HAS_ENCODINGS 1
#else
#define HF_HAS_ENCODINGS 0
#endif

/* Whether a String's bytes can be changed where they are. */
static inline bool hf_owns_bytes(const struct RString *string) {
  return !mrb_frozen_p(string) && !RSTR_SHARED_P(string) &&
         !RSTR_FSHARED_P(string) && !RSTR_NOFREE_P(string);
}

/* Enumerable#hash starts with this, and takes a step for each element. */
enum { HF_HASH_OF_NOTHING = 12347 };

static inline mrb_int hf_hash_step(mrb_int so_far, mrb_int index,
                                   mrb_int hash) {
  enum { SHIFTS = 16 };
  return so_far ^ (uint32_t)hash << index % SHIFTS;
}

#ifndef MRB_CALL_LEVEL_MAX
#define MRB_CALL_LEVEL_MAX 512
#endif

/* A callinfo's cci when no C function lies below it, and when one has started a
 * VM on it. */
enum { HF_CALLED_BY_VM = 0, HF_STOPS_VM = 1 };

/* Whether objects of the type are classes, modules or singleton classes. */
static inline bool hf_is_module_type(enum mrb_vtype type) {
  return type == MRB_TT_CLASS || type == MRB_TT_MODULE || type == MRB_TT_SCLASS;
}

/* The type of what Class#allocate makes for a class, or 0 if it raises. */
static inline enum mrb_vtype hf_type_made_by(const mrb_state *mrb,
                                             const struct RClass *class_) {
  const enum mrb_vtype type = MRB_INSTANCE_TT(class_);
  if ((type && type <= MRB_TT_CPTR) || class_ == mrb->nil_class ||
      class_ == mrb->false_class)
    return 0;
#ifdef MRB_UNDEF_ALLOCATOR_P
  if (MRB_UNDEF_ALLOCATOR_P(class_))
    return 0;
#endif
  return type ? type : MRB_TT_OBJECT;
}

/* Whether the VM would stop before its next instruction, for another task. */
static inline bool hf_is_preempted(const mrb_state *mrb) {
#if HF_IS_PREEMPTIVE
  return mrb->task.switching || mrb->c->status == MRB_TASK_STOPPED;
#else
  (void)mrb;
  return false;
#endif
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
#if HF_NOTES_LACK_OF_MEMORY
  mrb->gc.out_of_memory = true;
#endif
  mrb_exc_raise(mrb, mrb_obj_value(mrb->nomem_err));
}

#endif
