// Under a cap on memory, a load either works or raises NoMemoryError, can be
// done again, and leaks nothing. Compiled code can rescue that error.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/greedy.rb -B load_greedy -o %t.a
// RUN: cc %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines

#include "Inputs/allocator.h"

mrb_value load_greedy(mrb_state *);

// Returns whether the first load had enough.
static int load_with(size_t headroom) {
  mrb_state *mrb = open_counted();
  mrb_full_gc(mrb);
  usage.cap = usage.now + headroom;
  load_greedy(mrb);
  usage.cap = SIZE_MAX;
  const int had_enough = !mrb->exc;
  if (mrb->exc == mrb->nomem_err) {
    mrb->exc = NULL;
    load_greedy(mrb);
  }
  if (mrb->exc || !mrb_class_defined(mrb, "Node"))
    printf("%zu: another error\n", headroom);
  mrb_close(mrb);
  if (usage.now)
    printf("%zu: leaks %zu bytes\n", headroom, usage.now);
  usage.now = 0;
  return had_enough;
}

int main(void) {
  enum { STEP = 3001, ROOM = 1 << 19, WAYS = 6 };
  size_t headroom = 0;
  while (!load_with(headroom))
    headroom += STEP;
  // CHECK-NOT: {{.}}
  // CHECK: some loads failed
  puts(headroom ? "some loads failed" : "no load failed");

  mrb_state *mrb = open_counted();
  load_greedy(mrb);
  int recovered = 0;
  for (int round = 0; round < 4 * WAYS; ++round) {
    mrb_gc_arena_restore(mrb, 0);
    mrb_full_gc(mrb);
    usage.cap = usage.now + ROOM + (size_t)round * STEP;
    recovered += mrb_true_p(call(mrb, "exhaust", round % WAYS)) && !mrb->exc;
    mrb->exc = NULL;
  }
  // CHECK-NEXT: recovered 24 times
  printf("recovered %d times\n", recovered);
  // CHECK-NEXT: true
  show(mrb, mrb_funcall(mrb, mrb_top_self(mrb), "churn", 0));
  mrb_close(mrb);
}
