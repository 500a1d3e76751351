// A value that was read survives when code we cannot see unlinks it.
//
// RUN: %{host}
// RUN: mruby-roots cc -O0 -g %{flags} %s %{link}
// RUN: %t | FileCheck %s -DIS=alive
// RUN: mruby-roots cc -O2 --no-keep-removed %{flags} %s %{link}
// RUN: %t | FileCheck %s -DIS=alive
// RUN: mruby-roots cc -O2 --no-read-roots %{flags} %s %{link}
// RUN: %t | FileCheck %s -DIS=freed
//
// Clang does the same with the plugin and our folder of headers.
// RUN: clang -O1 -fpass-plugin=%{plugin} -I%{lib}/mruby-roots %{flags} %s \
// RUN:   %{link} && %t | FileCheck %s -DIS=alive

#include "host.h"
#include <mruby/throw.h>
#include <string.h>

#define NIL mrb_nil_value()

static void clear(mrb_state *mrb, mrb_value container) {
  by_name(mrb, container, "clear", 0, NIL, NIL);
  mrb_full_gc(mrb);
}

static void store(mrb_state *mrb, mrb_value container, mrb_value index) {
  by_name(mrb, container, "[]=", 2, index, NIL);
  mrb_full_gc(mrb);
}

// CHECK: Array clear: [[IS]]
static void array_clear(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_entry(array, 0);
  clear(mrb, array);
  report(value);
}

// CHECK: Array store: [[IS]]
static void array_store(mrb_state *mrb, mrb_value array) {
  mrb_value value = RARRAY_PTR(array)[0];
  store(mrb, array, mrb_fixnum_value(0));
  report(value);
}

// CHECK: Hash clear: [[IS]]
static void hash_clear(mrb_state *mrb, mrb_value hash) {
  mrb_value value = mrb_hash_get(mrb, hash, key());
  clear(mrb, hash);
  report(value);
}

// CHECK: Hash store: [[IS]]
static void hash_store(mrb_state *mrb, mrb_value hash) {
  mrb_value value = mrb_hash_fetch(mrb, hash, key(), NIL);
  store(mrb, hash, key());
  report(value);
}

// CHECK: ivar: [[IS]]
static void ivar_store(mrb_state *mrb, mrb_value object) {
  mrb_value value = mrb_iv_get(mrb, object, ivar(mrb));
  by_name(mrb, object, "instance_variable_set", 2, mrb_symbol_value(ivar(mrb)),
          NIL);
  mrb_full_gc(mrb);
  report(value);
}

// CHECK: each: [[IS]]
static void each(mrb_state *mrb, mrb_value array) {
  for (mrb_int i = 0; i < RARRAY_LEN(array); i++) {
    mrb_value value = RARRAY_PTR(array)[i];
    clear(mrb, array);
    report(value);
  }
}

static void clear_then_use(mrb_state *mrb, mrb_value array, mrb_value value) {
  clear(mrb, array);
  report(value);
}

// The caller has no further use for the element, but the callee has.
// CHECK: argument: [[IS]]
static void argument(mrb_state *mrb, mrb_value array) {
  clear_then_use(mrb, array, mrb_ary_entry(array, 0));
}

static void block(mrb_state *mrb, mrb_value array, const mrb_value *arguments) {
  clear(mrb, array);
  report(arguments[1]);
}

// CHECK: argument by pointer: [[IS]]
static void by_pointer(mrb_state *mrb, mrb_value array) {
  mrb_value arguments[] = {NIL, mrb_ary_entry(array, 0)};
  block(mrb, array, arguments);
}

// CHECK: raw pointer: [[IS]]
static void raw_pointer(mrb_state *mrb, mrb_value array) {
  struct RBasic *object = mrb_basic_ptr(RARRAY_PTR(array)[0]);
  clear(mrb, array);
  report(mrb_obj_value(object));
}

static void read_first(mrb_value array, mrb_value *result) {
  if (RARRAY_LEN(array) > 0)
    *result = RARRAY_PTR(array)[0];
}

// CHECK: out parameter: [[IS]]
static void out_parameter(mrb_state *mrb, mrb_value array) {
  mrb_value value;
  read_first(array, &value);
  clear(mrb, array);
  report(value); // NOLINT: the Array is not empty.
}

// CHECK: earlier turn: [[IS]]
static void earlier_turn(mrb_state *mrb, mrb_value array) {
  mrb_value found = NIL;
  for (mrb_int i = RARRAY_LEN(array) - 1; i >= 997; i--) {
    int arena = mrb_gc_arena_save(mrb);
    mrb_value value = mrb_ary_entry(array, i);
    store(mrb, array, mrb_fixnum_value(i));
    if (!mrb_array_p(value) && mrb_nil_p(found))
      found = value;
    mrb_gc_arena_restore(mrb, arena);
  }
  report(found);
}

// CHECK: handler: [[IS]]
static void handler(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_entry(array, 0);
  struct mrb_jmpbuf *outer = mrb->jmp, inner;
  MRB_TRY(&inner) {
    mrb->jmp = &inner;
    clear(mrb, array);
    MRB_THROW(&inner);
  }
  MRB_CATCH(&inner) { report(value); }
  MRB_END_EXC(&inner);
  mrb->jmp = outer;
}

// The API roots a new object and a call's result, but only until a restore.
// CHECK: new object: [[IS]]
static void new_object(mrb_state *mrb, mrb_value array) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value box = mrb_ary_new(mrb);
  mrb_ary_push(mrb, box, new_token(mrb));
  mrb_gc_arena_restore(mrb, arena);
  collect_and_report(mrb);
  mrb_obj_id(box);
}

// CHECK: result of a call: [[IS]]
static void call_result(mrb_state *mrb, mrb_value array) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value value = mrb_funcall(mrb, array, "first", 0);
  clear(mrb, array);
  mrb_gc_arena_restore(mrb, arena);
  mrb_full_gc(mrb);
  report(value);
}

static mrb_value start_over(mrb_state *mrb, int arena) {
  mrb_gc_arena_restore(mrb, arena);
  mrb_full_gc(mrb);
  return mrb_ary_new(mrb);
}

// CHECK: restore by a callee: [[IS]]
static void callee_restores(mrb_state *mrb, mrb_value array) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_ary_new(mrb);
  mrb_value value = new_token(mrb);
  start_over(mrb, arena);
  if (mrb_gc_arena_save(mrb) == arena + 1)
    report(value);
}

// CHECK: memcpy: [[IS]]
static void copied(mrb_state *mrb, mrb_value array) {
  mrb_value values[4];
  memcpy(values + 1, RARRAY_PTR(array), RARRAY_LEN(array) * sizeof *values);
  clear(mrb, array);
  report(values[1]);
}

static int visit(mrb_state *mrb, mrb_value key, mrb_value value, void *hash) {
  store(mrb, *(mrb_value *)hash, key);
  report(value);
  return 1;
}

// CHECK: callback: [[IS]]
static void callback(mrb_state *mrb, mrb_value hash) {
  mrb_hash_foreach(mrb, mrb_hash_ptr(hash), visit, &hash);
}

void fixture(mrb_state *mrb) {
  with_element(mrb, "Array clear", array_clear);
  with_element(mrb, "Array store", array_store);
  with_hash_value(mrb, "Hash clear", hash_clear);
  with_hash_value(mrb, "Hash store", hash_store);
  with_ivar(mrb, "ivar", ivar_store);
  with_element(mrb, "each", each);
  with_element(mrb, "argument", argument);
  with_element(mrb, "argument by pointer", by_pointer);
  with_element(mrb, "raw pointer", raw_pointer);
  with_element(mrb, "out parameter", out_parameter);
  with_long_array(mrb, "earlier turn", earlier_turn);
  with_element(mrb, "handler", handler);
  with_element(mrb, "new object", new_object);
  with_element(mrb, "result of a call", call_result);
  with_element(mrb, "restore by a callee", callee_restores);
  with_element(mrb, "memcpy", copied);
  with_hash_value(mrb, "callback", callback);
}
