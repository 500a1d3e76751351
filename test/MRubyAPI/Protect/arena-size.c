// Roots for a function's own values leave the arena as they found it.
//
// RUN: %{host}
// RUN: mruby-roots cc -O2 %{flags} %s %{link} && %t | FileCheck %s -DOLD=0
// RUN: mruby-roots cc --keep-overwritten %{flags} %s %{link}
// RUN: %t | FileCheck %s -DOLD=1

#include "host.h"
#include <stdio.h>

static int top(mrb_state *mrb) { return mrb_gc_arena_save(mrb); }

static void inspect_first(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_entry(array, 0);
  by_name(mrb, value, "itself", 0, value, value);
}

// CHECK: reads: 0
static void reads(mrb_state *mrb, mrb_value array) {
  int before = top(mrb);
  for (mrb_int i = 0; i < RARRAY_LEN(array); i++) {
    mrb_value value = RARRAY_PTR(array)[i];
    inspect_first(mrb, array);
    by_name(mrb, value, "itself", 0, value, value);
  }
  printf("reads: %d\n", top(mrb) - before);
}

// CHECK: pops: 0
static void pops(mrb_state *mrb, mrb_value array) {
  int before = top(mrb);
  while (RARRAY_LEN(array) > 0) {
    mrb_value value = mrb_ary_pop(mrb, array);
    by_name(mrb, value, "itself", 0, value, value);
  }
  printf("pops: %d\n", top(mrb) - before);
}

// What the callee leaves above our entry stays.
// CHECK: left by the callee: alive
// CHECK: entries: 1
static void left_by_callee(mrb_state *mrb, mrb_value array) {
  int before = top(mrb);
  mrb_value value = mrb_ary_entry(array, 0);
  new_token(mrb);
  collect_and_report(mrb);
  mrb_obj_id(value);
  printf("entries: %d\n", top(mrb) - before);
}

static void descend(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_pop(mrb, array);
  if (RARRAY_LEN(array) > 0)
    descend(mrb, array);
  else
    collect_and_report(mrb);
  mrb_obj_id(value);
}

// CHECK: an immediate: 0
// CHECK: an object: [[OLD]]
static void overwrites(mrb_state *mrb, mrb_value array) {
  int before = top(mrb);
  mrb_ary_set(mrb, array, 1, key());
  mrb_ary_set(mrb, array, 1, key());
  printf("an immediate: %d\n", top(mrb) - before);
  mrb_ary_set(mrb, array, 0, key());
  printf("an object: %d\n", top(mrb) - before);
}

void fixture(mrb_state *mrb) {
  with_long_array(mrb, "", reads);
  with_long_array(mrb, "", pops);
  with_element(mrb, "left by the callee", left_by_callee);
  with_element(mrb, "", overwrites);
  // The arena grows for a thousand frames' roots.
  // CHECK: deep: alive
  with_long_array(mrb, "deep", descend);
}
