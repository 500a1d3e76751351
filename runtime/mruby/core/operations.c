/* The work of each hf_operation, done by the library's functions. It may raise,
 * collect or run Ruby. */

#include "core/arithmetic.h"
#include "core/core.h"

static mrb_value integer_arithmetic(mrb_state *mrb, enum hf_operation operation,
                                    mrb_int x, mrb_int y) {
  if (operation == HF_OP_DIVIDE)
    return mrb_div_int_value(mrb, x, y);
  if (operation >= HF_OP_EQUAL)
    return mrb_bool_value(HF_COMPARE(operation, x, y));
  mrb_int result;
  if (!hf_overflows(operation, x, y, &result))
    return mrb_int_value(mrb, result);
#ifdef MRB_USE_BIGINT
  return (operation == HF_OP_ADD        ? mrb_bint_add_ii
          : operation == HF_OP_SUBTRACT ? mrb_bint_sub_ii
                                        : mrb_bint_mul_ii)(mrb, x, y);
#else
  mrb_raise(mrb, E_RANGE_ERROR, "integer overflow");
#endif
}

static mrb_float to_float(mrb_value number) {
  return mrb_float_p(number) ? hf_float(number)
                             : (mrb_float)mrb_integer(number);
}

/* It holds any Integer and any Float without rounding. */
static long double to_exact(mrb_value number) {
  return mrb_float_p(number) ? (long double)hf_float(number)
                             : (long double)mrb_integer(number);
}

static mrb_value arithmetic(mrb_state *mrb, enum hf_operation operation,
                            mrb_value a, mrb_value b) {
  if (mrb_string_p(a))
    return mrb_str_plus(mrb, a, b);
  /* The VM's answer, unless it depends on which of two addresses is higher. */
  if (HF_COMPARES_INTEGER_WORDS && operation >= HF_OP_EQUAL &&
      mrb_integer_p(a) && mrb_integer_p(b) &&
      mrb_fixnum_p(a) != mrb_fixnum_p(b))
    return integer_arithmetic(mrb, operation, mrb_fixnum(a), mrb_fixnum(b));
  if (mrb_integer_p(a) && mrb_integer_p(b))
    return integer_arithmetic(mrb, operation, mrb_integer(a), mrb_integer(b));
  if (HF_COMPARES_MIXED_EXACTLY && operation >= HF_OP_EQUAL &&
      mrb_integer_p(a) != mrb_integer_p(b))
    return hf_float_arithmetic(mrb, operation,
                               (mrb_float)(to_exact(a) - to_exact(b)), 0);
  return hf_float_arithmetic(mrb, operation, to_float(a), to_float(b));
}

/* What `first, *rest, last = array` gives rest. */
static mrb_value array_rest(mrb_state *mrb, mrb_value array, mrb_int before,
                            mrb_int after) {
  const mrb_int length = RARRAY_LEN(array) - before - after;
  return length > 0
             ? mrb_ary_new_from_values(mrb, length, RARRAY_PTR(array) + before)
             : mrb_ary_new(mrb);
}

mrb_value hf_perform(mrb_state *mrb, enum hf_operation operation, mrb_value a,
                     mrb_value b, mrb_value c) {
  switch (operation) {
  case HF_OP_ARRAY_SET:
    mrb_ary_set(mrb, a, mrb_integer(b), c);
    return c;
  case HF_OP_HASH_GET:
    return mrb_hash_get(mrb, a, b);
  case HF_OP_HASH_NEW:
    return mrb_hash_new_capa(mrb, mrb_fixnum(a));
  case HF_OP_HASH_SET:
    mrb_hash_set(mrb, mrb_ensure_hash_type(mrb, a), b, c);
    return a;
  case HF_OP_HASH_MERGE:
    mrb_hash_merge(mrb, mrb_ensure_hash_type(mrb, a), b);
    return a;
  case HF_OP_STRING_INDEX:
    return mrb_str_aref(mrb, a, b, mrb_undef_value());
#if HF_ASSIGNS_CHARACTERS
  case HF_OP_STRING_SET:
    mrb_str_aset(mrb, a, b, mrb_undef_value(), c);
    return c;
#endif
  case HF_OP_STRING_APPEND:
    mrb_str_concat(mrb, a, b);
    return a;
  case HF_OP_INTERN:
    return mrb_symbol_value(mrb_intern_str(mrb, a));
  case HF_OP_SPLAT:
    return mrb_ary_splat(mrb, a);
  case HF_OP_ARRAY_CONCAT:
    mrb_ary_concat(mrb, a, mrb_array_p(b) ? b : mrb_ary_splat(mrb, b));
    return a;
  case HF_OP_ARRAY_COPY:
    return mrb_array_p(a) ? array_rest(mrb, a, 0, 0)
                          : mrb_ary_new_from_values(mrb, 1, &a);
  case HF_OP_ARRAY_REST:
    return array_rest(mrb, a, mrb_fixnum(b), mrb_fixnum(c));
  case HF_OP_RANGE:
    return mrb_range_new(mrb, a, b, mrb_test(c));
  case HF_OP_TO_PROC:
    return mrb_nil_p(a) || mrb_proc_p(a)
               ? a
               : mrb_type_convert(mrb, a, MRB_TT_PROC,
                                  mrb_intern_lit(mrb, "to_proc"));
  case HF_OP_INTEGER: /* From its high and low halves. */
    return mrb_int_value(
        mrb, (mrb_int)((uint64_t)mrb_fixnum(a) << 32 | mrb_fixnum(b)));
  case HF_OP_RAISE:
    mrb_exc_raise(mrb, a);
  default:
    return arithmetic(mrb, operation, a, b);
  }
}
