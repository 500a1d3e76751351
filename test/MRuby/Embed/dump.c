// A compiled proc's irep can be dumped and run in another state, as the gems
// for threads do it, whether or not that state has compiled code of its own.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/job.rb -B load_job -o %t.a
// RUN: cc %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines

// CHECK:      [10, 20, 30, 45]
// CHECK-NEXT: [10, 20, 30, 45]
// CHECK-NEXT: []

#include "Inputs/host.h"
#include <mruby/dump.h>
#include <mruby/irep.h>
#include <mruby/proc.h>
#include <stdint.h>

mrb_value load_job(mrb_state *);
// Not every release declares it in a public header.
int mrb_dump_irep(mrb_state *, const mrb_irep *, uint8_t, uint8_t **, size_t *);

int main(void) {
  mrb_state *mrb = mrb_open();
  const struct RProc *job = mrb_proc_ptr(load_job(mrb));
  uint8_t *bytes;
  size_t size;
  mrb_dump_irep(mrb, job->body.irep, 0, &bytes, &size);
  for (int is_compiled = 0; is_compiled < 2; ++is_compiled) {
    mrb_state *other = mrb_open();
    if (is_compiled)
      load_job(other);
    mrb_irep *irep = mrb_read_irep(other, bytes);
    const mrb_value copy = mrb_obj_value(mrb_proc_new(other, irep));
    mrb_irep_decref(other, irep);
    show(other, mrb_funcall(other, copy, "call", 0));
    mrb_close(other);
  }
  mrb_free(mrb, bytes);
  // What the bytecode reads to find native code is listed nowhere.
  run(mrb, "global_variables.reject { |name| name.to_s.start_with?('$') }");
  mrb_close(mrb);
}
