/* Looking in a Hash without running Ruby. */

#include "core/core.h"

/* hash[key], or undef if finding it could run Ruby. */
mrb_value holdfast_hash_lookup(hf_unit *unit, mrb_value hash, mrb_value key) {
  hf_core_state *state = hf_core_of(unit);
  mrb_value found = mrb_undef_value();
  if (!hf_hash_fetch(state, hash, key, &found) || !mrb_undef_p(found))
    return found;
  if (MRB_RHASH_PROCDEFAULT_P(hash) ||
      hf_find_target(&state->lookup, mrb_basic_ptr(hash)->c,
                     state->hash_default)
              ->function != state->library.builtins[HF_BUILTIN_HASH_DEFAULT])
    return mrb_undef_value();
  return MRB_RHASH_DEFAULT_P(hash)
             ? mrb_iv_get(unit->mrb, hash, state->default_value)
             : mrb_nil_value();
}

/* Hash#key?, or undef. */
mrb_value holdfast_hash_contains(hf_unit *unit, mrb_value hash, mrb_value key) {
  mrb_value found;
  return hf_hash_fetch(hf_core_of(unit), hash, key, &found)
             ? mrb_bool_value(!mrb_undef_p(found))
             : mrb_undef_value();
}

/* The value of a keyword argument, or undef. */
mrb_value holdfast_find_keyword(hf_unit *unit, mrb_value hash, mrb_value key) {
  mrb_value found = mrb_undef_value();
  if (mrb_hash_p(hash))
    hf_hash_fetch(hf_core_of(unit), hash, key, &found);
  return found;
}

/* Removes a keyword that holdfast_find_keyword has found. Returns false if the
 * VM must do it. */
bool holdfast_drop_keyword(hf_unit *unit, mrb_value hash, mrb_value key) {
  if (mrb_frozen_p(mrb_hash_ptr(hash)))
    return false;
  hf_hash_drop(hf_core_of(unit), hash, key);
  return true;
}

bool holdfast_no_keywords(mrb_value hash) {
  return !mrb_hash_p(hash) || !mrb_hash_ptr(hash)->size;
}
