/* The entries of a Hash: in place where their layout is known, or else through
 * the library. */

#include "core/core.h"

#if HF_READS_HASHES
#include "vm/hashes.h"

/* Keys that hash badly, as Symbols do, are found where they last were. */
__attribute__((noinline)) static hf_hash_entry *
find_in_large(hf_core_state *state, const struct RHash *hash, mrb_value key) {
  hf_hash_entry *entries = hash->hsh.ht->entries;
  const uint64_t mixed = ((uintptr_t)hash ^ hf_bits(key)) * HF_GOLDEN_RATIO;
  uint32_t *last = &state->entry_hints[(mixed >> 40) % HF_ENTRY_HINTS];
  if (*last < hash->ea_n_used && hf_same(entries[*last].key, key))
    return &entries[*last];
  hf_hash_entry *found = hf_search_index(state->vm.mrb, hash, key);
  if (found)
    *last = (uint32_t)(found - entries);
  return found;
}

static inline hf_hash_entry *
find_entry(hf_core_state *state, const struct RHash *hash, mrb_value key) {
  return hf_is_small(hash) ? hf_search_entries(hash, key)
                           : find_in_large(state, hash, key);
}

/* The value of a plain key, or undef. */
mrb_value hf_hash_fetch(hf_core_state *state, mrb_value hash, mrb_value key) {
  const hf_hash_entry *entry = find_entry(state, mrb_hash_ptr(hash), key);
  return entry ? entry->value : mrb_undef_value();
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

/* Whether mruby may rebuild a large Hash's index before it even looks for the
 * key, which hashes every key, whatever its class. */
static bool may_rehash(const struct RHash *hash) {
  const uint32_t buckets = 1U << (hash->flags & MRB_HASH_IB_BIT_MASK);
  const uint32_t reserved = 2;
  return hash->size >= buckets / 4 * 3 ||
         (hash->size != hash->ea_n_used &&
          (hash->ea_n_used >= buckets - reserved ||
           hash->ea_n_used == hash->ea_capa || !HF_SEARCHES_PAST_DELETED));
}

static void add_entry(mrb_state *mrb, void *operands) {
  const mrb_value *values = operands;
  mrb_hash_set(mrb, values[0], values[1], values[2]);
}

/* Hash#[]=. Returns false if it could raise or run Ruby, or should collect. */
bool hf_hash_store(hf_core_state *state, mrb_value hash, mrb_value key,
                   mrb_value value) {
  struct RHash *table = mrb_hash_ptr(hash);
  if (mrb_frozen_p(table) || !hf_is_plain_key(key) ||
      (!hf_is_small(table) && may_rehash(table)))
    return false;
  mrb_state *mrb = state->vm.mrb;
  hf_hash_entry *entry = find_entry(state, table, key);
  if (entry) {
    entry->value = value;
    hf_write_barrier(state->core_unit, table, value);
    return true;
  }
  if (hf_is_small(table) && table->ea_n_used >= HF_SMALL_HASH)
    return false;
  /* mruby copies a String, unless it is frozen. */
  if (table->ea_n_used == table->ea_capa ||
      (mrb_string_p(key) && !mrb_frozen_p(mrb_basic_ptr(key))))
    return !hf_is_due(&state->heap) &&
           hf_attempt(mrb, add_entry, (mrb_value[]){hash, key, value});
  if (!hf_is_small(table)) {
    mrb_hash_set(mrb, hash, key, value);
    return true;
  }
  table->hsh.ea[table->ea_n_used++] = (hf_hash_entry){key, value};
  ++table->size;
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
mrb_value hf_hash_fetch(hf_core_state *state, mrb_value hash, mrb_value key) {
  return mrb_hash_fetch(state->vm.mrb, hash, key, mrb_undef_value());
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
