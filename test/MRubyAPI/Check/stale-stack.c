// A pointer into the VM's stack or frames, across a call that may grow them.
//
// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -DMRB_NO_BOXING
// RUN: %{verify} %s %{flags} -DMRB_NAN_BOXING
// RUN: %{verify} %s %{flags} -xc++

#include <mruby.h>
#include <mruby/hash.h>
#include <mruby/variable.h>

mrb_value arguments(mrb_state *mrb, mrb_value self) {
  const mrb_value *argv = mrb_get_argv(mrb);
  mrb_inspect(mrb, argv[0]); // finds: stale-stack
  return argv[1];
}

mrb_value arguments_read_again(mrb_state *mrb, mrb_value self) {
  mrb_inspect(mrb, mrb_get_argv(mrb)[0]);
  return mrb_get_argv(mrb)[1];
}

mrb_value copied_rest(mrb_state *mrb, mrb_value self) {
  const mrb_value *argv;
  mrb_int argc;
  mrb_get_args(mrb, "*", &argv, &argc);
  mrb_inspect(mrb, argv[0]);
  return argv[1];
}

mrb_value uncopied_rest(mrb_state *mrb, mrb_value self) {
  const mrb_value *argv;
  mrb_int argc;
  mrb_get_args(mrb, "*!", &argv, &argc);
  mrb_inspect(mrb, argv[0]); // finds: stale-stack
  return argv[1];
}

mrb_value passed_on(mrb_state *mrb, mrb_value self) {
  return mrb_funcall_argv(mrb, self, mrb_get_mid(mrb), mrb_get_argc(mrb),
                          mrb_get_argv(mrb));
}

static void compare_all(mrb_state *mrb, mrb_int argc, const mrb_value *argv) {
  for (mrb_int i = 1; i < argc; i++)
    mrb_cmp(mrb, argv[0], argv[i]);
}

mrb_value passed_to_a_helper(mrb_state *mrb, mrb_value self) {
  compare_all(mrb, mrb_get_argc(mrb), mrb_get_argv(mrb)); // finds: stale-stack
  return self;
}

/// C computes the register's address before it makes the call, which may run a
/// default proc.
void one_statement(mrb_state *mrb, mrb_value hash, mrb_value key) {
  mrb_value *result = &mrb->c->ci->stack[1];
  *result = mrb_hash_get(mrb, hash, mrb_nil_value()); // finds: stale-stack
}

void two_statements(mrb_state *mrb, mrb_value hash) {
  mrb_value value = mrb_hash_get(mrb, hash, mrb_nil_value());
  mrb->c->ci->stack[1] = value;
}

mrb_sym frame(mrb_state *mrb, mrb_value module, mrb_sym name) {
  mrb_callinfo *ci = mrb->c->ci;
  mrb_const_set(mrb, module, name, module); // finds: stale-stack
  return ci->mid;
}

mrb_sym frame_read_again(mrb_state *mrb, mrb_value self, int steps) {
  mrb_callinfo *ci = mrb->c->ci;
  while (steps-- && ci->mid) {
    mrb_cmp(mrb, self, self);
    ci = mrb->c->ci;
  }
  return ci->mid;
}

void extended(mrb_state *mrb) {
  mrb_callinfo *ci = mrb->c->ci;
  mrb_value *registers = ci->stack;
  mrb_stack_extend(mrb, 9); // finds: stale-stack
  registers[8] = mrb_nil_value();
}

void extending_leaves_frames(mrb_state *mrb) {
  mrb_callinfo *ci = mrb->c->ci;
  mrb_stack_extend(mrb, 9);
  ci->stack[8] = mrb_nil_value();
}

void other_fiber_is_extended(mrb_state *mrb, struct mrb_context *fiber) {
  const mrb_value *argv = mrb_get_argv(mrb);
  mrb->c = fiber;
  mrb_stack_extend(mrb, 9);
  fiber->stbase[1] = argv[0];
}
