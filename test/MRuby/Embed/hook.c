// A code_fetch_hook takes effect in native code, and counts as it does in the
// VM.

// REQUIRES: mruby-aot, hooks
// RUN: mruby-aot %S/Inputs/runaway.rb -B load_runaway -o %t.a
// RUN: cc %s %t.a %{libmruby} -pthread -o %t
// RUN: timeout 60 %t %S/Inputs/runaway.rb > %t.vm
// RUN: env HOLDFAST_STATS=2 timeout 60 %t > %t.native 2> %t.statistics
// RUN: diff %t.vm %t.native
// RUN: FileCheck %s --match-full-lines < %t.native

// Native code was entered again each time that the hook had gone.
// RUN: grep '^holdfast: 5 entries' %t.statistics

#include "Inputs/host.h"

#include <mruby/irep.h>
// It needs the type of an irep.
#include <mruby/debug.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

mrb_value load_runaway(mrb_state *);

static long instructions;
static unsigned long lines_seen;

static void count(mrb_state *mrb, const mrb_irep *irep, const mrb_code *pc,
                  mrb_value *registers) {
  (void)registers;
  ++instructions;
  const char *file = mrb_debug_get_filename(mrb, irep, pc - irep->iseq);
  if (file && strstr(file, "runaway.rb"))
    lines_seen |= 1UL << mrb_debug_get_line(mrb, irep, pc - irep->iseq);
}

static void time_out(mrb_state *mrb, const mrb_irep *irep, const mrb_code *pc,
                     mrb_value *registers) {
  (void)irep, (void)pc, (void)registers;
  mrb->code_fetch_hook = NULL;
  mrb_raise(mrb, E_RUNTIME_ERROR, "timeout");
}

static void *watch(void *mrb) {
  usleep(20000);
  __atomic_store_n(&((mrb_state *)mrb)->code_fetch_hook, time_out,
                   __ATOMIC_SEQ_CST);
  return NULL;
}

static void stop(mrb_state *mrb, const char *method) {
  pthread_t watchdog;
  pthread_create(&watchdog, NULL, watch, mrb);
  show(mrb, call(mrb, method, 60));
  pthread_join(watchdog, NULL);
}

static void interpret(mrb_state *mrb, const char *path) {
  FILE *source = fopen(path, "r");
  mrbc_context *context = mrbc_context_new(mrb);
  mrbc_filename(mrb, context, path);
  mrb_load_file_cxt(mrb, source, context);
  mrbc_context_free(mrb, context);
  fclose(source);
}

int main(int argc, char **argv) {
  mrb_state *mrb = mrb_open();
  if (argc > 1)
    interpret(mrb, argv[1]);
  else
    load_runaway(mrb);

  // CHECK-COUNT-3: raised timeout (RuntimeError)
  stop(mrb, "spin");
  stop(mrb, "recurse");
  stop(mrb, "iterate");

  for (int round = 0; round < 2; ++round) {
    // CHECK-NEXT: 1006
    // CHECK-NEXT: {{[0-9]+}} instructions, lines {{[0-9a-f]+}}
    // CHECK-NEXT: [{{.*}}runaway.rb:43:in {{.*}}runaway.rb:43:in {{.*}}]
    // CHECK-NEXT: 1006
    instructions = 0;
    mrb->code_fetch_hook = count;
    show(mrb, call(mrb, "work", 100));
    printf("%ld instructions, lines %lx\n", instructions, lines_seen);
    show(mrb, call(mrb, "trace", 1));
    mrb->code_fetch_hook = NULL;
    show(mrb, call(mrb, "work", 100));
  }
  mrb_close(mrb);
}
