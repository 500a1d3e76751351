/* Hashes whose keys are Integers, Symbols or Strings, which are compared
 * without running Ruby.
 *
 * A Hash keeps its entries in order in one array. A large one adds an index of
 * packed bit fields, searched by quadratic probing. */

#include "core/core.h"

static inline bool is_plain_key(mrb_value key) {
  return mrb_fixnum_p(key) || mrb_symbol_p(key) || mrb_string_p(key);
}

static inline bool is_small(const struct RHash *hash) {
  return !(hash->flags & MRB_HASH_HT);
}

static inline hf_hash_entry *entries_of(const struct RHash *hash) {
  return is_small(hash) ? hash->hsh.ea : hash->hsh.ht->entries;
}

static inline bool is_same_key(mrb_value key, mrb_value held) {
  return hf_same(key, held) ||
         (!mrb_immediate_p(key) &&
          holdfast_string_equals(held, RSTRING_PTR(key), RSTRING_LEN(key)));
}

static hf_hash_entry *search_index(const struct RHash *hash, uint32_t code,
                                   mrb_value key) {
  const uint32_t bits = hash->flags & MRB_HASH_IB_BIT_MASK;
  const uint32_t empty = (1U << bits) - 1, deleted = empty - 1;
  const uint32_t *words = hash->hsh.ht->index;
  for (uint32_t step = 0, bucket = code & empty;;
       bucket = (bucket + ++step) & empty) {
    /* Fields run from a word's high bits, and on into the next word. */
    const uint64_t last_bit = (uint64_t)bits * (bucket + 1) - 1,
                   word = last_bit / 32;
    const uint64_t both =
        (uint64_t)words[word ? word - 1 : 0] << 32 | words[word];
    const uint32_t position = (both >> (31 - last_bit % 32)) & empty;
    if (position == empty)
      return NULL;
    if (position != deleted &&
        is_same_key(key, hash->hsh.ht->entries[position].key))
      return &hash->hsh.ht->entries[position];
  }
}

/* Keys that hash badly, as Symbols do, are found where they last were. */
__attribute__((noinline)) static hf_hash_entry *
find_in_large(hf_core_state *state, const struct RHash *hash, mrb_value key) {
  hf_hash_entry *entries = hash->hsh.ht->entries;
  const uint64_t mixed = ((uintptr_t)hash ^ hf_bits(key)) * HF_GOLDEN_RATIO;
  uint32_t *last = &state->entry_hints[(mixed >> 40) % HF_ENTRY_HINTS];
  if (*last < hash->ea_n_used && hf_same(entries[*last].key, key))
    return &entries[*last];
  hf_hash_entry *found =
      search_index(hash, hf_hash_code(state->vm.mrb, key), key);
  if (found)
    *last = (uint32_t)(found - entries);
  return found;
}

static inline hf_hash_entry *
find_entry(hf_core_state *state, const struct RHash *hash, mrb_value key) {
  if (!is_small(hash))
    return find_in_large(state, hash, key);
  hf_hash_entry *entry = hash->hsh.ea;
  for (uint32_t left = hash->ea_n_used; left; --left, ++entry)
    if (is_same_key(key, entry->key))
      return entry;
  return NULL;
}

/* hash[key], or undef if finding it could run Ruby. */
mrb_value holdfast_hash_lookup(hf_unit *unit, mrb_value hash, mrb_value key) {
  if (!is_plain_key(key))
    return mrb_undef_value();
  hf_core_state *state = hf_core_of(unit);
  const hf_hash_entry *entry = find_entry(state, mrb_hash_ptr(hash), key);
  if (entry)
    return entry->value;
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
  return is_plain_key(key)
             ? mrb_bool_value(find_entry(hf_core_of(unit), mrb_hash_ptr(hash),
                                         key) != NULL)
             : mrb_undef_value();
}

/* The value of a keyword argument, or undef. */
mrb_value holdfast_find_keyword(hf_unit *unit, mrb_value hash, mrb_value key) {
  const hf_hash_entry *entry =
      mrb_hash_p(hash) ? find_entry(hf_core_of(unit), mrb_hash_ptr(hash), key)
                       : NULL;
  return entry ? entry->value : mrb_undef_value();
}

/* Removes a keyword that holdfast_find_keyword has found. Returns false if the
 * VM must do it. */
bool holdfast_drop_keyword(hf_unit *unit, mrb_value hash, mrb_value key) {
  struct RHash *table = mrb_hash_ptr(hash);
  if (mrb_frozen_p(table))
    return false;
  if (is_small(table)) {
    find_entry(hf_core_of(unit), table, key)->key = mrb_undef_value();
    --table->size;
  } else {
    mrb_hash_delete_key(unit->mrb, hash, key);
  }
  return true;
}

/* A copy for a method to take its keywords out of. It may collect. */
mrb_value hf_copy_keywords(hf_core_state *state, mrb_value hash) {
  const struct RHash *table = mrb_hash_ptr(hash);
  struct RHash *copy = is_small(table) &&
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

bool holdfast_no_keywords(mrb_value hash) {
  return !mrb_hash_p(hash) || !mrb_hash_ptr(hash)->size;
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
  if (mrb_frozen_p(table) || !is_plain_key(key) ||
      (!is_small(table) && may_rehash(table)))
    return false;
  mrb_state *mrb = state->vm.mrb;
  hf_hash_entry *entry = find_entry(state, table, key);
  if (entry) {
    entry->value = value;
    hf_write_barrier(state->core_unit, table, value);
    return true;
  }
  if (is_small(table) && table->ea_n_used >= HF_SMALL_HASH)
    return false;
  /* mruby copies a String, unless it is frozen. */
  if (table->ea_n_used == table->ea_capa ||
      (mrb_string_p(key) && !mrb_frozen_p(mrb_basic_ptr(key))))
    return mrb->gc.live <= mrb->gc.threshold &&
           hf_attempt(mrb, add_entry, (mrb_value[]){hash, key, value});
  if (!is_small(table)) {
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
  const hf_hash_entry *entry = entries_of(table);
  for (mrb_value *next = ARY_PTR(column), *end = next + table->size;
       next != end; ++entry)
    if (!mrb_undef_p(entry->key))
      *next++ = values ? entry->value : entry->key;
  return column;
}
