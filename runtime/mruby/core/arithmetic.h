/* What the VM's operators do for numbers. */

#ifndef HOLDFAST_RUNTIME_MRUBY_CORE_ARITHMETIC_H
#define HOLDFAST_RUNTIME_MRUBY_CORE_ARITHMETIC_H

#include "vm/native.h"

#define HF_COMPARE(operation, x, y)                                            \
  ((operation) == HF_OP_EQUAL        ? (x) == (y)                              \
   : (operation) == HF_OP_LESS       ? (x) < (y)                               \
   : (operation) == HF_OP_LESS_EQUAL ? (x) <= (y)                              \
   : (operation) == HF_OP_GREATER    ? (x) > (y)                               \
                                     : (x) >= (y))

/* For a sum, a difference or a product. */
static inline bool hf_overflows(enum hf_operation operation, mrb_int x,
                                mrb_int y, mrb_int *result) {
  return operation == HF_OP_ADD        ? __builtin_add_overflow(x, y, result)
         : operation == HF_OP_SUBTRACT ? __builtin_sub_overflow(x, y, result)
                                       : __builtin_mul_overflow(x, y, result);
}

/* Replaces the left operand by the result, unless one of the three would be an
 * object or the operation is a division. */
static inline bool hf_operate_on_fixnums(enum hf_operation operation,
                                         mrb_value *left, mrb_value right) {
  const mrb_int x = mrb_fixnum(*left), y = mrb_fixnum(right);
  mrb_int result;
  if (HF_UNLIKELY(!mrb_fixnum_p(*left) || !mrb_fixnum_p(right)))
    return false;
  if (operation >= HF_OP_EQUAL)
    *left = mrb_bool_value(HF_COMPARE(operation, x, y));
  else if (operation != HF_OP_DIVIDE &&
           !hf_overflows(operation, x, y, &result) && FIXABLE(result))
    *left = mrb_fixnum_value(result);
  else
    return false;
  return true;
}

/* For an operation that is no comparison. */
static inline mrb_float hf_calculate(enum hf_operation operation, mrb_float x,
                                     mrb_float y) {
  return operation == HF_OP_ADD        ? x + y
         : operation == HF_OP_SUBTRACT ? x - y
         : operation == HF_OP_MULTIPLY ? x * y
                                       : mrb_div_float(x, y);
}

static inline mrb_value hf_float_arithmetic(mrb_state *mrb,
                                            enum hf_operation operation,
                                            mrb_float x, mrb_float y) {
  return operation >= HF_OP_EQUAL
             ? mrb_bool_value(HF_COMPARE(operation, x, y))
             : mrb_float_value(mrb, hf_calculate(operation, x, y));
}

static inline bool hf_is_number(mrb_value value) {
  return mrb_integer_p(value) || mrb_float_p(value);
}

/* Whether OP_EQ answers by identity alone. */
static inline bool hf_is_equal_at_sight(mrb_value a, mrb_value b) {
  return hf_same(a, b) || (HF_COMPARES_SYMBOLS_ITSELF && mrb_symbol_p(a));
}

/* The VM does numbers, and the sum of two Strings, by itself. */
static inline bool hf_needs_no_method(enum hf_operation operation, mrb_value a,
                                      mrb_value b) {
  return (hf_is_number(a) && hf_is_number(b)) ||
         (operation == HF_OP_ADD && mrb_string_p(a) && mrb_string_p(b));
}

#endif
