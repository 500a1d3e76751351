/* The private layout of a Hash, for HF_READS_HASHES.
 *
 * A Hash keeps its entries in order in one array. A large one adds an index of
 * packed bit fields, searched by quadratic probing. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_HASHES_H
#define HOLDFAST_RUNTIME_MRUBY_VM_HASHES_H

#include "abi/abi.h"
#include "vm/values.h"

typedef struct hash_entry {
  mrb_value key, value;
} hf_hash_entry;

struct hash_table {
  hf_hash_entry *entries;
  uint32_t index[];
};

/* Of an Integer, a Symbol or a String. */
static inline uint32_t hf_hash_code(mrb_state *mrb, mrb_value key) {
#if HF_EXPORTS_HASH_CODE
  return mrb_obj_hash_code(mrb, key);
#else
  const uint32_t code =
      mrb_immediate_p(key) ? (uint32_t)mrb_fixnum(key) : mrb_str_hash(mrb, key);
  return code ^ (code << 2) ^ (code >> 2);
#endif
}

static inline bool hf_is_small(const struct RHash *hash) {
  return !(hash->flags & MRB_HASH_HT);
}

static inline hf_hash_entry *hf_entries_of(const struct RHash *hash) {
  return hf_is_small(hash) ? hash->hsh.ea : hash->hsh.ht->entries;
}

static inline bool hf_is_same_key(mrb_value key, mrb_value held) {
  return hf_same(key, held) ||
         (mrb_string_p(key) && mrb_string_p(held) &&
          RSTRING_LEN(key) == RSTRING_LEN(held) &&
          !memcmp(RSTRING_PTR(key), RSTRING_PTR(held), RSTRING_LEN(key)));
}

/* Of an object that is asked for its `hash`, and gives this answer. */
static inline uint32_t hf_object_hash_code(mrb_state *mrb, mrb_value key,
                                           mrb_int answer) {
  return hf_hash_code(mrb, mrb_fixnum_value(mrb_type(key) ^ (uint32_t)answer));
}

static inline hf_hash_entry *hf_search_entries(const struct RHash *hash,
                                               mrb_value key) {
  hf_hash_entry *entry = hash->hsh.ea;
  for (uint32_t left = hash->ea_n_used; left; --left, ++entry)
    if (hf_is_same_key(key, entry->key))
      return entry;
  return NULL;
}

/* A search of a large Hash's index. */
typedef struct {
  struct hash_table *table;
  uint32_t bits, bucket, steps;
} hf_probe;

static inline hf_probe hf_start_probe(const struct RHash *hash, uint32_t code) {
  return (hf_probe){hash->hsh.ht, hash->flags & MRB_HASH_IB_BIT_MASK, code, 0};
}

/* Fields run from a word's high bits, and on into the next word. */
static inline uint64_t hf_last_bit(const hf_probe *at) {
  return (uint64_t)at->bits * (at->bucket + 1) - 1;
}

/* The next entry that may have the key, or null at an empty bucket. */
static inline hf_hash_entry *hf_next_candidate(hf_probe *at) {
  const uint32_t empty = (1U << at->bits) - 1, deleted = empty - 1;
  const uint32_t *words = at->table->index;
  for (;;) {
    at->bucket = (at->bucket + at->steps++) & empty;
    const uint64_t last_bit = hf_last_bit(at), word = last_bit / 32;
    const uint64_t both =
        (uint64_t)words[word ? word - 1 : 0] << 32 | words[word];
    const uint32_t position = (both >> (31 - last_bit % 32)) & empty;
    if (position != deleted)
      return position == empty ? NULL : &at->table->entries[position];
  }
}

/* Has the empty bucket at which a search has ended lead to a position. */
static inline void hf_fill_bucket(const hf_probe *at, uint32_t position) {
  const uint32_t empty = (1U << at->bits) - 1;
  const uint64_t last_bit = hf_last_bit(at), word = last_bit / 32;
  const uint64_t change = (uint64_t)(empty ^ position) << (31 - last_bit % 32);
  at->table->index[word] ^= (uint32_t)change;
  at->table->index[word ? word - 1 : 0] ^= change >> 32;
}

static inline hf_hash_entry *hf_search_index(hf_probe *at, mrb_value key) {
  hf_hash_entry *entry;
  while ((entry = hf_next_candidate(at)) && !hf_is_same_key(key, entry->key))
    ;
  return entry;
}

/* Whether mruby may rebuild a large Hash's index before it even looks for the
 * key, which hashes every key, whatever its class. */
static inline bool hf_may_rehash(const struct RHash *hash) {
  const uint32_t buckets = 1U << (hash->flags & MRB_HASH_IB_BIT_MASK);
  const uint32_t reserved = 2;
  return hash->size >= buckets / 4 * 3 ||
         (hash->size != hash->ea_n_used &&
          (hash->ea_n_used >= buckets - reserved ||
           hash->ea_n_used == hash->ea_capa || !HF_SEARCHES_PAST_DELETED));
}

/* Makes room for one more entry, in mruby's own steps. It may collect. */
static inline void hf_reserve_entry(mrb_state *mrb, struct RHash *hash) {
  const uint32_t used = hash->ea_n_used;
  if (used < hash->ea_capa)
    return;
  const uint32_t added = used / 5 + 6;
  uint32_t capacity =
      used < 4 ? 4 : used + (added < UINT16_MAX ? added : UINT16_MAX);
  if (hf_is_small(hash) && capacity > HF_SMALL_HASH)
    capacity = HF_SMALL_HASH;
  hf_hash_entry **entries =
      hf_is_small(hash) ? &hash->hsh.ea : &hash->hsh.ht->entries;
  *entries = mrb_realloc(mrb, *entries, sizeof **entries * capacity);
  hash->ea_capa = capacity;
}

/* Adds an entry that there is room for, after a search for its key. */
static inline void hf_add_entry(struct RHash *hash, const hf_probe *search,
                                hf_hash_entry entry) {
  if (!hf_is_small(hash))
    hf_fill_bucket(search, hash->ea_n_used);
  hf_entries_of(hash)[hash->ea_n_used++] = entry;
  ++hash->size;
}

/* Makes an empty Hash into a small one that is full. */
static inline void hf_give_entries(struct RHash *hash, hf_hash_entry *entries,
                                   uint32_t size) {
  hash->size = hash->ea_capa = hash->ea_n_used = size;
  hash->hsh.ea = entries;
}

#endif
