// A value that the API has just unlinked survives a collection.
//
// RUN: %{host}
// RUN: mruby-roots cc -O0 %{flags} %s %{link} && %t | FileCheck %s -DIS=alive
// RUN: mruby-roots cc -O2 --no-read-roots %{flags} %s %{link}
// RUN: %t | FileCheck %s -DIS=alive
// RUN: mruby-roots cc -O2 --no-keep-removed %{flags} %s %{link}
// RUN: %t | FileCheck %s -DIS=freed

#include "host.h"
#include <mruby/compile.h>

// CHECK: pop: [[IS]]
static void pop(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_pop(mrb, array);
  mrb_full_gc(mrb);
  report(value);
}

// CHECK: shift: [[IS]]
static void shift(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_shift(mrb, array);
  mrb_full_gc(mrb);
  report(value);
}

// CHECK: hash delete: [[IS]]
static void hash_delete(mrb_state *mrb, mrb_value hash) {
  mrb_value value = mrb_hash_delete_key(mrb, hash, key());
  mrb_full_gc(mrb);
  report(value);
}

// CHECK: result of a block: [[IS]]
static void block_result(mrb_state *mrb, mrb_value array) {
  mrb_value block = mrb_load_string(mrb, "proc { |array| array.pop }");
  mrb_value value = mrb_yield(mrb, block, array);
  mrb_load_string(mrb, "[1, 2, 3, 4]"); // Overwrites the block's registers.
  mrb_full_gc(mrb);
  report(value);
}

static mrb_value take(mrb_state *mrb, mrb_value array) {
  return mrb_ary_pop(mrb, array);
}

// CHECK: through a helper: [[IS]]
static void through_helper(mrb_state *mrb, mrb_value array) {
  mrb_value value = take(mrb, array);
  mrb_full_gc(mrb);
  report(value);
}

// CHECK: in a C array: [[IS]]
static void in_c_array(mrb_state *mrb, mrb_value array) {
  mrb_value values[RARRAY_LEN(array)];
  for (mrb_int i = 0; RARRAY_LEN(array) > 0; i++)
    values[i] = mrb_ary_pop(mrb, array);
  mrb_full_gc(mrb);
  report(values[0]); // NOLINT: the Array is not empty.
}

mrb_value exported_take(mrb_state *mrb, mrb_value array) {
  return mrb_ary_pop(mrb, array);
}

// CHECK: returned: [[IS]]
static void returned(mrb_state *mrb, mrb_value array) {
  mrb_value value = exported_take(mrb, array);
  mrb_full_gc(mrb);
  report(value);
}

// A caller in another file could not tell that this is an object.
void *exported_take_pointer(mrb_state *mrb, mrb_value array) {
  return mrb_ptr(mrb_ary_pop(mrb, array));
}

// CHECK: as a pointer: [[IS]]
static void as_pointer(mrb_state *mrb, mrb_value array) {
  void *(*volatile take)(mrb_state *, mrb_value) = exported_take_pointer;
  void *object = take(mrb, array);
  mrb_full_gc(mrb);
  report(mrb_obj_value(object));
}

void fixture(mrb_state *mrb) {
  with_element(mrb, "pop", pop);
  with_element(mrb, "shift", shift);
  with_hash_value(mrb, "hash delete", hash_delete);
  with_element(mrb, "result of a block", block_result);
  with_element(mrb, "through a helper", through_helper);
  with_long_array(mrb, "in a C array", in_c_array);
  with_element(mrb, "returned", returned);
  with_element(mrb, "as a pointer", as_pointer);
}
