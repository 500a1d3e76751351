// Caches last through calls of the host's functions, and yet whatever those
// define or remove is seen at the next instruction.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/changing.rb -B load_changing -o %t.a
// RUN: cc %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines

#include "Inputs/host.h"

#include <mruby/class.h>
#include <mruby/variable.h>

mrb_value load_changing(mrb_state *);

static mrb_value seven(mrb_state *mrb, mrb_value self) {
  (void)mrb, (void)self;
  return mrb_fixnum_value(7);
}

static struct RClass *base(mrb_state *mrb) {
  return mrb_class_get(mrb, "Base");
}
static struct RClass *part(mrb_state *mrb) {
  return mrb_class_get(mrb, "Part");
}

static void nothing(mrb_state *mrb) { (void)mrb; }

static void replace_method(mrb_state *mrb) {
  mrb_define_method(mrb, base(mrb), "weight", seven, MRB_ARGS_NONE());
}

static void override_method(mrb_state *mrb) {
  mrb_define_method(mrb, part(mrb), "weight", seven, MRB_ARGS_NONE());
}

static void alias_method(mrb_state *mrb) {
  mrb_define_alias(mrb, part(mrb), "weight", "spare");
}

static void undefine_method(mrb_state *mrb) {
  mrb_undef_method(mrb, part(mrb), "weight");
}

static void include_module(mrb_state *mrb) {
  mrb_include_module(mrb, part(mrb), mrb_module_get(mrb, "Heavy"));
}

static void prepend_module(mrb_state *mrb) {
  mrb_prepend_module(mrb, base(mrb), mrb_module_get(mrb, "Heavy"));
}

static void replace_constant(mrb_state *mrb) {
  mrb_define_const(mrb, base(mrb), "UNIT", mrb_fixnum_value(20));
}

static void shadow_constant(mrb_state *mrb) {
  mrb_define_const(mrb, part(mrb), "UNIT", mrb_fixnum_value(30));
}

static void remove_constant(mrb_state *mrb) {
  mrb_const_remove(mrb, mrb_obj_value(base(mrb)), mrb_intern_lit(mrb, "UNIT"));
}

// The table moves, and the constant then changes in its new place.
static void grow_constants(mrb_state *mrb) {
  for (char name[] = "AA"; name[1] <= 'Z'; ++name[1])
    mrb_define_const(mrb, base(mrb), name, mrb_nil_value());
  replace_constant(mrb);
}

typedef void change(mrb_state *);
static change *next_change;

static mrb_value tick(mrb_state *mrb, mrb_value self) {
  mrb_int left;
  mrb_get_args(mrb, "i", &left);
  if (left == 2)
    next_change(mrb);
  return self;
}

// Shows the last turns of a loop, of which two follow the change.
static void try_change(change *which) {
  mrb_state *mrb = mrb_open();
  mrb_define_module_function(mrb, mrb_define_module(mrb, "Host"), "tick", tick,
                             MRB_ARGS_REQ(1));
  next_change = which;
  load_changing(mrb);
  show(mrb, call(mrb, "last_weights", 500));
  mrb_close(mrb);
}

int main(void) {
  try_change(nothing);          // CHECK: [10, 10, 10]
  try_change(replace_method);   // CHECK-NEXT: [10, 70, 70]
  try_change(override_method);  // CHECK-NEXT: [10, 70, 70]
  try_change(alias_method);     // CHECK-NEXT: [10, 20, 20]
  try_change(undefine_method);  // CHECK-NEXT: raised {{.*}} (NoMethodError)
  try_change(include_module);   // CHECK-NEXT: [10, 50, 50]
  try_change(prepend_module);   // CHECK-NEXT: [10, 50, 50]
  try_change(replace_constant); // CHECK-NEXT: [10, 20, 20]
  try_change(shadow_constant);  // CHECK-NEXT: [10, 30, 30]
  try_change(remove_constant);  // CHECK-NEXT: raised {{.*}} (NameError)
  try_change(grow_constants);   // CHECK-NEXT: [10, 20, 20]
}
