// Deep recursion gives the VM's result on a thread's stack of 64 KiB, and on a
// coroutine's that lies within a large one. So it does in an executable.

// REQUIRES: mruby-aot
// DEFINE: %{source} = %S/../Differences/small_c_stack.rb
// RUN: mruby-aot %{source} -B load_walk -o %t.a
// RUN: cc %s %t.a %{libmruby} -pthread -o %t
// RUN: %t | FileCheck %s --check-prefixes=CHECK,AGAIN
// RUN: mruby-aot %{source} -o %t.alone
// RUN: sh -c 'ulimit -s 64 && exec %t.alone' | FileCheck %s

// CHECK:      400
// CHECK-NEXT: too deep
// AGAIN-NEXT: 400
// AGAIN-NEXT: too deep
// AGAIN-NEXT: the memory below is untouched

#include "Inputs/host.h"
#include <pthread.h>
#include <string.h>
#include <ucontext.h>

mrb_value load_walk(mrb_state *);

enum { SMALL = 64 << 10 };
static mrb_state *mrb;

static void load(void) { load_walk(mrb); }

static void *load_on_thread(void *unused) {
  load();
  return unused;
}

int main(void) {
  mrb = mrb_open();
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, SMALL);
  pthread_create(&thread, &small, load_on_thread, NULL);
  pthread_join(thread, NULL);

  static const char zeros[SMALL];
  char memory[2 * SMALL] = {0};
  ucontext_t outer, inner;
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = memory + SMALL, .ss_size = SMALL};
  inner.uc_link = &outer;
  makecontext(&inner, load, 0);
  swapcontext(&outer, &inner);
  mrb_close(mrb);
  if (!memcmp(memory, zeros, SMALL))
    puts("the memory below is untouched");
}
