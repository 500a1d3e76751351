// The host's C functions may do to compiled callers all that they may do to
// interpreted ones.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/callbacks.rb -B load_callbacks -o %t.a
// RUN: cc %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines

#include "Inputs/host.h"

mrb_value load_callbacks(mrb_state *);

static mrb_int argument(mrb_state *mrb) {
  return mrb_as_int(mrb, mrb_get_arg1(mrb));
}

static mrb_value twice(mrb_state *mrb, mrb_value self) {
  (void)self;
  return mrb_int_value(mrb, 2 * argument(mrb));
}

static mrb_value three_times(mrb_state *mrb, mrb_value self) {
  mrb_value block;
  mrb_get_args(mrb, "&!", &block);
  for (int i = 0; i < 3; ++i) {
    mrb_full_gc(mrb);
    mrb_yield(mrb, block, mrb_fixnum_value(i));
  }
  return self;
}

static mrb_value fail_in_c(mrb_state *mrb, mrb_value self) {
  (void)self;
  mrb_raise(mrb, E_RUNTIME_ERROR, "from C");
}

static mrb_value nine(mrb_state *mrb, mrb_value self) {
  (void)mrb, (void)self;
  return mrb_fixnum_value(9);
}

static mrb_value interfere(mrb_state *mrb, mrb_value self) {
  if (argument(mrb) == 2)
    mrb_define_global_const(mrb, "STEP", mrb_fixnum_value(5));
  if (argument(mrb) == 4)
    mrb_define_method(mrb, mrb->object_class, "step", nine, MRB_ARGS_NONE());
  return self;
}

static mrb_value reenter(mrb_state *mrb, mrb_value self) {
  (void)self;
  return call(mrb, "reentered", argument(mrb));
}

static mrb_value suspend(mrb_state *mrb, mrb_value self) {
  (void)self;
  const mrb_value value = mrb_get_arg1(mrb);
  return mrb_fiber_yield(mrb, 1, &value);
}

int main(void) {
  mrb_state *mrb = mrb_open();
  struct RClass *object = mrb->object_class;
  mrb_define_method(mrb, object, "twice", twice, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, object, "three_times", three_times, MRB_ARGS_BLOCK());
  mrb_define_method(mrb, object, "fail_in_c", fail_in_c, MRB_ARGS_NONE());
  load_callbacks(mrb);
  mrb_define_method(mrb, object, "interfere", interfere, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, object, "reenter", reenter, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, object, "suspend", suspend, MRB_ARGS_REQ(1));

  // CHECK: [2, 4, 6]
  show(mrb, call(mrb, "doubled", 3));
  // CHECK-NEXT: ["held across a collection in the host", 6]
  show(mrb, call(mrb, "through_block", 7));
  // CHECK-NEXT: ["held across a collection in the host", -1]
  show(mrb, call(mrb, "through_block", 1));
  // CHECK-NEXT: ["from C", 3]
  show(mrb, call(mrb, "rescued", 9));
  // CHECK-NEXT: [1, 1, 5, 5, 9, 9]
  show(mrb, call(mrb, "changed", 6));
  // The VM's stacks move while this recurses.
  // CHECK-NEXT: 100
  show(mrb, call(mrb, "reentered", 100));
  // CHECK-NEXT: [0, 1, 4, 9]
  run(mrb, "ticks(4)");

  // CHECK-NEXT: [1, 2]
  // CHECK-NEXT: [9, 9]
  show(mrb, call(mrb, "lengths", 2));
  mrb_define_method(mrb, mrb->string_class, "size", nine, MRB_ARGS_NONE());
  show(mrb, call(mrb, "lengths", 2));

  mrb_close(mrb);
}
