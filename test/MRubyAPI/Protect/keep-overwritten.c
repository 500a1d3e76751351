// On request, a store keeps the value that it replaces, and a function the
// value that it returns, for the sake of a caller that was not protected: here,
// the host.
//
// RUN: %{host}
// RUN: mruby-roots cc -O0 --keep-overwritten %{flags} %s %{link}
// RUN: %t | FileCheck %s -DIS=alive
// RUN: mruby-roots cc -O2 --keep-overwritten --no-read-roots %{flags} %s \
// RUN:   %{link} && %t | FileCheck %s -DIS=alive
// RUN: mruby-roots cc -O2 %{flags} %s %{link} && %t | FileCheck %s -DIS=freed

#include "host.h"
#include <mruby/proc.h>

#define NIL mrb_nil_value()
#define CASE(name, store)                                                      \
  static void name(mrb_state *mrb, mrb_value owner) {                          \
    store;                                                                     \
    collect_and_report(mrb);                                                   \
  }

CASE(object_ivar, mrb_obj_iv_set(mrb, mrb_obj_ptr(owner), ivar(mrb), NIL))
CASE(value_ivar, mrb_iv_set(mrb, owner, ivar(mrb), NIL))
CASE(set_global, mrb_gv_set(mrb, global(mrb), NIL))
CASE(upvar, MRB_PROC_ENV(mrb_proc_ptr(owner))->stack[0] = NIL)
CASE(element, mrb_ary_set(mrb, owner, -1, NIL))
CASE(through_pointer, RARRAY_PTR(owner)[0] = NIL)
CASE(splice, mrb_ary_splice(mrb, owner, -2, 5, NIL))
CASE(clear, mrb_ary_clear(mrb, owner))
CASE(replace, mrb_ary_replace(mrb, owner, mrb_ary_new(mrb)))
CASE(resize, mrb_ary_resize(mrb, owner, 1))
CASE(hash_key, mrb_hash_set(mrb, owner, key(), NIL))
CASE(hash_clear, mrb_hash_clear(mrb, owner))

mrb_value exported_take(mrb_state *mrb, mrb_value array) {
  return mrb_ary_pop(mrb, array);
}
CASE(returned, exported_take(mrb, owner))

void fixture(mrb_state *mrb) {
  // CHECK: ivar of an RObject: [[IS]]
  with_ivar(mrb, "ivar of an RObject", object_ivar);
  // CHECK: ivar: [[IS]]
  with_ivar(mrb, "ivar", value_ivar);
  // CHECK: global: [[IS]]
  with_global(mrb, "global", set_global);
  // CHECK: upvar: [[IS]]
  with_upvar(mrb, "upvar", upvar);
  // CHECK: element: [[IS]]
  with_element(mrb, "element", element);
  // CHECK: RARRAY_PTR: [[IS]]
  with_element(mrb, "RARRAY_PTR", through_pointer);
  // CHECK: splice: [[IS]]
  with_long_array(mrb, "splice", splice);
  // CHECK: clear: [[IS]]
  with_element(mrb, "clear", clear);
  // CHECK: long clear: [[IS]]
  with_long_array(mrb, "long clear", clear);
  // CHECK: replace: [[IS]]
  with_element(mrb, "replace", replace);
  // CHECK: resize: [[IS]]
  with_long_array(mrb, "resize", resize);
  // CHECK: Hash key: [[IS]]
  with_hash_value(mrb, "Hash key", hash_key);
  // CHECK: Hash clear: [[IS]]
  with_hash_value(mrb, "Hash clear", hash_clear);
  // CHECK: returned: [[IS]]
  with_element(mrb, "returned", returned);
}
