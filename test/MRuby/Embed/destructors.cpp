// Where errors are C++ exceptions, they pass through native frames, and run the
// destructors of the host's frames and the ensure clauses of Ruby's in order.

// REQUIRES: mruby-aot, cxx-exceptions
// RUN: mruby-aot %S/Inputs/guarded.rb -B load_guarded -o %t.a
// RUN: c++ %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines
// RUN: mruby-aot --stress=gc %S/Inputs/guarded.rb -B load_guarded -o %t.a
// RUN: c++ %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines

// CHECK:      left 3
// CHECK-NEXT: ensured at 499500
// CHECK-NEXT: left 2
// CHECK-NEXT: left 1
// CHECK-NEXT: rescued deep
// CHECK-NEXT: left 4
// CHECK-NEXT: uncaught

#include <mruby.h>

#include <cstdio>

extern "C" mrb_value load_guarded(mrb_state *); // NOLINT(*-identifier-naming)

namespace {
struct Guard {
  mrb_int Number;
  ~Guard() { std::printf("left %d\n", int(Number)); }
};
} // namespace

static mrb_value guarded(mrb_state *State, mrb_value) {
  Guard Held{};
  mrb_value Block;
  mrb_get_args(State, "i&", &Held.Number, &Block);
  return mrb_yield(State, Block, mrb_nil_value());
}

int main() {
  mrb_state *State = mrb_open();
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  mrb_define_method(State, State->kernel_module, "guarded", guarded,
                    MRB_ARGS_ANY());
  load_guarded(State);
  if (State->exc)
    std::puts("uncaught");
  mrb_close(State);
}
