/* What depends on how mruby boxes its values. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_VALUES_H
#define HOLDFAST_RUNTIME_MRUBY_VM_VALUES_H

#include "vm/vm.h"

/* The width of the Integers that are not objects. */
#define HF_INT_BITS (65 - __builtin_clzll(MRB_FIXNUM_MAX))
/* The last bits of a double that a Float lacks. */
#define HF_DROPPED_FLOAT_BITS                                                  \
  (HF_HAS_EXACT_FLOATS ? 0 : __builtin_popcount(WORDBOX_FLOAT_MASK))

/* mrb_obj_eq. */
static inline bool hf_same(mrb_value a, mrb_value b) { return a.w == b.w; }

/* Equal for values that are the same, and mostly not for others. */
static inline uint64_t hf_bits(mrb_value value) { return value.w; }

/* mrb_float, without the call where that is simple. */
static inline double hf_float(mrb_value value) {
  if (HF_HAS_EXACT_FLOATS)
    return mrb_float(value);
  const uint64_t bits = value.w & ~(uint64_t)WORDBOX_FLOAT_MASK;
  double result;
  memcpy(&result, &bits, sizeof result);
  return result;
}

/* The beginning of a Range, and its end after it. Null if it has none yet. */
static inline const mrb_value *hf_range_ends(const struct RRange *range) {
  return &range->beg;
}

#endif
