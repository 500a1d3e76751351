/* Words of memory that vouch for a set of caches: for as long as none of them
 * has changed, neither has anything that the caches hold. */

#ifndef HOLDFAST_RUNTIME_MRUBY_LOOKUP_WITNESSES_H
#define HOLDFAST_RUNTIME_MRUBY_LOOKUP_WITNESSES_H

#include "vm/vm.h"

enum { HF_MOST_WITNESSES = UINT8_MAX, HF_WITNESS_PLACES = 1024 };

/* They are asked in order, and the symbols last. So a word may lie in memory
 * that an earlier one shows to be still there. */
typedef struct {
  uint32_t word_count, symbol_count;
  uint32_t times_asked;
  bool is_incomplete; /* Something has no witness. */
  struct {
    const void *at;
    uint64_t was;
  } words[HF_MOST_WITNESSES];
  struct {
    const mrb_sym *at;
    mrb_sym was;
  } symbols[HF_MOST_WITNESSES];
  /* By a hash of its address, the index that a witness last had. */
  uint8_t places[HF_WITNESS_PLACES];
} hf_witnesses;

static inline uint64_t hf_word_at(const void *address) {
  uint64_t word;
  memcpy(&word, address, sizeof word);
  return word;
}

static inline uint8_t *hf_place_of_witness(hf_witnesses *all, const void *at) {
  return &all->places[((uintptr_t)at * HF_GOLDEN_RATIO >> 40) %
                      HF_WITNESS_PLACES];
}

static inline void hf_witness_word(hf_witnesses *all, const void *at) {
  uint8_t *place = hf_place_of_witness(all, at);
  if (*place < all->word_count && all->words[*place].at == at &&
      all->words[*place].was == hf_word_at(at))
    return;
  all->is_incomplete |= all->word_count == HF_MOST_WITNESSES;
  if (all->is_incomplete)
    return;
  *place = (uint8_t)all->word_count++;
  all->words[*place].at = at;
  all->words[*place].was = hf_word_at(at);
}

static inline void hf_witness_symbol(hf_witnesses *all, const mrb_sym *at) {
  uint8_t *place = hf_place_of_witness(all, at);
  if (*place < all->symbol_count && all->symbols[*place].at == at &&
      all->symbols[*place].was == *at)
    return;
  all->is_incomplete |= all->symbol_count == HF_MOST_WITNESSES;
  if (all->is_incomplete)
    return;
  *place = (uint8_t)all->symbol_count++;
  all->symbols[*place].at = at;
  all->symbols[*place].was = *at;
}

/* Whether the caches can stay. Few of them may still be in use, so many
 * witnesses are asked only until that has cost as much as filling the caches
 * again. A few are dismissed too, but seldom. */
static inline bool hf_still_vouch(hf_witnesses *all) {
  enum { FEW = 48, MOST_TIMES = 256, MOST_TIMES_IF_FEW = 1 << 14 };
  if (all->is_incomplete ||
      ++all->times_asked > (all->word_count + all->symbol_count > FEW
                                ? MOST_TIMES
                                : MOST_TIMES_IF_FEW))
    return false;
#pragma unroll 4
  for (uint32_t i = 0; i < all->word_count; ++i)
    if (HF_UNLIKELY(hf_word_at(all->words[i].at) != all->words[i].was))
      return false;
  for (uint32_t i = 0; i < all->symbol_count; ++i)
    if (HF_UNLIKELY(*all->symbols[i].at != all->symbols[i].was))
      return false;
  return true;
}

static inline void hf_dismiss(hf_witnesses *all) {
  all->word_count = all->symbol_count = all->times_asked = 0;
  all->is_incomplete = false;
}

#endif
