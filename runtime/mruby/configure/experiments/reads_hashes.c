/* Entries are where vm/hashes.h finds them, and the library takes a small Hash
 * that the runtime has filled, and entries that it has added. */

#include "configure/experiment.h"
#include "vm/hashes.h"

static mrb_value nth_key(mrb_state *mrb, int number) {
  if (number % 3 == 0)
    return mrb_fixnum_value((mrb_int)number * number *
                            (number % 2 ? 99991 : -1));
  return number % 3 == 1 ? mrb_symbol_value(nth_name(mrb, number))
                         : mrb_format(mrb, "%n", nth_name(mrb, number));
}

static void expect_found(mrb_state *mrb, mrb_value hash, int count) {
  const struct RHash *table = mrb_hash_ptr(hash);
  EXPECT(table->size == mrb_hash_size(mrb, hash));
  for (int i = 0; i <= count; ++i) {
    const mrb_value key = nth_key(mrb, i);
    hf_probe at = hf_start_probe(table, hf_hash_code(mrb, key));
    const hf_hash_entry *entry = hf_is_small(table)
                                     ? hf_search_entries(table, key)
                                     : hf_search_index(&at, key);
    EXPECT(hf_same(entry ? entry->value : mrb_nil_value(),
                   mrb_hash_get(mrb, hash, key)));
    mrb_gc_arena_restore(mrb, 1);
  }
}

static void try_growing(mrb_state *mrb) {
  const mrb_value hash = mrb_hash_new(mrb);
  for (int i = 0; i < 300; ++i) {
    EXPECT(hf_is_small(mrb_hash_ptr(hash)) == (i <= HF_SMALL_HASH));
    mrb_hash_set(mrb, hash, nth_key(mrb, i), mrb_fixnum_value(i));
    if (i > 100 && i % 7 == 0)
      mrb_hash_delete_key(mrb, hash, nth_key(mrb, i / 2));
    expect_found(mrb, hash, i + 1);
  }
}

static void try_filling(mrb_state *mrb) {
  const mrb_value hash = mrb_hash_new(mrb), one = mrb_fixnum_value(1);
  struct RHash *table = mrb_hash_ptr(hash);
  hf_give_entries(table, mrb_malloc(mrb, 2 * sizeof(hf_hash_entry)), 2);
  table->hsh.ea[0] = (hf_hash_entry){mrb_undef_value(), one};
  table->hsh.ea[1] = (hf_hash_entry){one, hash};
  --table->size;
  mrb_hash_set(mrb, hash, mrb_true_value(), one);
  const mrb_value keys = mrb_hash_keys(mrb, hash);
  EXPECT(hf_same(mrb_hash_get(mrb, hash, one), hash) && RARRAY_LEN(keys) == 2 &&
         mrb_true_p(RARRAY_PTR(keys)[1]));
}

static mrb_int ask_hash(mrb_state *mrb, mrb_value value) {
  return mrb_integer(mrb_funcall(mrb, value, "hash", 0));
}

/* An object or an Array, and its code. */
static mrb_value nth_object(mrb_state *mrb, int number, uint32_t *code) {
  const mrb_value key =
      number % 2 ? mrb_obj_value(new_object(mrb)) : mrb_ary_new(mrb);
  mrb_int answer = number % 2 ? mrb_obj_id(key) : HF_HASH_OF_NOTHING;
  for (int i = 0; mrb_array_p(key) && i < number; ++i) {
    mrb_ary_push(mrb, key, nth_key(mrb, i));
    answer = hf_hash_step(answer, i, ask_hash(mrb, RARRAY_PTR(key)[i]));
  }
  *code = hf_object_hash_code(mrb, key, answer);
  return key;
}

static void try_adding(mrb_state *mrb) {
  const mrb_value hash = mrb_hash_new_capa(mrb, 100);
  struct RHash *table = mrb_hash_ptr(hash);
  EXPECT(!hf_is_small(table) && table->ea_capa >= 100);
  for (int i = 0; i < 80; ++i) {
    uint32_t code;
    const mrb_value key = nth_object(mrb, i, &code);
    hf_probe at = hf_start_probe(table, code);
    EXPECT(!hf_search_index(&at, key));
    hf_add_entry(table, &at, (hf_hash_entry){key, key});
    mrb_write_barrier(mrb, (struct RBasic *)table);
  }
  for (uint32_t i = 0; i < table->size; ++i) {
    const mrb_value key = hf_entries_of(table)[i].key;
    EXPECT(hf_same(mrb_hash_get(mrb, hash, key), key));
  }
}

static void experiment(mrb_state *mrb) {
  mrb_gc_arena_restore(mrb, 0);
  try_growing(mrb);
  try_filling(mrb);
  try_adding(mrb);
}
