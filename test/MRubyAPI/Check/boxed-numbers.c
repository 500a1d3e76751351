// A number that does not fit in a word is an object, and takes an arena entry.
//
// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -xc++
// RUN: mruby-roots check %s -- %{flags} -DMRB_NO_BOXING
//
// RUN: not mruby-roots check %s -- %{flags} -DMRB_WORDBOX_NO_FLOAT_TRUNCATE \
// RUN:   2>&1 | grep "fill the arena in 'floats'"
//
// The loops that are reported do pile up entries, and the others do not.
// RUN: clang %{flags} %s -lmruby -lm -o %t && %t | FileCheck %s

#include <mruby.h>
#include <mruby/array.h>
#include <stdio.h>

// CHECK: near_the_limit: 99
static void near_the_limit(mrb_state *mrb, mrb_value list, mrb_int count) {
  for (mrb_int i = 0; i < count; i++) // finds: arena-growth
    mrb_ary_push(mrb, list, mrb_int_value(mrb, MRB_INT_MAX - i));
}

int64_t data[99];

// CHECK: outside_data: 99
static void outside_data(mrb_state *mrb, mrb_value list, mrb_int count) {
  for (mrb_int i = 0; i < count; i++) // finds: arena-growth
    mrb_ary_push(mrb, list, mrb_int_value(mrb, data[i]));
}

// CHECK: half_of_it: 0
static void half_of_it(mrb_state *mrb, mrb_value list, mrb_int count) {
  for (mrb_int i = 0; i < count; i++)
    mrb_ary_push(mrb, list, mrb_int_value(mrb, data[i] >> 32));
}

// CHECK: counts: 0
static void counts(mrb_state *mrb, mrb_value list, mrb_int count) {
  for (mrb_int i = 0; i < count; i++)
    mrb_ary_push(mrb, list, mrb_int_value(mrb, RARRAY_LEN(list) + i));
}

// CHECK: floats: 0
static void floats(mrb_state *mrb, mrb_value list, mrb_int count) {
  for (mrb_int i = 0; i < count; i++)
    mrb_ary_push(mrb, list, mrb_float_value(mrb, 0.5));
}

#define RUN(function)                                                          \
  mrb_gc_arena_restore(mrb, arena);                                            \
  function(mrb, list, 99);                                                     \
  printf(#function ": %d\n", mrb_gc_arena_save(mrb) - arena)

int main(void) {
  mrb_state *mrb = mrb_open();
  mrb_value list = mrb_ary_new(mrb);
  int arena = mrb_gc_arena_save(mrb);
  for (int i = 0; i < 99; i++)
    data[i] = INT64_MAX;
  RUN(near_the_limit);
  RUN(outside_data);
  RUN(half_of_it);
  RUN(counts);
  RUN(floats);
  mrb_close(mrb);
}
