// Loading starts no gem again, since one may keep its first state in a static.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/job.rb -B load_job -o %t.a
// RUN: cc %s %t.a %{libmruby} -Wl,--wrap=mrb_init_mrbgems -o %t
// RUN: %t | FileCheck %s --match-full-lines

// CHECK:      [true, Rect]
// CHECK-NEXT: started 1 time

#include "Inputs/host.h"

mrb_value load_job(mrb_state *);
void __real_mrb_init_mrbgems(mrb_state *);

static struct RClass *rect_class;
static int starts;

static mrb_value make_rect(mrb_state *mrb, mrb_value self) {
  (void)self;
  return mrb_obj_new(mrb, rect_class, 0, NULL);
}

// The library's gems, and then one more.
void __wrap_mrb_init_mrbgems(mrb_state *mrb) {
  __real_mrb_init_mrbgems(mrb);
  ++starts;
  rect_class = mrb_define_class(mrb, "Rect", mrb->object_class);
  mrb_define_method(mrb, mrb->kernel_module, "make_rect", make_rect,
                    MRB_ARGS_NONE());
}

int main(void) {
  mrb_state *mrb = mrb_open();
  load_job(mrb);
  run(mrb, "[make_rect.is_a?(Rect), make_rect.class]");
  printf("started %d time\n", starts);
  mrb_close(mrb);
}
