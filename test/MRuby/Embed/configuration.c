// A library refuses a libmruby that behaves otherwise than the one that it was
// compiled for, though the headers are the same. Here Arrays have a low limit.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/shop.rb -B load_shop -o %t.a
// RUN: cc %s %t.a %{libmruby} -Wl,--wrap=mrb_ary_new_capa -o %t
// RUN: %t | FileCheck %s

// CHECK:      raised {{.*}}shop.rb was compiled for another version or
// config{{.*}} (ScriptError) CHECK-NEXT: false

#include "Inputs/host.h"

mrb_value load_shop(mrb_state *);
mrb_value __real_mrb_ary_new_capa(mrb_state *, mrb_int);

mrb_value __wrap_mrb_ary_new_capa(mrb_state *mrb, mrb_int capacity) {
  if (capacity > 500)
    mrb_raise(mrb, E_ARGUMENT_ERROR, "array size too big");
  return __real_mrb_ary_new_capa(mrb, capacity);
}

int main(void) {
  mrb_state *mrb = mrb_open();
  show(mrb, load_shop(mrb));
  run(mrb, "Object.const_defined?(:Item)");
  mrb_close(mrb);
}
