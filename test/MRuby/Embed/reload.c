// Libraries in different shared objects share one state, so a rebuilt one can
// be loaded over the old.

// REQUIRES: mruby-aot
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: sed 's/SPEED = 1/SPEED = 3/; s/"old"/"new"/' %S/Inputs/level.rb > new.rb
// RUN: mruby-aot %S/Inputs/level.rb -B load_level -o old.a
// RUN: mruby-aot new.rb -B load_level -o new.a
// RUN: cc -shared -u load_level old.a -o old.so
// RUN: cc -shared -u load_level new.a -o new.so

// This one is marked as made for another runtime.
// RUN: env LC_ALL=C sed 's/Holdfast \([0-9A-F]\{8\}\)/Holdfast-\1/g' new.so \
// RUN:   > foreign.so

// RUN: cc %s -rdynamic -Wl,--whole-archive %{libmruby-alone} \
// RUN:   -Wl,--no-whole-archive %{libmruby} -ldl -o host
// RUN: env HOLDFAST_STATS=2 ./host 2>&1 | FileCheck %s --match-full-lines

// A target's invoker may be another copy's, so its address says nothing.
// RUN: not grep -r 'invoke [=!]=' %{src}/runtime/mruby

#include "Inputs/host.h"

#include <dlfcn.h>
#include <stdlib.h>

static void load(mrb_state *mrb, const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  if (!library)
    exit(puts(dlerror()));
  show(mrb, ((mrb_value (*)(mrb_state *))dlsym(library, "load_level"))(mrb));
  fflush(stdout);
}

int main(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  mrb_state *mrb = mrb_open();

  // CHECK: "old"
  // CHECK-NEXT: 1000
  load(mrb, "./old.so");
  run(mrb, "$ship = Ship.new; $kept = $ship.reporter; $ship.fly(1000)");

  // Old objects get the new methods, and old blocks go on working.
  // CHECK-NEXT: "new"
  // CHECK-NEXT: [4000, "old", "new"]
  load(mrb, "./new.so");
  run(mrb, "GC.start; [$ship.fly(1000), $kept.call, $ship.reporter.call]");

  // The new code leaves to the VM inside the library's methods, whose bytecode
  // is the first copy's.
  // CHECK-NEXT: [2, 5.0, "missing 2"]
  // CHECK-NEXT: raised undefined method '*'{{.*}} (NoMethodError)
  run(mrb, "$ship.doubled([1, 2.5]) << $ship.relay");
  run(mrb, "$ship.doubled([1, nil])");

  // CHECK-NEXT: raised new.rb needs another runtime than {{.*}} (ScriptError)
  // CHECK-NEXT: 4003
  load(mrb, "./foreign.so");
  run(mrb, "$ship.fly(1)");

  // Both loops were native: the VM would have entered a block 2000 times.
  // CHECK-NEXT: holdfast: {{[0-9]?[0-9]}} entries, {{.*}}
  mrb_close(mrb);
}
