/* Shortcuts that compare values whose own methods would do it simply. */

#include "core/shortcuts.h"

/* What `left == right` or its eql? gives, if that is a builtin which compares
 * no further objects. */
static mrb_value compare_by(hf_core_state *state, mrb_sym name, mrb_value left,
                            mrb_value right) {
  const hf_target *target =
      hf_find_target(&state->lookup, hf_class_of(state->core_unit, left), name);
  const hf_shortcut compare = target->shortcuts[1];
  static const enum hf_builtin simple[] = {
      HF_BUILTIN_INTEGER_EQUAL, HF_BUILTIN_NUMBER_EQL, HF_BUILTIN_SAME,
      HF_BUILTIN_STRING_EQUAL, HF_BUILTIN_STRING_EQL};
  for (size_t i = 0; compare && i < HF_COUNT(simple); ++i)
    if (target->function == state->library.builtins[simple[i]])
      return compare(state, target, left, right, right, right);
  return DECLINED;
}

/* Kernel#===, which is mrb_equal. That does numbers in its own way. */
DEFINE_SHORTCUT(case_equal) {
  if (hf_same(self, a))
    return mrb_true_value();
  return mrb_float_p(self) || mrb_float_p(a) ||
                 (hf_class_of(state->core_unit, self) ==
                      state->vm.mrb->integer_class &&
                  !mrb_fixnum_p(self))
             ? DECLINED
             : compare_by(state, state->equal, self, a);
}

DEFINE_SHORTCUT(array_index) {
  for (mrb_int i = 0; i < RARRAY_LEN(self); ++i) {
    const mrb_value answer =
        hf_shortcut_case_equal(state, target, RARRAY_PTR(self)[i], a, b, c);
    if (!mrb_false_p(answer))
      return mrb_true_p(answer) ? mrb_fixnum_value(i) : DECLINED;
  }
  return mrb_nil_value();
}

static mrb_value compare_elements(hf_core_state *state, mrb_sym name,
                                  mrb_value left, mrb_value right) {
  if (!mrb_array_p(right))
    return mrb_false_value();
  if (hf_same(left, right) || RARRAY_LEN(left) != RARRAY_LEN(right))
    return mrb_bool_value(hf_same(left, right));
  mrb_value answer = mrb_true_value();
  for (mrb_int i = 0; i < RARRAY_LEN(left) && mrb_true_p(answer); ++i) {
    /* Without boxing, builds differ on whether a NaN is equal to itself. */
    answer = mrb_float_p(RARRAY_PTR(left)[i])
                 ? DECLINED
                 : compare_by(state, name, RARRAY_PTR(left)[i],
                              RARRAY_PTR(right)[i]);
  }
  return answer;
}

DEFINE_SHORTCUT(array_equal) {
  return compare_elements(state, state->equal, self, a);
}

DEFINE_SHORTCUT(array_eql) {
  return compare_elements(state, state->eql, self, a);
}

DEFINE_SHORTCUT(struct_equal) {
  if (mrb_immediate_p(a))
    return mrb_false_value();
  if (mrb_basic_ptr(self)->c != mrb_basic_ptr(a)->c ||
      mrb_type(self) != mrb_type(a) || RARRAY_LEN(self) != RARRAY_LEN(a))
    return DECLINED;
  mrb_value answer = mrb_true_value();
  for (mrb_int i = 0; i < RARRAY_LEN(self) && mrb_true_p(answer); ++i)
    answer = hf_shortcut_case_equal(state, target, RARRAY_PTR(self)[i],
                                    RARRAY_PTR(a)[i], b, c);
  return answer;
}
