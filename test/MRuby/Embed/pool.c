// A host can run its states on the allocator that executables have.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/shop.rb -B load_shop -o %t.a
// RUN: cc -I%{src}/runtime/include %s %t.a %{libmruby} -o %t
// RUN: %t | FileCheck %s --match-full-lines

#include "Inputs/host.h"

#include <holdfast-mruby.h>
#include <stdlib.h>
#include <string.h>

mrb_value load_shop(mrb_state *);

static holdfast_pool *pool;

#if MRUBY_RELEASE_MAJOR >= 4
void *mrb_basic_alloc_func(void *memory, size_t size) {
  return holdfast_reallocate(pool, memory, size);
}

static mrb_state *open_state(void) { return mrb_open(); }
#else
static void *allocate(mrb_state *mrb, void *memory, size_t size, void *own) {
  (void)mrb;
  return holdfast_reallocate(own, memory, size);
}

static mrb_state *open_state(void) { return mrb_open_allocf(allocate, pool); }
#endif

static void sell(void) {
  mrb_state *mrb = open_state();
  load_shop(mrb);
  mrb_define_global_const(mrb, "FEE", mrb_fixnum_value(1));
  run(mrb, "(1..5000).map { |n| receipt(n) }.size + total(100)");
  mrb_close(mrb);
}

// A block keeps its bytes as it grows through every size.
static int grows_whole(unsigned char *block) {
  enum { LARGEST = 1000 };
  int is_whole = 1;
  for (int size = 1; size <= LARGEST; ++size) {
    block = holdfast_reallocate(pool, block, size);
    block[size - 1] = (unsigned char)size;
    for (int i = 0; i < size; ++i)
      is_whole &= block[i] == (unsigned char)(i + 1);
  }
  return !holdfast_reallocate(pool, block, 0) && is_whole;
}

static void use_pool(void) {
  sell();
  printf("%d %d\n", grows_whole(NULL), grows_whole(malloc(1)));
  holdfast_free_pool(pool);
}

int main(void) {
  // CHECK: 10050
  // CHECK-NEXT: 1 1
  pool = holdfast_new_pool();
  use_pool();

  // CHECK-NEXT: 10050
  // CHECK-NEXT: 1 1
  pool = NULL;
  use_pool();
}
