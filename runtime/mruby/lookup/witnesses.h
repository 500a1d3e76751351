/* Words of memory that vouch for a set of caches: for as long as none of them
 * has changed, neither has anything that the caches hold. */

#ifndef HOLDFAST_RUNTIME_MRUBY_LOOKUP_WITNESSES_H
#define HOLDFAST_RUNTIME_MRUBY_LOOKUP_WITNESSES_H

#include "vm/vm.h"

enum { HF_MOST_WITNESSES = 96 };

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
} hf_witnesses;

static inline uint64_t hf_word_at(const void *address) {
  uint64_t word;
  memcpy(&word, address, sizeof word);
  return word;
}

static inline void hf_witness_new_word(hf_witnesses *all, const void *at) {
  all->is_incomplete |= all->word_count == HF_MOST_WITNESSES;
  if (all->is_incomplete)
    return;
  all->words[all->word_count].at = at;
  all->words[all->word_count++].was = hf_word_at(at);
}

/* Returns whether the word was not yet a witness. */
static inline bool hf_witness_word(hf_witnesses *all, const void *at) {
  for (uint32_t i = 0; i < all->word_count && !all->is_incomplete; ++i)
    if (all->words[i].at == at && all->words[i].was == hf_word_at(at))
      return false;
  hf_witness_new_word(all, at);
  return true;
}

static inline void hf_witness_symbol(hf_witnesses *all, const mrb_sym *at) {
  for (uint32_t i = 0; i < all->symbol_count && !all->is_incomplete; ++i)
    if (all->symbols[i].at == at && all->symbols[i].was == *at)
      return;
  all->is_incomplete |= all->symbol_count == HF_MOST_WITNESSES;
  if (all->is_incomplete)
    return;
  all->symbols[all->symbol_count].at = at;
  all->symbols[all->symbol_count++].was = *at;
}

/* Whether the caches can stay. Many witnesses are asked only until that has
 * cost as much as filling their caches again, since few of those may still be
 * in use. */
static inline bool hf_still_vouch(hf_witnesses *all) {
  enum { FEW = 40, MOST_TIMES = 32 };
  if (all->is_incomplete || (all->word_count + all->symbol_count > FEW &&
                             ++all->times_asked > MOST_TIMES))
    return false;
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
