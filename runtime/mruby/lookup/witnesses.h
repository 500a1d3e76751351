/* Words of memory that vouch for a set of caches: for as long as none of them
 * has changed, neither has anything that the caches hold. */

#ifndef HOLDFAST_RUNTIME_MRUBY_LOOKUP_WITNESSES_H
#define HOLDFAST_RUNTIME_MRUBY_LOOKUP_WITNESSES_H

#include "vm/vm.h"

enum { HF_MOST_WITNESSES = UINT8_MAX, HF_WITNESS_PLACES = 1024 };

typedef struct {
  const void *at;
  uint64_t was;
} hf_witness;

/* They are asked in order. So a word may lie in memory that an earlier one
 * shows to be still there. */
typedef struct {
  uint32_t count;
  /* How often they may still be asked. 0 if something has no witness. */
  uint32_t uses_left;
  /* The one after the last always disagrees. */
  hf_witness list[HF_MOST_WITNESSES + 1];
  /* By a hash of its address, the index that a witness last had. */
  uint8_t places[HF_WITNESS_PLACES];
} hf_witnesses;

static inline uint64_t hf_word_at(const void *address) {
  uint64_t word;
  memcpy(&word, address, sizeof word);
  return word;
}

static inline void hf_end_witnesses(hf_witnesses *all) {
  hf_witness *end = &all->list[all->count];
  *end = (hf_witness){(const void *)&end->at, 0};
}

/* Few of the caches may still be in use, so many witnesses are asked only until
 * that has cost as much as filling the caches again. A few are dismissed too,
 * but seldom. */
enum { HF_FEW_WITNESSES = 48, HF_USES_OF_MANY = 256, HF_USES_OF_FEW = 1 << 14 };

static inline void hf_dismiss(hf_witnesses *all) {
  all->count = 0;
  all->uses_left = HF_USES_OF_FEW;
  hf_end_witnesses(all);
}

static inline void hf_witness_word(hf_witnesses *all, const void *at) {
  uint8_t *place =
      &all->places[((uintptr_t)at * HF_GOLDEN_RATIO >> 40) % HF_WITNESS_PLACES];
  if (*place < all->count && all->list[*place].at == at &&
      all->list[*place].was == hf_word_at(at))
    return;
  if (all->count == HF_MOST_WITNESSES)
    all->uses_left = 0;
  if (!all->uses_left)
    return;
  *place = (uint8_t)all->count++;
  all->list[*place] = (hf_witness){at, hf_word_at(at)};
  hf_end_witnesses(all);
  if (all->count > HF_FEW_WITNESSES && all->uses_left > HF_USES_OF_MANY)
    all->uses_left = HF_USES_OF_MANY;
}

/* Whether the caches can stay. */
static inline bool hf_still_vouch(hf_witnesses *all) {
  if (HF_UNLIKELY(!all->uses_left))
    return false;
  --all->uses_left;
  const hf_witness *each = all->list;
#pragma unroll 8
  while (HF_LIKELY(hf_word_at(each->at) == each->was))
    ++each;
  return each == &all->list[all->count];
}

#endif
