// A C pointer is an object with word boxing. Without boxing it is an immediate,
// whose bits must be neither rooted nor followed.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/pointers.rb --stress=gc -B load_pointers -o %t.a
// RUN: cc %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines

#include "Inputs/host.h"

mrb_value load_pointers(mrb_state *);

int main(void) {
  mrb_state *mrb = mrb_open();
  load_pointers(mrb);
  // Nothing is at either address.
  const mrb_value first = mrb_cptr_value(mrb, (void *)64),
                  second = mrb_cptr_value(mrb, (void *)128);
  // CHECK: [true, false, Object, false, false, :truthy, :no_module, 3]
  show(mrb, mrb_funcall(mrb, mrb_top_self(mrb), "carry", 2, first, second));
  mrb_close(mrb);
}
