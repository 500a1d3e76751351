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

static inline hf_hash_entry *hf_search_entries(const struct RHash *hash,
                                               mrb_value key) {
  hf_hash_entry *entry = hash->hsh.ea;
  for (uint32_t left = hash->ea_n_used; left; --left, ++entry)
    if (hf_is_same_key(key, entry->key))
      return entry;
  return NULL;
}

static inline hf_hash_entry *
hf_search_index(mrb_state *mrb, const struct RHash *hash, mrb_value key) {
  const uint32_t bits = hash->flags & MRB_HASH_IB_BIT_MASK;
  const uint32_t empty = (1U << bits) - 1, deleted = empty - 1;
  const uint32_t *words = hash->hsh.ht->index;
  for (uint32_t step = 0, bucket = hf_hash_code(mrb, key) & empty;;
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
        hf_is_same_key(key, hash->hsh.ht->entries[position].key))
      return &hash->hsh.ht->entries[position];
  }
}

/* Makes an empty Hash into a small one that is full. */
static inline void hf_give_entries(struct RHash *hash, hf_hash_entry *entries,
                                   uint32_t size) {
  hash->size = hash->ea_capa = hash->ea_n_used = size;
  hash->hsh.ea = entries;
}

#endif
