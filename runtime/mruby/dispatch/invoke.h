/* What the files that define invokers share. */

#ifndef HOLDFAST_RUNTIME_MRUBY_DISPATCH_INVOKE_H
#define HOLDFAST_RUNTIME_MRUBY_DISPATCH_INVOKE_H

#include "dispatch/dispatch.h"

static inline void hf_fill_registers(mrb_value *registers, mrb_value self,
                                     mrb_value r1, mrb_value r2, mrb_value r3) {
  registers[0] = self;
  registers[1] = r1;
  registers[2] = r2;
  registers[3] = r3;
}

/* The same for the top frame, which it returns. */
static inline mrb_callinfo *hf_store_registers(hf_dispatch_state *state,
                                               mrb_value self, mrb_value r1,
                                               mrb_value r2, mrb_value r3) {
  mrb_callinfo *ci = state->vm.mrb->c->ci;
  hf_fill_registers(ci->stack, self, r1, r2, r3);
  return ci;
}

static inline int hf_argc_of(const mrb_callinfo *ci) {
  return ci->n | ci->nk << 4;
}

static inline void hf_check_arity(mrb_state *mrb, mrb_callinfo *ci,
                                  mrb_aspec arity) {
  if (arity == MRB_ARGS_ANY())
    return;
  mrb_int argc = ci->n == HF_PACKED ? RARRAY_LEN(ci->stack[1]) : ci->n;
  if (ci->nk && !MRB_ASPEC_KEY(arity) && !MRB_ASPEC_KDICT(arity)) {
    const mrb_value keywords = ci->stack[hf_block_register(ci) - 1];
    argc += !mrb_hash_p(keywords) || !mrb_hash_empty_p(mrb, keywords);
  }
  if (HF_UNLIKELY(!hf_accepts(arity, argc))) {
    ci->pc = NULL;
    mrb_argnum_error(mrb, argc, hf_least_arguments(arity),
                     hf_most_arguments(arity));
  }
}

/* Makes room for the top frame to call a method of its own, whose registers
 * start at `base` or before. Returns the top frame, which may have moved. */
static inline mrb_callinfo *hf_relay_room(mrb_state *mrb, int base) {
  const struct mrb_context *context = mrb->c;
  if (HF_UNLIKELY(context->ci + 3 >= context->ciend ||
                  context->ci->stack + base + HF_STACK_MARGIN >=
                      context->stend))
    hf_make_room(mrb, 3, base + HF_STACK_MARGIN);
  return context->ci;
}

/* Pops that method's callinfo. If it has exited, its caller is complete too. */
static inline mrb_value hf_finish_relay(hf_dispatch_state *state,
                                        mrb_value result) {
  if (!mrb_undef_p(result))
    --state->vm.mrb->c->ci;
  else if (hf_finish_unwinding(state, state->pending.depth))
    result = state->pending.value;
  else
    --state->pending.depth;
  return result;
}

#pragma GCC visibility push(hidden)

/* invoke.c */
hf_invoker hf_invoke_bytecode, hf_invoke_function, hf_invoke_reflective;
mrb_value hf_run_stored(hf_dispatch_state *state);
mrb_value hf_call_foreign(hf_dispatch_state *state, mrb_func_t function);

/* callbacks.c */
hf_invoker hf_invoke_yielding;
mrb_value hf_call_back(hf_dispatch_state *state, mrb_value self, mrb_sym name,
                       const mrb_value *argument);

/* hashing.c */
hf_invoker hf_invoke_keyed;

/* fibers.c */
hf_invoker hf_invoke_resume, hf_invoke_transfer;

/* relay.c */
hf_invoker hf_invoke_named, hf_invoke_proc, hf_invoke_send;

/* construct.c */
hf_invoker hf_invoke_new, hf_invoke_struct_new;
bool hf_prepare_new(hf_dispatch_state *state, hf_target *target);
bool hf_makes_plain_structs(hf_dispatch_state *state, const hf_target *target);

#pragma GCC visibility pop

#endif
