// A reference that is stored in an object behind the collector's back.
//
// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -DMRB_NO_BOXING
// RUN: %{verify} %s %{flags} -DMRB_NAN_BOXING
// RUN: %{verify} %s %{flags} -xc++

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/string.h>
#include <string.h>

void none(mrb_state *mrb, mrb_value list, mrb_value value) {
  RARRAY_PTR(list)[0] = value; // finds: missing-barrier
}

void of_the_field(mrb_state *mrb, mrb_value list, mrb_value value) {
  RARRAY_PTR(list)[0] = value;
  mrb_field_write_barrier_value(mrb, mrb_basic_ptr(list), value);
}

void on_one_path(mrb_state *mrb, mrb_value list, mrb_value value, int flag) {
  RARRAY_PTR(list)[0] = value; // finds: missing-barrier
  if (flag)
    mrb_write_barrier(mrb, mrb_basic_ptr(list));
}

void of_another_object(mrb_state *mrb, mrb_value list, mrb_value value) {
  RARRAY_PTR(list)[0] = value; // finds: missing-barrier
  mrb_write_barrier(mrb, mrb_basic_ptr(value));
}

void just_before(mrb_state *mrb, mrb_value list, mrb_value value) {
  mrb_ary_modify(mrb, mrb_ary_ptr(list));
  RARRAY_PTR(list)[0] = value;
}

void before_a_collection(mrb_state *mrb, mrb_value list) {
  mrb_ary_modify(mrb, mrb_ary_ptr(list));
  mrb_value value = mrb_str_new_lit(mrb, "young");
  RARRAY_PTR(list)[0] = value; // finds: missing-barrier
}

void immediate(mrb_state *mrb, mrb_value list) {
  RARRAY_PTR(list)[0] = mrb_fixnum_value(1);
}

void moved_within(mrb_state *mrb, mrb_value list) {
  RARRAY_PTR(list)[0] = RARRAY_PTR(list)[1];
  memmove(RARRAY_PTR(list), RARRAY_PTR(list) + 1, 9 * sizeof(mrb_value));
}

mrb_value new_object(mrb_state *mrb, mrb_value value) {
  mrb_value list = mrb_ary_new_capa(mrb, 1);
  RARRAY_PTR(list)[0] = value;
  return list;
}

mrb_value no_longer_new(mrb_state *mrb) {
  mrb_value list = mrb_ary_new_capa(mrb, 1);
  mrb_value value = mrb_str_new_lit(mrb, "young");
  RARRAY_PTR(list)[0] = value; // finds: missing-barrier
  return list;
}

void copied(mrb_state *mrb, mrb_value to, const mrb_value *from, size_t size) {
  memcpy(RARRAY_PTR(to), from, size); // finds: missing-barrier
}

void loop_of_barriers(mrb_state *mrb, mrb_value to, const mrb_value *from,
                      int count) {
  memcpy(RARRAY_PTR(to), from, count * sizeof(mrb_value));
  while (count--)
    mrb_field_write_barrier_value(mrb, mrb_basic_ptr(to), from[count]);
}

//===-- An object of a gem's own, with a table that a helper fills --------===//

struct table {
  void *keys;
  int size;
};

struct RBag {
  MRB_OBJECT_HEADER;
  struct table table;
};

static mrb_value *keys_of(struct table *table) {
  return (mrb_value *)table->keys;
}

static void put(mrb_state *mrb, struct table *table, mrb_value key) {
  if (mrb_cmp(mrb, key, key) == 0)
    keys_of(table)[table->size++] = key;
}

void helper_stores(mrb_state *mrb, struct RBag *bag, mrb_value key) {
  put(mrb, &bag->table, key); // finds: missing-barrier
}

void caller_has_the_barrier(mrb_state *mrb, struct RBag *bag, mrb_value key) {
  put(mrb, &bag->table, key);
  mrb_field_write_barrier_value(mrb, (struct RBasic *)bag, key);
}

void table_of_no_object(mrb_state *mrb, mrb_value key) {
  mrb_value keys[1];
  struct table table = {keys, 0};
  put(mrb, &table, key);
}
