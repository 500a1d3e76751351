/* Keys whose `hash` and `eql?` mruby would call, where the answers are known.
 */

#include "core/shortcuts.h"

static const hf_target *target_for(hf_core_state *state, mrb_value receiver,
                                   mrb_sym name) {
  return hf_find_target(&state->lookup, hf_class_of(state->core_unit, receiver),
                        name);
}

static bool has_code(hf_core_state *state, mrb_value receiver, mrb_sym name,
                     uint32_t hash) {
  const hf_irep *native = target_for(state, receiver, name)->native;
  return hash && native && native->unit->program == state->core_unit->program &&
         native->code->hash == hash;
}

/* Whether Array#hash and all that it sends are still the library's. */
static bool judge_arrays(hf_core_state *state, mrb_value array) {
  const hf_key_names *names = &state->key_names;
  hf_lookup_state *lookup = &state->lookup;
  struct RClass *class_ = mrb_basic_ptr(array)->c;
  return has_code(state, array, names->hash, state->library.enumerable_hash) &&
         has_code(state, array, names->each, state->library.array_each) &&
         hf_resolves_to(lookup, class_, state->eql, HF_BUILTIN_ARRAY_EQL) &&
         hf_resolves_to(lookup, class_, names->length, HF_BUILTIN_ARRAY_SIZE) &&
         hf_resolves_to(lookup, class_, names->index, HF_BUILTIN_ARRAY_GET) &&
         hf_resolves_to(lookup, class_, names->update,
                        HF_BUILTIN_UPDATE_HASH) &&
         (!names->is_recursive ||
          hf_resolves_to(lookup, class_, names->is_recursive,
                         HF_BUILTIN_IS_RECURSIVE)) &&
         hf_find_target(lookup, state->vm.mrb->proc_class, names->call)->proc ==
             state->library.proc_call;
}

static bool hashes_arrays_as_usual(hf_core_state *state, mrb_value array) {
  if (state->arrays_judged_in != state->lookup.round) {
    state->arrays_are_usual = judge_arrays(state, array);
    state->arrays_judged_in = state->lookup.round;
  }
  return state->arrays_are_usual;
}

/* What a value's `hash` gives, if that looks at no other object. */
static mrb_value hash_directly(hf_core_state *state, mrb_value value) {
  const hf_target *target = target_for(state, value, state->key_names.hash);
  const mrb_func_t *builtins = state->library.builtins;
  return target->function == builtins[HF_BUILTIN_INTEGER_HASH] ||
                 target->function == builtins[HF_BUILTIN_STRING_HASH] ||
                 target->function == builtins[HF_BUILTIN_OBJECT_HASH]
             ? hf_shortcut_call_directly(state, target, value, value, value,
                                         value)
             : DECLINED;
}

static bool is_tuple(hf_core_state *state, mrb_value key) {
  return mrb_array_p(key) &&
         mrb_basic_ptr(key)->c == state->vm.mrb->array_class &&
         hashes_arrays_as_usual(state, key);
}

/* Whether it is a plain object that is eql? only to itself, or an Array that is
 * hashed and compared by its elements. */
bool hf_is_simple_key(hf_core_state *state, mrb_value key) {
  return mrb_object_p(key)
             ? hf_resolves_to(&state->lookup, mrb_basic_ptr(key)->c, state->eql,
                              HF_BUILTIN_SAME)
             : is_tuple(state, key);
}

/* What a simple key's `hash` gives, or undef. */
mrb_value hf_hash_of_key(hf_core_state *state, mrb_value key) {
  if (!mrb_array_p(key))
    return hash_directly(state, key);
  mrb_int hash = HF_HASH_OF_NOTHING;
  for (mrb_int i = 0; i < RARRAY_LEN(key); ++i) {
    const mrb_value part = hash_directly(state, RARRAY_PTR(key)[i]);
    if (!mrb_fixnum_p(part))
      return DECLINED;
    hash = hf_hash_step(hash, i, mrb_fixnum(part));
  }
  return mrb_fixnum_value(hash);
}

/* Whether mrb_eql would call `eql?` for two objects that are not the same. */
bool hf_asks_eql(const hf_core_state *state, mrb_value left, mrb_value right) {
  return !HF_EQL_NEEDS_SAME_CLASS || hf_class_of(state->core_unit, left) ==
                                         hf_class_of(state->core_unit, right);
}

/* Whether a simple key is eql? to one that a Hash holds, or undef. */
mrb_value hf_key_matches(hf_core_state *state, mrb_value key, mrb_value held) {
  return mrb_array_p(key) && hf_asks_eql(state, key, held)
             ? hf_shortcut_array_eql(state, NULL, key, held, held, held)
             : mrb_bool_value(hf_same(key, held));
}
