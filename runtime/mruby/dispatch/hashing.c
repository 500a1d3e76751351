/* Searching a Hash for a key whose `eql?` is compiled.
 *
 * mruby would start a VM for the key's `hash`, and another for each entry that
 * it compares. This makes the same calls in the same order, natively. */

#include "dispatch/functions.h"

#if HF_READS_HASHES
#include "vm/hashes.h"

/* What mruby requires a key's methods to leave as it is. */
typedef struct {
  uint32_t flags, capacity;
  const void *table;
  uint64_t first_word;
} outline;

static outline outline_of(const struct RHash *hash) {
  const bool has_word = hash->hsh.ht && (HF_BOXES_VALUES || !hf_is_small(hash));
  return (outline){hash->flags & (MRB_HASH_HT | MRB_HASH_IB_BIT_MASK),
                   hash->ea_capa, hash->hsh.ht,
                   has_word ? hf_word_at(hash->hsh.ht) : 0};
}

static mrb_value ask_key(hf_dispatch_state *state, const struct RHash *hash,
                         mrb_value key, mrb_sym name, const mrb_value *other) {
  mrb_state *mrb = state->vm.mrb;
  const outline before = outline_of(hash);
  const mrb_value answer = hf_call_back(state, key, name, other);
  const outline after = outline_of(hash);
  if (memcmp(&before, &after, sizeof before) != 0)
    mrb_raise(mrb, E_RUNTIME_ERROR, "hash modified");
  return answer;
}

static bool has_key(hf_dispatch_state *state, const struct RHash *hash,
                    const hf_hash_entry *entry, mrb_value key) {
  const mrb_value held = entry->key;
  return !mrb_undef_p(held) &&
         (hf_same(key, held) ||
          (hf_asks_eql(&state->core, key, held) &&
           mrb_test(ask_key(state, hash, key, state->core.eql, &held))));
}

static hf_hash_entry *search_by_calls(hf_dispatch_state *state,
                                      const struct RHash *hash, mrb_value key,
                                      hf_probe *at) {
  if (hf_is_small(hash)) {
    for (uint32_t i = 0, count = hash->ea_n_used; i < count; ++i)
      if (has_key(state, hash, &hash->hsh.ea[i], key))
        return &hash->hsh.ea[i];
    return NULL;
  }
  const mrb_value answer =
      ask_key(state, hash, key, state->core.key_names.hash, NULL);
  *at = hf_start_probe(
      hash, hf_object_hash_code(state->vm.mrb, key, mrb_integer(answer)));
  hf_hash_entry *entry = hf_next_candidate(at);
  while (entry && !has_key(state, hash, entry, key))
    entry = hf_next_candidate(at);
  return entry;
}

static bool is_compiled_key(hf_dispatch_state *state, mrb_value key) {
  return (mrb_object_p(key) || mrb_type(key) == MRB_TT_STRUCT) &&
         hf_find_target(&state->lookup, mrb_basic_ptr(key)->c, state->core.eql)
                 ->native_argc == 1;
}

static mrb_value default_for(hf_dispatch_state *state, mrb_value hash,
                             mrb_value key) {
  mrb_state *mrb = state->vm.mrb;
  const hf_core_state *core = &state->core;
  if (!hf_resolves_to(&state->lookup, mrb_basic_ptr(hash)->c,
                      core->hash_default, HF_BUILTIN_HASH_DEFAULT))
    return mrb_funcall_argv(mrb, hash, core->hash_default, 1, &key);
  if (!MRB_RHASH_DEFAULT_P(hash))
    return mrb_nil_value();
  const mrb_value given = mrb_iv_get(mrb, hash, core->default_value);
  return MRB_RHASH_PROCDEFAULT_P(hash)
             ? mrb_funcall_argv(mrb, given, core->key_names.call, 2,
                                (const mrb_value[]){hash, key})
             : given;
}

/* These are mrb_hash_get, mrb_hash_key_p and mrb_hash_set. */
mrb_value hf_get_by_key(hf_dispatch_state *state, mrb_value hash,
                        mrb_value key) {
  if (!is_compiled_key(state, key))
    return mrb_hash_get(state->vm.mrb, hash, key);
  hf_probe at;
  const hf_hash_entry *found =
      search_by_calls(state, mrb_hash_ptr(hash), key, &at);
  return found ? found->value : default_for(state, hash, key);
}

static bool contains_key(hf_dispatch_state *state, mrb_value hash,
                         mrb_value key) {
  hf_probe at;
  return search_by_calls(state, mrb_hash_ptr(hash), key, &at);
}

/* Whether a new key would need no more than a place at the end. */
static bool takes_entry(const struct RHash *hash) {
  if (!hf_is_small(hash))
    return !hf_may_rehash(hash);
  return hash->ea_n_used < HF_SMALL_HASH &&
         (hash->ea_n_used < hash->ea_capa || hash->ea_n_used == hash->size);
}

void hf_set_by_key(hf_dispatch_state *state, mrb_value hash, mrb_value key,
                   mrb_value value) {
  mrb_state *mrb = state->vm.mrb;
  struct RHash *table = mrb_hash_ptr(hash);
  if (is_compiled_key(state, key) && !mrb_frozen_p(table) &&
      takes_entry(table)) {
    hf_probe at;
    hf_hash_entry *found = search_by_calls(state, table, key, &at);
    /* The key's methods may have taken the room. */
    if (found || takes_entry(table)) {
      if (found) {
        found->value = value;
      } else {
        hf_reserve_entry(mrb, table);
        hf_add_entry(table, &at, (hf_hash_entry){key, value});
      }
      hf_write_barrier(state->core.core_unit, table, key);
      hf_write_barrier(state->core.core_unit, table, value);
      return;
    }
  }
  mrb_hash_set(mrb, hash, key, value);
}

/* These stand for Hash#[], key? and []=, once the arguments are checked. */
static mrb_value get_method(mrb_state *mrb, mrb_value self) {
  return hf_get_by_key(hf_find_dispatch(mrb), self, mrb->c->ci->stack[1]);
}

static mrb_value has_key_method(mrb_state *mrb, mrb_value self) {
  return mrb_bool_value(
      contains_key(hf_find_dispatch(mrb), self, mrb->c->ci->stack[1]));
}

static mrb_value set_method(mrb_state *mrb, mrb_value self) {
  const mrb_value *given = mrb->c->ci->stack, value = given[2];
  hf_set_by_key(hf_find_dispatch(mrb), self, given[1], value);
  return value;
}

mrb_value hf_invoke_keyed(hf_dispatch_state *state, const hf_target *target,
                          mrb_value self, mrb_value r1, mrb_value r2,
                          mrb_value r3) {
  const mrb_func_t *builtins = state->library.builtins;
  const bool sets = target->function == builtins[HF_BUILTIN_HASH_SET];
  if (hf_argc_of(state->vm.mrb->c->ci) != 1 + sets ||
      !is_compiled_key(state, r1))
    return hf_invoke_function(state, target, self, r1, r2, r3);
  return hf_call_function(state, hf_store_registers(state, self, r1, r2, r3),
                          sets ? set_method
                          : target->function == builtins[HF_BUILTIN_HASH_GET]
                              ? get_method
                              : has_key_method,
                          self, target->quiet);
}
#else
mrb_value hf_get_by_key(hf_dispatch_state *state, mrb_value hash,
                        mrb_value key) {
  return mrb_hash_get(state->vm.mrb, hash, key);
}

void hf_set_by_key(hf_dispatch_state *state, mrb_value hash, mrb_value key,
                   mrb_value value) {
  mrb_hash_set(state->vm.mrb, hash, key, value);
}

mrb_value hf_invoke_keyed(hf_dispatch_state *state, const hf_target *target,
                          mrb_value self, mrb_value r1, mrb_value r2,
                          mrb_value r3) {
  return hf_invoke_function(state, target, self, r1, r2, r3);
}
#endif
