/* The common cases of C methods, done without a callinfo or mrb_get_args. */

#include "core/shortcuts.h"

#include <stdlib.h>

static DEFINE_SHORTCUT(read_attribute) {
  if (HF_FINDS_VARIABLES && hf_has_ivars(self)) {
    const mrb_value *found =
        hf_recall_ivar(state, mrb_ptr(self), target->variable);
    return found ? *found : mrb_nil_value();
  }
  const mrb_value ivar =
      hf_has_ivars(self)
          ? hf_get_ivar(state->vm.mrb, mrb_ptr(self), target->variable)
          : mrb_nil_value();
  return mrb_undef_p(ivar) ? mrb_nil_value() : ivar;
}

static DEFINE_SHORTCUT(write_attribute) {
  return hf_set_ivar(state->core_unit, self, target->variable, a) ? a
                                                                  : DECLINED;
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
DEFINE_SHORTCUT(truth) { return mrb_bool_value(mrb_test(a)); }
DEFINE_SHORTCUT(is_false) { return mrb_false_value(); }
DEFINE_SHORTCUT(is_true) { return mrb_true_value(); }
DEFINE_SHORTCUT(itself) { return self; }
DEFINE_SHORTCUT(nothing) { return mrb_nil_value(); }

DEFINE_SHORTCUT(class_of) {
  return mrb_obj_value(mrb_class_real(hf_class_of(state->core_unit, self)));
}

/* Sharing the contents, as mruby does, pays for a longer String or Array. Where
 * a fault lets sharing be seen, the limit is mruby's own. */
DEFINE_SHORTCUT(duplicate) {
  enum { SHORT_STRING = 64, SHORT_ARRAY = HF_COPIES_TO_ROTATE ? 64 : 20 };
  const mrb_state *mrb = state->vm.mrb;
  struct RClass *class_ = hf_class_of(state->core_unit, self);
  if (HF_CHARACTERS_ARE_BYTES && class_ == mrb->string_class &&
      RSTRING_LEN(self) <= SHORT_STRING &&
      hf_resolves_to(&state->lookup, class_, state->initialize_copy,
                     HF_BUILTIN_STRING_COPY))
    return made(holdfast_new_string(state->core_unit, RSTRING_PTR(self),
                                    RSTRING_LEN(self)));
  if (class_ == mrb->array_class && RARRAY_LEN(self) <= SHORT_ARRAY &&
      hf_resolves_to(&state->lookup, class_, state->initialize_copy,
                     HF_BUILTIN_ARRAY_COPY))
    return made(
        hf_copy_values(&state->heap, RARRAY_PTR(self), RARRAY_LEN(self)));
  if (HF_FINDS_VARIABLES && mrb_object_p(self) && hf_is_shaped(mrb_ptr(self)) &&
      class_->tt == MRB_TT_CLASS &&
      hf_resolves_to(&state->lookup, class_, state->initialize_copy,
                     HF_BUILTIN_OBJECT_COPY))
    return made(hf_copy_shaped(&state->heap, mrb_ptr(self)));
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

DEFINE_SHORTCUT(respond_to) {
  if (!mrb_symbol_p(a))
    return DECLINED;
  struct RClass *class_ = hf_class_of(state->core_unit, self);
  const hf_target *found =
      hf_find_target(&state->lookup, class_, mrb_symbol(a));
  if (found->proc || found->function)
    return found->visibility ? DECLINED : mrb_true_value();
  return hf_find_target(&state->lookup, class_, state->respond_to_missing)
                     ->function ==
                 state->library.builtins[HF_BUILTIN_RESPOND_TO_MISSING]
             ? mrb_false_value()
             : DECLINED;
}

/* For a function that uses nothing but its receiver. It would make an object
 * only of a large number, or for one. */
DEFINE_SHORTCUT(call_directly) {
  const bool is_number =
      mrb_float_p(self) ||
      hf_class_of(state->core_unit, self) == state->vm.mrb->integer_class;
  return !is_number || (mrb_fixnum_p(self) &&
                        mrb_fixnum(self) == (int32_t)mrb_fixnum(self))
             ? target->function(state->vm.mrb, self)
             : DECLINED;
}

DEFINE_SHORTCUT(instance_of) {
  return mrb_class_p(a)
             ? mrb_bool_value(mrb_class_real(hf_class_of(
                                  state->core_unit, self)) == mrb_class_ptr(a))
             : DECLINED;
}

DEFINE_SHORTCUT(allocate) {
  struct RClass *class_ = mrb_class_ptr(self);
  return mrb_class_p(self) &&
                 hf_type_made_by(state->vm.mrb, class_) == MRB_TT_OBJECT
             ? made(hf_try_allocate(&state->heap, MRB_TT_OBJECT, class_))
             : DECLINED;
}

/* 0 unless it is a good name for an ivar, and has a symbol. */
static mrb_sym as_ivar_name(hf_core_state *state, mrb_value value) {
  const mrb_sym name = hf_as_name(state, value);
  return name && mrb_iv_name_sym_p(state->vm.mrb, name) ? name : 0;
}

DEFINE_SHORTCUT(get_ivar) {
  const mrb_sym name = as_ivar_name(state, a);
  return name ? mrb_iv_get(state->vm.mrb, self, name) : DECLINED;
}

DEFINE_SHORTCUT(set_ivar) {
  const mrb_sym name = as_ivar_name(state, a);
  return name && hf_set_ivar(state->core_unit, self, name, b) ? b : DECLINED;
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
