/* The entries of a Hash: in place where their layout is known, or else through
 * the library. */

#include "core/core.h"

#if HF_READS_HASHES
#include "vm/hashes.h"

typedef struct {
  hf_hash_entry *entry; /* Null if the key is not there. */
  hf_probe ended_at;    /* Then, if the Hash is large. */
} key_search;

/* Keys that hash badly, as Symbols do, are found where they last were. */
__attribute__((noinline)) static hf_hash_entry *
find_in_large(hf_core_state *state, const struct RHash *hash, mrb_value key,
              hf_probe *ended_at) {
  hf_hash_entry *entries = hash->hsh.ht->entries;
  const uint64_t mixed = ((uintptr_t)hash ^ hf_bits(key)) * HF_GOLDEN_RATIO;
  uint32_t *last = &state->entry_hints[(mixed >> 40) % HF_ENTRY_HINTS];
  if (*last < hash->ea_n_used && hf_same(entries[*last].key, key))
    return &entries[*last];
  hf_probe at = hf_start_probe(hash, hf_hash_code(state->vm.mrb, key));
  hf_hash_entry *found = hf_search_index(&at, key);
  if (found)
    *last = (uint32_t)(found - entries);
  *ended_at = at;
  return found;
}

static hf_hash_entry *next_in_small(const struct RHash *hash, hf_probe *at) {
  return at->steps < hash->ea_n_used ? &hash->hsh.ea[at->steps++] : NULL;
}

__attribute__((noinline)) static bool find_simple(hf_core_state *state,
                                                  const struct RHash *hash,
                                                  mrb_value key,
                                                  key_search *found) {
  if (!hf_is_simple_key(state, key))
    return false;
  hf_probe *at = &found->ended_at;
  at->steps = 0;
  if (!hf_is_small(hash)) {
    const mrb_value answer = hf_hash_of_key(state, key);
    if (!mrb_fixnum_p(answer))
      return false;
    *at = hf_start_probe(
        hash, hf_object_hash_code(state->vm.mrb, key, mrb_fixnum(answer)));
  }
  while ((found->entry = hf_is_small(hash) ? next_in_small(hash, at)
                                           : hf_next_candidate(at))) {
    const mrb_value matches = hf_key_matches(state, key, found->entry->key);
    if (!mrb_false_p(matches))
      return mrb_true_p(matches);
  }
  return true;
}

/* Returns false if the search could run Ruby. */
__attribute__((always_inline)) static inline bool
find_entry(hf_core_state *state, const struct RHash *hash, mrb_value key,
           key_search *found) {
  if (!hf_is_plain_key(key))
    return find_simple(state, hash, key, found);
  found->entry = hf_is_small(hash)
                     ? hf_search_entries(hash, key)
                     : find_in_large(state, hash, key, &found->ended_at);
  return true;
}

/* Gives the key's value, or undef. Returns false if that could run Ruby. */
__attribute__((always_inline)) bool hf_hash_fetch(hf_core_state *state,
                                                  mrb_value hash, mrb_value key,
                                                  mrb_value *value) {
  key_search found;
  if (!find_entry(state, mrb_hash_ptr(hash), key, &found))
    return false;
  *value = found.entry ? found.entry->value : mrb_undef_value();
  return true;
}

/* Removes a plain key that is there. */
void hf_hash_drop(hf_core_state *state, mrb_value hash, mrb_value key) {
  struct RHash *table = mrb_hash_ptr(hash);
  if (hf_is_small(table)) {
    hf_search_entries(table, key)->key = mrb_undef_value();
    --table->size;
  } else {
    mrb_hash_delete_key(state->vm.mrb, hash, key);
  }
}

/* A copy for a method to take its keywords out of. It may collect. */
mrb_value hf_copy_keywords(hf_core_state *state, mrb_value hash) {
  const struct RHash *table = mrb_hash_ptr(hash);
  struct RHash *copy = hf_is_small(table) &&
                               table->c == state->vm.mrb->hash_class &&
                               !MRB_RHASH_DEFAULT_P(hash)
                           ? hf_new_hash(&state->heap, table->ea_n_used)
                           : NULL;
  if (!copy)
    return mrb_hash_dup(state->vm.mrb, hash);
  copy->size = table->size;
  for (uint32_t i = 0; i < table->ea_n_used; ++i)
    copy->hsh.ea[i] = table->hsh.ea[i];
  return mrb_obj_value(copy);
}

static void add_entry(mrb_state *mrb, void *operands) {
  const mrb_value *values = operands;
  mrb_hash_set(mrb, values[0], values[1], values[2]);
}

/* Hash#[]=. Returns false if it could raise or run Ruby, or should collect. */
bool hf_hash_store(hf_core_state *state, mrb_value hash, mrb_value key,
                   mrb_value value) {
  struct RHash *table = mrb_hash_ptr(hash);
  const bool is_small = hf_is_small(table);
  key_search found;
  if (mrb_frozen_p(table) || (!is_small && hf_may_rehash(table)) ||
      !find_entry(state, table, key, &found))
    return false;
  if (found.entry) {
    found.entry->value = value;
    hf_write_barrier(state->core_unit, table, value);
    return true;
  }
  if (is_small && table->ea_n_used >= HF_SMALL_HASH)
    return false;
  /* mruby copies a String, unless it is frozen. */
  if (table->ea_n_used == table->ea_capa ||
      (mrb_string_p(key) && !mrb_frozen_p(mrb_basic_ptr(key))))
    return hf_is_plain_key(key) && !hf_is_due(&state->heap) &&
           hf_attempt(state->vm.mrb, add_entry,
                      (mrb_value[]){hash, key, value});
  hf_add_entry(table, &found.ended_at, (hf_hash_entry){key, value});
  hf_write_barrier(state->core_unit, table, key);
  hf_write_barrier(state->core_unit, table, value);
  return true;
}

/* The keys or the values, or null if that is left to the library. */
struct RArray *hf_hash_column(hf_core_state *state, mrb_value hash,
                              bool values) {
  const struct RHash *table = mrb_hash_ptr(hash);
  struct RArray *column = hf_new_array(&state->heap, table->size);
  if (!column)
    return NULL;
  const hf_hash_entry *entry = hf_entries_of(table);
  for (mrb_value *next = ARY_PTR(column), *end = next + table->size;
       next != end; ++entry)
    if (!mrb_undef_p(entry->key))
      *next++ = values ? entry->value : entry->key;
  return column;
}
#else
bool hf_hash_fetch(hf_core_state *state, mrb_value hash, mrb_value key,
                   mrb_value *value) {
  if (hf_is_plain_key(key))
    *value = mrb_hash_fetch(state->vm.mrb, hash, key, mrb_undef_value());
  return hf_is_plain_key(key);
}

void hf_hash_drop(hf_core_state *state, mrb_value hash, mrb_value key) {
  mrb_hash_delete_key(state->vm.mrb, hash, key);
}

mrb_value hf_copy_keywords(hf_core_state *state, mrb_value hash) {
  return mrb_hash_dup(state->vm.mrb, hash);
}

/* Any store may hash the other keys again. */
bool hf_hash_store(hf_core_state *state, mrb_value hash, mrb_value key,
                   mrb_value value) {
  (void)state, (void)hash, (void)key, (void)value;
  return false;
}

struct RArray *hf_hash_column(hf_core_state *state, mrb_value hash,
                              bool values) {
  (void)state, (void)hash, (void)values;
  return NULL;
}
#endif
