/* What depends on how mruby boxes its values. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_VALUES_H
#define HOLDFAST_RUNTIME_MRUBY_VM_VALUES_H

#include "abi/abi.h"
#include "vm/vm.h"

/* The width of the Integers that are not objects. */
#define HF_INT_BITS (65 - __builtin_clzll(MRB_FIXNUM_MAX))

/* The biased exponents with which a Float is never an object. */
enum { HF_FIRST_PLAIN_EXPONENT = 769, HF_PLAIN_EXPONENTS = 511 };

#ifdef MRB_NO_BOXING

#define HF_BOXES_VALUES 0
#define HF_DROPPED_FLOAT_BITS 0

/* Equal for values that are the same, but for the two zeros of Float, and
 * mostly not for others. A Symbol leaves half of its word unset. */
static inline uint64_t hf_bits(mrb_value value) {
  return mrb_symbol_p(value) ? mrb_symbol(value) : (uint64_t)mrb_fixnum(value);
}

/* mrb_obj_eq. */
static inline bool hf_same(mrb_value a, mrb_value b) {
  if (mrb_type(a) != mrb_type(b))
    return false;
  return mrb_float_p(a) ? mrb_float(a) == mrb_float(b)
                        : mrb_true_p(a) || hf_bits(a) == hf_bits(b);
}

static inline double hf_float(mrb_value value) { return mrb_float(value); }

/* Tells the classes of immediates apart. Nil has the type of false, and so
 * borrows one that no value has. */
static inline unsigned hf_tag(mrb_value value) {
  return mrb_nil_p(value) ? MRB_TT_FREE : mrb_type(value);
}

static inline mrb_value hf_value_with_tag(unsigned tag) {
  return tag == MRB_TT_FREE ? mrb_nil_value()
                            : (mrb_value){.value.i = 1, .tt = tag};
}

#else

#define HF_BOXES_VALUES 1
/* The last bits of a double that a Float lacks. */
#define HF_DROPPED_FLOAT_BITS                                                  \
  (HF_HAS_HEAP_FLOATS ? 0 : __builtin_popcount(WORDBOX_FLOAT_MASK))

/* mrb_obj_eq. */
static inline bool hf_same(mrb_value a, mrb_value b) { return a.w == b.w; }

/* Equal for values that are the same, and mostly not for others. */
static inline uint64_t hf_bits(mrb_value value) { return value.w; }

/* mrb_float, without the call where that is simple. */
static inline double hf_float(mrb_value value) {
  if (HF_HAS_HEAP_FLOATS)
    return mrb_float(value);
  const uint64_t bits = value.w & ~(uint64_t)WORDBOX_FLOAT_MASK;
  double result;
  memcpy(&result, &bits, sizeof result);
  return result;
}

/* Tells the classes of immediates apart. */
static inline unsigned hf_tag(mrb_value value) {
  return value.w % HF_TAG_COUNT;
}

static inline mrb_value hf_value_with_tag(unsigned tag) {
  return (mrb_value){tag};
}

#endif

/* The beginning of a Range, and its end after it. Null if it has none yet. */
static inline const mrb_value *hf_range_ends(const struct RRange *range) {
#ifdef MRB_RANGE_EMBED
  return &range->beg;
#else
  return range->edges ? &range->edges->beg : NULL;
#endif
}

#endif
