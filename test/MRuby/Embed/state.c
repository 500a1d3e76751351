// A library leaves mrb->ud, the arena and the call stack as mrb_load_irep does,
// and refuses a state of another version.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/shop.rb -B load_shop -o %t.a
// RUN: mrbc -g -Bshop_bytecode -o %t.bytecode.c %S/Inputs/shop.rb
// RUN: cc %s %t.bytecode.c %t.a %{libmruby} -o %t
// RUN: %t interpreted | FileCheck %s --match-full-lines
// RUN: %t compiled | FileCheck %s --match-full-lines

// Beside its result, mrb_load_irep leaves three objects that no host can name.
// CHECK:      ud kept, arena {{[1-4]}}, depth 0, "open"
// CHECK-NEXT: ud kept, arena 0, depth 0, 500500
// CHECK-NEXT: ud kept, arena 1, depth 0, {{.(:id=>|id: )1.}}
// CHECK-NEXT: ud kept, arena 1, depth 0, raised refused 2 (ArgumentError)
// CHECK-NEXT: ud kept, arena 0, depth 0, 6

// RUN: %t other-version | FileCheck %s --check-prefix=VERSION
// VERSION: raised {{.*}}shop.rb was compiled for another version
// VERSION-NEXT: false

#include "Inputs/host.h"
#include <mruby/irep.h>
#include <string.h>

mrb_value load_shop(mrb_state *);
extern const uint8_t shop_bytecode[];

static int user_data;

static void report(mrb_state *mrb, mrb_value result) {
  printf("ud %s, arena %d, depth %d, ", mrb->ud == &user_data ? "kept" : "lost",
         mrb_gc_arena_save(mrb), (int)(mrb->c->ci - mrb->c->cibase));
  // The result is safe from the collector until the host restores the arena.
  mrb_full_gc(mrb);
  show(mrb, mrb_array_p(result) ? mrb_funcall(mrb, result, "last", 0) : result);
  mrb_gc_arena_restore(mrb, 0);
}

int main(int argc, char **argv) {
  const char *mode = argv[argc - 1];
  mrb_state *mrb = mrb_open();
  mrb->ud = &user_data;
  if (!strcmp(mode, "other-version")) {
    mrb_define_global_const(mrb, "MRUBY_RELEASE_NO", mrb_fixnum_value(20100));
    show(mrb, load_shop(mrb));
    run(mrb, "Object.const_defined?(:Item)");
  } else {
    report(mrb, strcmp(mode, "compiled") ? mrb_load_irep(mrb, shop_bytecode)
                                         : load_shop(mrb));
    report(mrb, call(mrb, "total", 1000));
    report(mrb, call(mrb, "receipt", 1));
    report(mrb, call(mrb, "refuse", 2));
    report(mrb, call(mrb, "total", 3));
  }
  mrb_close(mrb);
}
