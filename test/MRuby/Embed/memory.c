// Compiled code takes its memory from the host's allocator, holds steady over
// ten million allocating calls, and gives everything back at mrb_close.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/shop.rb -B load_shop -o %t.a
// RUN: cc %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines

#include "Inputs/host.h"
#include <malloc.h>
#include <stddef.h>
#include <stdlib.h>

mrb_value load_shop(mrb_state *);

// A block starts after its header, so free() would not survive being given one.
union header {
  size_t size;
  max_align_t alignment;
};

struct usage {
  size_t now, peak;
};

static void *allocate(mrb_state *mrb, void *block, size_t size, void *data) {
  (void)mrb;
  struct usage *usage = data;
  union header *old = block ? (union header *)block - 1 : NULL;
  usage->now += size - (old ? old->size : 0);
  if (usage->now > usage->peak)
    usage->peak = usage->now;
  if (!size) {
    free(old);
    return NULL;
  }
  union header *header = realloc(old, sizeof *header + size);
  if (!header)
    abort();
  header->size = size;
  return header + 1;
}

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
  struct usage usage = {0, 0};
  mrb_state *mrb = mrb_open_allocf(allocate, &usage);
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
  // CHECK-NEXT: the allocator is the host's
  printf("the allocator is %s\n",
         mrb->allocf == allocate && mrb->allocf_ud == &usage ? "the host's"
                                                             : "another");

  mrb_close(mrb);
  // CHECK-NEXT: 0 bytes are left
  printf("%zu bytes are left\n", usage.now);
}
