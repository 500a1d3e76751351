/* Variables are where vm/tables.h finds them, and a new object's are laid out
 * as holdfast_new_object does it. */

#include "configure/experiment.h"
#include "vm/tables.h"

static void expect_found(mrb_state *mrb, struct RObject *object, int count) {
  for (int i = 0; i <= count; ++i) {
    const mrb_sym name = nth_name(mrb, i);
    mrb_value *found = hf_find_ivar((struct RBasic *)object, name);
    EXPECT(!found == !mrb_obj_iv_defined(mrb, object, name));
    if (!found)
      continue;
    *found = mrb_fixnum_value(count + i);
    EXPECT(hf_same(mrb_obj_iv_get(mrb, object, name), *found));
  }
}

static void expect_layout(const struct RObject *object, int count) {
  const hf_table *table = *hf_ivars(object);
  if (HF_HAS_SHAPES) {
    EXPECT(count > HF_MOST_SHAPED ||
           hf_is_shaped((const struct RBasic *)object));
    return;
  }
  int capacity = 4;
  while (capacity < count)
    capacity *= 2;
  EXPECT(table->size == count &&
         (HF_SORTS_TABLES || table->capacity == capacity));
}

static void try_holder(mrb_state *mrb, struct RObject *object, int count) {
  for (int i = 0; i < count; ++i)
    mrb_obj_iv_set(mrb, object, nth_name(mrb, i), mrb_nil_value());
  if (object->tt == MRB_TT_OBJECT)
    expect_layout(object, count);
  expect_found(mrb, object, count);
  mrb_iv_remove(mrb, mrb_obj_value(object), nth_name(mrb, count / 2));
  expect_found(mrb, object, count);
}

static void experiment(mrb_state *mrb) {
  for (int count = 1; count < 200; count += 1 + count / 20) {
    try_holder(mrb, new_object(mrb), count);
    try_holder(mrb, (struct RObject *)mrb_module_new(mrb), count);
    try_holder(mrb, mrb_obj_ptr(mrb_hash_new(mrb)), count);
    mrb_gc_arena_restore(mrb, 0);
  }
  const mrb_sym name = mrb_intern_lit(mrb, "$global");
  mrb_gv_set(mrb, name, mrb_true_value());
  const hf_table *globals = (const hf_table *)mrb->globals;
  const int slot = hf_table_find(globals, name);
  EXPECT(slot >= 0 && mrb_true_p(globals->values[slot]));
}
