/* Instructions that can raise or run Ruby without being a send. */

#include "runtime.h"

static mrb_value integer_arithmetic(mrb_state *mrb, enum hf_operation operation,
                                    mrb_int x, mrb_int y) {
  mrb_int result;
  bool overflowed = false;
  switch (operation) {
  case HF_OP_ADD:
    overflowed = __builtin_add_overflow(x, y, &result);
    break;
  case HF_OP_SUBTRACT:
    overflowed = __builtin_sub_overflow(x, y, &result);
    break;
  case HF_OP_MULTIPLY:
    overflowed = __builtin_mul_overflow(x, y, &result);
    break;
  case HF_OP_DIVIDE:
    return mrb_div_int_value(mrb, x, y);
  case HF_OP_EQUAL:
    return mrb_bool_value(x == y);
  case HF_OP_LESS:
    return mrb_bool_value(x < y);
  case HF_OP_LESS_EQUAL:
    return mrb_bool_value(x <= y);
  case HF_OP_GREATER:
    return mrb_bool_value(x > y);
  default:
    return mrb_bool_value(x >= y);
  }
  if (!overflowed)
    return mrb_int_value(mrb, result);
#ifdef MRB_USE_BIGINT
  return (operation == HF_OP_ADD        ? mrb_bint_add_ii
          : operation == HF_OP_SUBTRACT ? mrb_bint_sub_ii
                                        : mrb_bint_mul_ii)(mrb, x, y);
#else
  mrb_raise(mrb, E_RANGE_ERROR, "integer overflow");
#endif
}

static mrb_value float_arithmetic(mrb_state *mrb, enum hf_operation operation,
                                  mrb_float x, mrb_float y) {
  switch (operation) {
  case HF_OP_ADD:
    return mrb_float_value(mrb, x + y);
  case HF_OP_SUBTRACT:
    return mrb_float_value(mrb, x - y);
  case HF_OP_MULTIPLY:
    return mrb_float_value(mrb, x * y);
  case HF_OP_DIVIDE:
    return mrb_float_value(mrb, mrb_div_float(x, y));
  case HF_OP_EQUAL:
    return mrb_bool_value(x == y);
  case HF_OP_LESS:
    return mrb_bool_value(x < y);
  case HF_OP_LESS_EQUAL:
    return mrb_bool_value(x <= y);
  case HF_OP_GREATER:
    return mrb_bool_value(x > y);
  default:
    return mrb_bool_value(x >= y);
  }
}

static bool is_number(mrb_value value) {
  return mrb_integer_p(value) || mrb_float_p(value);
}

static mrb_float to_float(mrb_value number) {
  return mrb_float_p(number) ? hf_float(number)
                             : (mrb_float)mrb_integer(number);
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
  return float_arithmetic(mrb, operation, to_float(a), to_float(b));
}

/* What `first, *rest, last = array` gives rest. */
static mrb_value array_rest(mrb_state *mrb, mrb_value array, mrb_int before,
                            mrb_int after) {
  const mrb_int length = RARRAY_LEN(array) - before - after;
  return length > 0
             ? mrb_ary_new_from_values(mrb, length, RARRAY_PTR(array) + before)
             : mrb_ary_new(mrb);
}

static mrb_value perform(mrb_state *mrb, enum hf_operation operation,
                         mrb_value a, mrb_value b, mrb_value c) {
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
  case HF_OP_CLASS_VARIABLE_GET:
    return mrb_vm_cv_get(mrb, mrb_symbol(a));
  case HF_OP_CLASS_VARIABLE_SET:
    mrb_vm_cv_set(mrb, mrb_symbol(a), b);
    return b;
  case HF_OP_RAISE:
    mrb_exc_raise(mrb, a);
  default:
    return arithmetic(mrb, operation, a, b);
  }
}

static mrb_value perform_action(hf_state *state, const void *operation,
                                const mrb_value *values) {
  return perform(state->mrb, *(const enum hf_operation *)operation, values[0],
                 values[1], values[2]);
}

static mrb_value operate(hf_unit *unit, const hf_site *site,
                         enum hf_operation operation, mrb_value a, mrb_value b,
                         mrb_value c) {
  mrb_state *mrb = unit->mrb;
  struct mrb_context *context = mrb->c;
  const uint32_t depth = site->at.depth;
  hf_prepare_frames(unit, &site->at, context->ci);
  context->ci += depth;
  /* Anything that calls back into Ruby overwrites this. */
  context->ci[1].stack = NULL;

  const size_t live = mrb->gc.live;
  const int arena = mrb_gc_arena_save(mrb);
  mrb_gc_protect(mrb, a);
  mrb_gc_protect(mrb, b);
  mrb_gc_protect(mrb, c);
  const mrb_value result =
      site->flags & HF_SITE_PROTECTED
          ? hf_run_protected(unit->state, context->ci - context->cibase + 1,
                             perform_action, &operation,
                             (const mrb_value[]){a, b, c})
          : perform(mrb, operation, a, b, c);
  mrb_gc_arena_restore(mrb, arena);
  if (mrb_undef_p(result))
    return result;
  hf_weigh_result(unit->state, result, live);
  if (context->ci[1].stack)
    hf_synchronize(unit->state);
  context->ci -= depth;
  unit->written_frame = site->at.frame;
  return result;
}

/* Exits only if the site is protected. */
mrb_value holdfast_operate(hf_unit *unit, const hf_site *site, mrb_value a,
                           mrb_value b, mrb_value c) {
  return operate(unit, site, site->expect, a, b, c);
}

/* An arithmetic or comparison instruction. The VM does numbers, and the sum of
 * two strings, without looking for a method. */
mrb_value holdfast_operator(hf_unit *unit, const hf_site *site, mrb_value a,
                            mrb_value b) {
  const mrb_value nil = mrb_nil_value();
  if (site->expect == HF_OP_EQUAL &&
      (a.w == b.w || (HF_COMPARES_SYMBOLS_ITSELF && mrb_symbol_p(a))))
    return mrb_bool_value(a.w == b.w);
  if (site->expect == HF_OP_ADD && mrb_string_p(a) && mrb_string_p(b)) {
    struct RString *sum = hf_join_strings(unit, a, b);
    if (sum)
      return mrb_obj_value(sum);
  }
  if ((is_number(a) && is_number(b)) ||
      (site->expect == HF_OP_ADD && mrb_string_p(a) && mrb_string_p(b)))
    return operate(unit, site, site->expect, a, b, nil);
  return holdfast_send(unit, site, a, b, nil, nil);
}

static mrb_value string_index(hf_unit *unit, const hf_site *site,
                              mrb_value string, mrb_value index) {
#ifndef MRB_UTF8_STRING
  if (mrb_fixnum_p(index) &&
      (uint64_t)mrb_fixnum(index) < (uint64_t)RSTRING_LEN(string)) {
    struct RString *character =
        holdfast_new_string(unit, RSTRING_PTR(string) + mrb_fixnum(index), 1);
    if (character)
      return mrb_obj_value(character);
  }
#endif
  return operate(unit, site, HF_OP_STRING_INDEX, string, index,
                 mrb_nil_value());
}

static bool is_core_container(const hf_unit *unit, mrb_value value) {
  const mrb_state *mrb = unit->mrb;
  const struct RClass *class_ = hf_class_of(unit, value);
  return class_ == mrb->array_class || class_ == mrb->hash_class ||
         class_ == mrb->string_class;
}

/* OP_SETIDX, where that is more than a send. */
mrb_value holdfast_set_index(hf_unit *unit, const hf_site *site,
                             mrb_value receiver, mrb_value index,
                             mrb_value value) {
  const bool is_core = is_core_container(unit, receiver);
  if (is_core && mrb_array_p(receiver) && mrb_integer_p(index))
    return holdfast_array_store(unit, mrb_ary_ptr(receiver), mrb_integer(index),
                                value)
               ? value
               : operate(unit, site, HF_OP_ARRAY_SET, receiver, index, value);
  if (!is_core || !mrb_hash_p(receiver))
    return holdfast_send(unit, site, receiver, index, value, mrb_nil_value());
  if (hf_hash_store(unit->state, receiver, index, value))
    return value;
  const mrb_value result =
      operate(unit, site, HF_OP_HASH_SET, receiver, index, value);
  return mrb_undef_p(result) ? result : value;
}

/* OP_GETIDX, which likewise looks for no method in its common cases. The site's
 * operand says that a String is not among them. */
mrb_value holdfast_index(hf_unit *unit, const hf_site *site, mrb_value receiver,
                         mrb_value index) {
  const mrb_value nil = mrb_nil_value();
  if (HF_INDEXES_EXACT_CLASSES && !is_core_container(unit, receiver))
    return holdfast_send(unit, site, receiver, index, nil, nil);
  if (mrb_array_p(receiver) && mrb_integer_p(index))
    return mrb_ary_entry(receiver, mrb_integer(index));
  if (mrb_hash_p(receiver)) {
    const mrb_value value = holdfast_hash_lookup(unit, receiver, index);
    return mrb_undef_p(value)
               ? operate(unit, site, HF_OP_HASH_GET, receiver, index, nil)
               : value;
  }
  if (mrb_string_p(receiver) && !site->operand &&
      (mrb_integer_p(index) || mrb_string_p(index) || mrb_range_p(index)))
    return string_index(unit, site, receiver, index);
  return holdfast_send(unit, site, receiver, index, nil, nil);
}
