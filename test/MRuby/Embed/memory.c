// Compiled code takes its memory from the host's allocator, holds steady over
// ten million allocating calls, and gives everything back at mrb_close.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/shop.rb -B load_shop -o %t.a
// RUN: cc %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines

#include "Inputs/allocator.h"
#include <malloc.h>

mrb_value load_shop(mrb_state *);

static void call_often(mrb_state *mrb, int calls) {
  const mrb_sym item = mrb_intern_lit(mrb, "item");
  const int arena = mrb_gc_arena_save(mrb);
  for (int i = 0; i < calls && !mrb->exc; ++i) {
    mrb_funcall_id(mrb, mrb_top_self(mrb), item, 1, mrb_fixnum_value(i));
    if (i % 100 == 0)
      call(mrb, "receipt", i);
    mrb_gc_arena_restore(mrb, arena);
  }
}

int main(void) {
  enum { MEBIBYTE = 1 << 20 };
  mrb_state *mrb = open_counted();
  load_shop(mrb);

  call_often(mrb, 100000);
  const size_t warm_peak = usage.peak, warm_heap = mallinfo2().uordblks;
  call_often(mrb, 10000000);
  // CHECK: 9999999
  show(mrb, mrb->exc ? mrb_nil_value() : mrb_load_string(mrb, "@item.price"));
  // CHECK-NEXT: the state is steady
  printf("the state %s\n", usage.peak < 2 * warm_peak ? "is steady" : "grows");
  // CHECK-NEXT: the process is steady
  printf("the process %s\n",
         mallinfo2().uordblks < warm_heap + MEBIBYTE ? "is steady" : "grows");

  mrb_close(mrb);
  // CHECK-NEXT: 0 bytes are left
  printf("%zu bytes are left\n", usage.now);
}
