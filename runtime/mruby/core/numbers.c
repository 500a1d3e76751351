/* Shortcuts for the methods of numbers. */

#include "core/arithmetic.h"
#include "core/shortcuts.h"

#include <float.h>
#include <math.h>

/* For a method of two Integers `x` and `y`, neither of which is an object. */
#define DEFINE_BINARY(name, condition, result)                                 \
  DEFINE_SHORTCUT(name) {                                                      \
    const mrb_int x = mrb_fixnum(self), y = mrb_fixnum(a);                     \
    return mrb_fixnum_p(self) && mrb_fixnum_p(a) && (condition)                \
               ? mrb_fixnum_value(result)                                      \
               : DECLINED;                                                     \
  }

DEFINE_BINARY(integer_and, true, x &y)
DEFINE_BINARY(integer_or, true, x | y)
DEFINE_BINARY(integer_xor, true, x ^ y)
DEFINE_BINARY(integer_modulo, x >= 0 && y > 0, x % y)
DEFINE_BINARY(integer_right, y >= 0 && y < HF_INT_BITS, x >> y)
DEFINE_BINARY(integer_left,
              x >= 0 && y >= 0 && y < HF_INT_BITS && x <= MRB_FIXNUM_MAX >> y,
              x << y)

#undef DEFINE_BINARY

static mrb_value exactly(enum hf_operation operation, mrb_value left,
                         mrb_value right) {
  return hf_operate_on_fixnums(operation, &left, right) ? left : DECLINED;
}

DEFINE_SHORTCUT(integer_add) { return exactly(HF_OP_ADD, self, a); }
DEFINE_SHORTCUT(integer_multiply) { return exactly(HF_OP_MULTIPLY, self, a); }

DEFINE_SHORTCUT(integer_even) {
  return mrb_fixnum_p(self) ? mrb_bool_value(!(mrb_fixnum(self) & 1))
                            : DECLINED;
}

DEFINE_SHORTCUT(integer_odd) {
  return mrb_fixnum_p(self) ? mrb_bool_value(mrb_fixnum(self) & 1) : DECLINED;
}

DEFINE_SHORTCUT(integer_itself) { return mrb_fixnum_p(self) ? self : DECLINED; }

DEFINE_SHORTCUT(number_eql) {
  return mrb_fixnum_p(self) && mrb_fixnum_p(a)
             ? mrb_bool_value(hf_same(self, a))
             : DECLINED;
}

/* Enumerable#hash's step, which takes the hash so far, an index and a hash. */
DEFINE_SHORTCUT(update_hash) {
  return mrb_fixnum_p(a) && mrb_fixnum_p(b) && mrb_fixnum_p(c) &&
                 mrb_fixnum(b) >= 0
             ? mrb_fixnum_value(
                   hf_hash_step(mrb_fixnum(a), mrb_fixnum(b), mrb_fixnum(c)))
             : DECLINED;
}

static bool is_exact_as_float(mrb_value value) {
  const mrb_int limit = (mrb_int)1 << (DBL_MANT_DIG - HF_DROPPED_FLOAT_BITS);
  return mrb_fixnum_p(value) && -limit < mrb_fixnum(value) &&
         mrb_fixnum(value) < limit;
}

/* Builds differ in whether they round an Integer that a Float cannot hold. */
static bool as_double(mrb_value value, double *result) {
  if (is_exact_as_float(value))
    *result = (double)mrb_fixnum(value);
  else if (mrb_float_p(value))
    *result = hf_float(value);
  else
    return false;
  return true;
}

/* A Float, or undef if that needs a collection. */
mrb_value hf_make_float(hf_unit *unit, double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  const uint64_t exponent = bits << 1 >> DBL_MANT_DIG;
  if (!HF_HAS_HEAP_FLOATS || !bits ||
      exponent - HF_FIRST_PLAIN_EXPONENT < HF_PLAIN_EXPONENTS)
    return mrb_float_value(unit->mrb, number);
  const mrb_value boxed = holdfast_box_float(unit, bits);
  return mrb_nil_p(boxed) ? DECLINED : boxed;
}

/* An operator for two numbers, of which one at least is a Float; or undef. */
mrb_value holdfast_operate_on_floats(hf_unit *unit, mrb_value left,
                                     mrb_value right, int64_t operation) {
  double x, y;
  if ((!mrb_float_p(left) && !mrb_float_p(right)) || !as_double(left, &x) ||
      !as_double(right, &y))
    return DECLINED;
  if (operation < HF_OP_EQUAL)
    return hf_make_float(unit, hf_calculate(operation, x, y));
  return mrb_bool_value(HF_COMPARE(operation, x, y) ||
                        (operation == HF_OP_EQUAL && hf_same(left, right)));
}

/* Kernel#Float. */
DEFINE_SHORTCUT(to_float) {
  return mrb_float_p(a) ? a
         : is_exact_as_float(a)
             ? hf_make_float(state->core_unit, (double)mrb_fixnum(a))
             : DECLINED;
}

DEFINE_SHORTCUT(integer_divmod) {
  const mrb_int x = mrb_fixnum(self), y = mrb_fixnum(a);
  if (!mrb_fixnum_p(self) || !mrb_fixnum_p(a) || x < 0 || y <= 0)
    return DECLINED;
  const mrb_value parts[] = {mrb_fixnum_value(x / y), mrb_fixnum_value(x % y)};
  return made(hf_copy_values(&state->heap, parts, HF_COUNT(parts)));
}

/* For a function of Math whose arguments `x` and `y` are within its domain. */
#define DEFINE_MATH(name, second, condition, result)                           \
  DEFINE_SHORTCUT(name) {                                                      \
    double x, y;                                                               \
    return as_double(a, &x) && as_double(second, &y) && (condition)            \
               ? hf_make_float(state->core_unit, result)                       \
               : DECLINED;                                                     \
  }

DEFINE_MATH(math_atan, a, true, atan(x))
DEFINE_MATH(math_atan2, b, true, atan2(x, y))
DEFINE_MATH(math_hypot, b, true, hypot(x, y))
DEFINE_MATH(math_log, a, x >= 0, log(x))
DEFINE_MATH(math_tan, a, true, tan(x))
DEFINE_MATH(math_tanh, a, true, tanh(x))

#undef DEFINE_MATH

DEFINE_SHORTCUT(float_is_nan) { return mrb_bool_value(isnan(hf_float(self))); }

DEFINE_SHORTCUT(compare_numbers) {
  double x, y;
  if (HF_COMPARES_INTEGERS_EXACTLY && mrb_fixnum_p(self) && mrb_fixnum_p(a))
    return mrb_fixnum_value((mrb_fixnum(self) > mrb_fixnum(a)) -
                            (mrb_fixnum(self) < mrb_fixnum(a)));
  if (!as_double(self, &x) || !as_double(a, &y) || isnan(x) || isnan(y))
    return DECLINED;
  return mrb_fixnum_value((x > y) - (x < y));
}

DEFINE_SHORTCUT(integer_equal) {
  if (!mrb_fixnum_p(self) || mrb_float_p(a))
    return DECLINED;
  if (mrb_immediate_p(a) || mrb_string_p(a) || mrb_array_p(a))
    return mrb_bool_value(hf_same(self, a));
  return DECLINED;
}

DEFINE_SHORTCUT(integer_power) {
  if (!mrb_fixnum_p(self) || !mrb_fixnum_p(a) || mrb_fixnum(a) < 0)
    return DECLINED;
  mrb_int base = mrb_fixnum(self), result = 1;
  for (mrb_int exponent = mrb_fixnum(a); exponent; exponent >>= 1)
    if (((exponent & 1) && __builtin_mul_overflow(result, base, &result)) ||
        (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
      return DECLINED;
  return FIXABLE(result) ? mrb_fixnum_value(result) : DECLINED;
}

DEFINE_SHORTCUT(range_include) {
  const struct RRange *range = mrb_range_raw_ptr(self);
  const mrb_value *ends = hf_range_ends(range);
  if (!is_exact_as_float(a) || !ends || !mrb_fixnum_p(ends[0]) ||
      !mrb_fixnum_p(ends[1]))
    return DECLINED;
  return mrb_bool_value(mrb_fixnum(a) >= mrb_fixnum(ends[0]) &&
                        mrb_fixnum(a) + range->excl <= mrb_fixnum(ends[1]));
}
