// Libraries that were compiled apart work together in one state.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/shop.rb -B load_shop -o %t.shop.a
// RUN: mruby-aot %S/Inputs/discount.rb -B load_discount -O0 -o %t.discount.a
// RUN: mruby-aot %S/Inputs/failing.rb -B load_failing -O0 -o %t.failing.a
// RUN: cc %s %t.shop.a %t.discount.a %t.failing.a %{libmruby} -o %t
// RUN: %t | FileCheck %s --match-full-lines

#include "Inputs/host.h"

mrb_value load_shop(mrb_state *);
mrb_value load_discount(mrb_state *);
mrb_value load_failing(mrb_state *);

static mrb_value require_failing(mrb_state *mrb, mrb_value self) {
  (void)self;
  const mrb_value result = load_failing(mrb);
  if (mrb->exc)
    mrb_exc_raise(mrb, mrb_obj_value(mrb->exc));
  return result;
}

int main(void) {
  mrb_state *mrb = mrb_open();

  // CHECK: "open"
  // CHECK-NEXT: 10
  show(mrb, load_shop(mrb));
  show(mrb, call(mrb, "total", 4));

  // The second redefines a method that the first has inlined.
  // CHECK-NEXT: 12
  // CHECK-NEXT: [1, 3, 5]
  show(mrb, load_discount(mrb));
  show(mrb, call(mrb, "bargains", 3));

  // Loading the first again puts its method back.
  // CHECK-NEXT: "open"
  // CHECK-NEXT: [1, 2, 3]
  show(mrb, load_shop(mrb));
  show(mrb, call(mrb, "bargains", 3));

  // An error is left in mrb->exc, and what came before it stands.
  // CHECK-NEXT: raised cannot start (RuntimeError)
  // CHECK-NEXT: 2
  show(mrb, load_failing(mrb));
  show(mrb, call(mrb, "defined_first", 1));

  // A library can be loaded while Ruby code is running.
  // CHECK-NEXT: "cannot start"
  mrb_define_method(mrb, mrb->object_class, "require_failing", require_failing,
                    MRB_ARGS_NONE());
  run(mrb, "begin; require_failing; rescue => error; error.message; end");

  mrb_close(mrb);
}
