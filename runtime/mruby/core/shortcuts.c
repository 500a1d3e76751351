/* The common cases of C methods, done without a callinfo or mrb_get_args. */

#include "core/shortcuts.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static DEFINE_SHORTCUT(read_attribute) {
  const mrb_value ivar =
      hf_has_ivars(self)
          ? hf_get_ivar(state->vm.mrb, mrb_ptr(self), target->variable)
          : mrb_nil_value();
  return mrb_undef_p(ivar) ? mrb_nil_value() : ivar;
}

static DEFINE_SHORTCUT(write_attribute) {
  if (!hf_has_ivars(self) || mrb_frozen_p(mrb_basic_ptr(self)))
    return DECLINED;
  mrb_value *ivar =
      HF_FINDS_VARIABLES ? hf_find_ivar(mrb_ptr(self), target->variable) : NULL;
  if (ivar)
    *ivar = a;
  else if (!hf_add_ivar(state->vm.mrb, self, target->variable, a))
    return DECLINED;
  hf_write_barrier(state->core_unit, mrb_ptr(self), a);
  return a;
}

static DEFINE_SHORTCUT(read_member) {
  return target->variable < RARRAY_LEN(self)
             ? RARRAY_PTR(self)[target->variable]
             : DECLINED;
}

static DEFINE_SHORTCUT(write_member) {
  return hf_array_store(state->core_unit, mrb_ary_ptr(self), target->variable,
                        a)
             ? a
             : DECLINED;
}

DEFINE_SHORTCUT(same) { return mrb_bool_value(hf_same(self, a)); }
DEFINE_SHORTCUT(negate) { return mrb_bool_value(!mrb_test(self)); }
DEFINE_SHORTCUT(is_false) { return mrb_false_value(); }
DEFINE_SHORTCUT(is_true) { return mrb_true_value(); }
DEFINE_SHORTCUT(itself) { return self; }
DEFINE_SHORTCUT(nothing) { return mrb_nil_value(); }

DEFINE_SHORTCUT(class_of) {
  return mrb_obj_value(mrb_class_real(hf_class_of(state->core_unit, self)));
}

static bool copies_with(hf_core_state *state, struct RClass *class_,
                        enum hf_builtin builtin) {
  return hf_find_target(&state->lookup, class_, state->initialize_copy)
             ->function == state->library.builtins[builtin];
}

/* mruby shares the contents of a longer String or Array. */
DEFINE_SHORTCUT(duplicate) {
  enum { SHORT_STRING = 64, SHORT_ARRAY = 20 };
  const mrb_state *mrb = state->vm.mrb;
  struct RClass *class_ = hf_class_of(state->core_unit, self);
  if (HF_CHARACTERS_ARE_BYTES && class_ == mrb->string_class &&
      RSTRING_LEN(self) <= SHORT_STRING &&
      copies_with(state, class_, HF_BUILTIN_STRING_COPY))
    return made(holdfast_new_string(state->core_unit, RSTRING_PTR(self),
                                    RSTRING_LEN(self)));
  if (class_ == mrb->array_class && RARRAY_LEN(self) <= SHORT_ARRAY &&
      copies_with(state, class_, HF_BUILTIN_ARRAY_COPY))
    return made(
        hf_copy_values(&state->heap, RARRAY_PTR(self), RARRAY_LEN(self)));
  return DECLINED;
}

/* Object#is_a?. The module must be one. */
bool holdfast_is_a(const struct RClass *class_, struct RClass *module) {
  MRB_CLASS_ORIGIN(module);
  for (; class_; class_ = class_->super)
    if (class_ == module || class_->mt == module->mt)
      return true;
  return false;
}

static bool is_module(mrb_value value) {
  return mrb_class_p(value) || mrb_module_p(value);
}

DEFINE_SHORTCUT(is_a) {
  return is_module(a)
             ? mrb_bool_value(holdfast_is_a(hf_class_of(state->core_unit, self),
                                            mrb_class_ptr(a)))
             : DECLINED;
}

DEFINE_SHORTCUT(module_case_equal) {
  return hf_shortcut_is_a(state, target, a, self, b, c);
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

DEFINE_SHORTCUT(hash_size) {
  return mrb_fixnum_value(mrb_hash_ptr(self)->size);
}
DEFINE_SHORTCUT(hash_get) {
  return holdfast_hash_lookup(state->core_unit, self, a);
}

DEFINE_SHORTCUT(hash_empty) {
  return mrb_bool_value(!mrb_hash_ptr(self)->size);
}
DEFINE_SHORTCUT(hash_has_key) {
  return holdfast_hash_contains(state->core_unit, self, a);
}
DEFINE_SHORTCUT(hash_set) {
  return hf_hash_store(state, self, a, b) ? b : DECLINED;
}
DEFINE_SHORTCUT(hash_keys) { return made(hf_hash_column(state, self, false)); }
DEFINE_SHORTCUT(hash_values) { return made(hf_hash_column(state, self, true)); }

DEFINE_SHORTCUT(case_equal) {
  return hf_same(self, a) ? mrb_true_value() : DECLINED;
}

DEFINE_SHORTCUT(respond_to) {
  if (!mrb_symbol_p(a))
    return DECLINED;
  const hf_target *found = hf_find_target(
      &state->lookup, hf_class_of(state->core_unit, self), mrb_symbol(a));
  return (found->proc || found->function) && !found->visibility
             ? mrb_true_value()
             : DECLINED;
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

static const struct {
  enum hf_builtin builtin;
  hf_shortcut by_count[HF_REGISTER_ARGUMENTS + 1];
} shortcuts[] = {
#define BUILTIN(id, owner, names, clauses)                                     \
  {.builtin = HF_BUILTIN_##id, clauses},
#define SHORTCUT(name, argc) .by_count[argc] = hf_shortcut_##name,
#include "abi/core_methods.def"
};

/* An accessor is a C function over one captured value: its ivar or member. */
static void choose_accessor(const hf_core_state *state, hf_target *target) {
  const mrb_func_t function = target->function;
  const bool writer = function == state->library.attr_writer ||
                      function == state->library.member_writer;
  if (function == state->library.attr_reader ||
      function == state->library.attr_writer) {
    target->variable = mrb_symbol(target->proc->e.env->stack[0]);
    target->shortcuts[writer] =
        writer ? hf_shortcut_write_attribute : hf_shortcut_read_attribute;
  } else if (function == state->library.member_reader || writer) {
    target->is_member = true;
    target->variable = mrb_fixnum(target->proc->e.env->stack[0]);
    target->shortcuts[writer] =
        writer ? hf_shortcut_write_member : hf_shortcut_read_member;
  }
}

void hf_choose_shortcut(hf_core_state *state, hf_target *target) {
  if (!target->function)
    return;
  if (target->proc && MRB_PROC_ENV_P(target->proc))
    choose_accessor(state, target);
  for (size_t i = 0; i < HF_COUNT(shortcuts); ++i) {
    if (target->function != state->library.builtins[shortcuts[i].builtin])
      continue;
    for (int argc = 0; argc <= HF_REGISTER_ARGUMENTS; ++argc)
      if (shortcuts[i].by_count[argc] && hf_accepts(target->arity, argc))
        target->shortcuts[argc] = shortcuts[i].by_count[argc];
  }
}
