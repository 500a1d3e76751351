/* Running each kind of method on a callinfo that has been pushed for it. */

#include "dispatch/functions.h"

/* Runs the callinfo's bytecode proc on the arguments in its registers. */
mrb_value hf_run_stored(hf_dispatch_state *state) {
  mrb_state *mrb = state->vm.mrb;
  mrb_callinfo *ci = mrb->c->ci;
  const mrb_irep *irep = ci->proc->body.irep;
  const hf_irep *native = hf_native_irep(ci->proc);
  ci->pc = irep->iseq;
  if (HF_UNLIKELY(ci->stack + irep->nregs + HF_STACK_MARGIN >= mrb->c->stend))
    hf_make_room(mrb, 0, irep->nregs + HF_STACK_MARGIN);
  if (!native || !native->function) {
    for (int i = hf_block_register(ci) + 1; i < irep->nregs; ++i)
      ci->stack[i] = mrb_nil_value();
    return hf_interpret(state);
  }

  const hf_code *code = native->code;
  const int optionals =
      hf_arrange_arguments(state, code->signature, MRB_PROC_STRICT_P(ci->proc));
  if (optionals < 0)
    return hf_hand_over(state, HF_RESUME, HF_EXIT_ERROR);
  ci = mrb->c->ci;
  ci->pc = native->start + code->entry_pc + optionals * code->entry_stride;
  return native->function(mrb, native->unit, ci->stack[0], ci->stack[1],
                          ci->stack[2], ci->stack[3]);
}

mrb_value hf_invoke_bytecode(hf_dispatch_state *state, const hf_target *target,
                             mrb_value self, mrb_value r1, mrb_value r2,
                             mrb_value r3) {
  (void)target;
  hf_store_registers(state, self, r1, r2, r3);
  return hf_run_stored(state);
}

static mrb_value invoke_native(hf_dispatch_state *state,
                               const hf_target *target, mrb_value self,
                               mrb_value r1, mrb_value r2, mrb_value r3) {
  const hf_irep *native = target->native;
  mrb_callinfo *ci = state->vm.mrb->c->ci;
  const int given = hf_argc_of(ci);
  if (given == native->plain_argc)
    return native->function(state->vm.mrb, native->unit, self, r1, r2, r3);

  /* Optional parameters, few enough for the block to stay in a machine
   * register. */
  const hf_code *code = native->code;
  const int required = MRB_ASPEC_REQ(code->signature),
            all = required + MRB_ASPEC_OPT(code->signature);
  if ((code->signature & ~(MRB_ARGS_ARG(~0, ~0) | MRB_ARGS_BLOCK())) ||
      given < required || given > all || all >= HF_REGISTER_ARGUMENTS)
    return hf_invoke_bytecode(state, target, self, r1, r2, r3);
  mrb_value registers[] = {r1, r2, r3};
  const mrb_value block = registers[given];
  for (int i = given; i < all; ++i)
    registers[i] = mrb_nil_value();
  registers[all] = block;
  ci->n = all;
  ci->pc =
      native->start + code->entry_pc + (given - required) * code->entry_stride;
  return native->function(state->vm.mrb, native->unit, self, registers[0],
                          registers[1], registers[2]);
}

/* A C function has done more than return a value. */
__attribute__((noinline)) mrb_value
hf_after_unusual_call(hf_dispatch_state *state, struct mrb_context *context,
                      ptrdiff_t depth, mrb_value result) {
  mrb_state *mrb = state->vm.mrb;
  hf_synchronize(&state->lookup);
  /* Like instance_eval, it has left a proc for the VM to run in its place. */
  if (mrb->c == context && !mrb->exc &&
      context->ci == context->cibase + depth + 1 &&
      !context->ci->u.target_class && !context->ci->proc) {
    --context->ci;
    context->ci->stack[0] = result;
    return hf_run_stored(state);
  }
  state->pending = (hf_pending){.action = HF_RESULT,
                                .reasons = HF_EXIT_REFLECTION,
                                .depth = depth,
                                .value = result,
                                .context = mrb->c == context ? NULL : mrb->c};
  mrb->c = context;
  return HF_EXITED;
}

static inline mrb_callinfo *pass_arguments(hf_dispatch_state *state,
                                           const hf_target *target,
                                           mrb_value self, mrb_value r1,
                                           mrb_value r2, mrb_value r3) {
  mrb_callinfo *ci = hf_store_registers(state, self, r1, r2, r3);
  hf_check_call(state->vm.mrb, ci, target);
  return ci;
}

mrb_value hf_invoke_function(hf_dispatch_state *state, const hf_target *target,
                             mrb_value self, mrb_value r1, mrb_value r2,
                             mrb_value r3) {
  mrb_callinfo *ci = pass_arguments(state, target, self, r1, r2, r3);
  return hf_call_function(state, ci, target->function, self, target->quiet);
}

/* Calls the function only when the frames are the VM's again, so that it may
 * look at them or switch fibers. */
mrb_value hf_invoke_reflective(hf_dispatch_state *state,
                               const hf_target *target, mrb_value self,
                               mrb_value r1, mrb_value r2, mrb_value r3) {
  pass_arguments(state, target, self, r1, r2, r3);
  const bool yields =
      target->function == state->library.builtins[HF_BUILTIN_FIBER_YIELD] ||
      target->function == state->library.builtins[HF_BUILTIN_FIBER_TRANSFER];
  hf_hand_over(state, HF_CALL, yields ? HF_EXIT_YIELD : HF_EXIT_REFLECTION);
  state->pending.function = target->function;
  return HF_EXITED;
}

/* Calls a function of which nothing is known, on the top frame. */
mrb_value hf_call_foreign(hf_dispatch_state *state, mrb_func_t function) {
  if (HF_UNLIKELY(state->is_transferring)) {
    hf_hand_over(state, HF_CALL, HF_EXIT_REFLECTION);
    state->pending.function = function;
    return HF_EXITED;
  }
  hf_pace(&state->heap);
  mrb_callinfo *ci = state->vm.mrb->c->ci;
  return hf_call_function(state, ci, function, ci->stack[0], false);
}

/* Such a function needs its caller's frame to be whole. */
static mrb_value invoke_unknown(hf_dispatch_state *state,
                                const hf_target *target, mrb_value self,
                                mrb_value r1, mrb_value r2, mrb_value r3) {
  if (hf_is_whole(pass_arguments(state, target, self, r1, r2, r3) - 1))
    return hf_call_foreign(state, target->function);
  hf_hand_over(state, HF_CALL_FOREIGN, HF_EXIT_REFLECTION);
  state->pending.function = target->function;
  return HF_EXITED;
}

/* instance_eval and its kin look at their caller only when given a string. */
static mrb_value invoke_evaluating(hf_dispatch_state *state,
                                   const hf_target *target, mrb_value self,
                                   mrb_value r1, mrb_value r2, mrb_value r3) {
  return (hf_argc_of(state->vm.mrb->c->ci)
              ? hf_invoke_reflective
              : hf_invoke_function)(state, target, self, r1, r2, r3);
}

/* Method#call leaves a Ruby method for us to run, but runs a C one itself. */
static mrb_value invoke_method_object(hf_dispatch_state *state,
                                      const hf_target *target, mrb_value self,
                                      mrb_value r1, mrb_value r2,
                                      mrb_value r3) {
  const mrb_value body = mrb_iv_get(state->vm.mrb, self, state->method_body);
  const struct RProc *proc = mrb_proc_p(body) ? mrb_proc_ptr(body) : NULL;
  return (proc && (!MRB_PROC_CFUNC_P(proc) ||
                   hf_reach_of(&state->library, MRB_PROC_CFUNC(proc)) !=
                       HF_ANYTHING)
              ? hf_invoke_function
              : hf_invoke_reflective)(state, target, self, r1, r2, r3);
}

static hf_invoker *function_invoker(hf_dispatch_state *state,
                                    hf_target *target) {
  const mrb_func_t function = target->function;
  if (function == state->library.builtins[HF_BUILTIN_SEND] ||
      function == state->library.builtins[HF_BUILTIN_PUBLIC_SEND])
    return hf_invoke_send;
  if (function == state->library.builtins[HF_BUILTIN_FIBER_RESUME])
    return hf_invoke_resume;
  if (function == state->library.builtins[HF_BUILTIN_FIBER_TRANSFER])
    return hf_invoke_transfer;
  if (function == state->library.builtins[HF_BUILTIN_METHOD_CALL] ||
      function == state->library.builtins[HF_BUILTIN_METHOD_BIND_CALL])
    return invoke_method_object;
  if (function == state->library.builtins[HF_BUILTIN_FIBER_YIELD])
    return hf_invoke_reflective;
  if (function == state->library.builtins[HF_BUILTIN_INSTANCE_EVAL] ||
      function == state->library.builtins[HF_BUILTIN_CLASS_EVAL])
    return invoke_evaluating;
  const enum hf_reach reach = hf_reach_of(&state->library, function);
  target->quiet = reach >= HF_HARMLESS;
  if (hf_makes_plain_structs(state, target))
    return hf_invoke_struct_new;
  if (function == state->library.builtins[HF_BUILTIN_HASH_GET] ||
      function == state->library.builtins[HF_BUILTIN_HASH_SET] ||
      function == state->library.builtins[HF_BUILTIN_HASH_HAS_KEY])
    return hf_invoke_keyed;
  if (reach != HF_ANYTHING)
    return reach == HF_YIELDING && HF_YIELDS_DIRECTLY ? hf_invoke_yielding
                                                      : hf_invoke_function;
  /* An accessor is known only by its shortcut. */
  if (!target->shortcuts[0] && !target->shortcuts[1])
    target->send = hf_send_to_foreign;
  return invoke_unknown;
}

static void choose_invoker(hf_dispatch_state *state, hf_target *target) {
  target->send = target->shortcuts[0] || target->shortcuts[1]
                     ? hf_send_by_shortcut
                 : target->proc && target->proc == state->library.proc_call
                     ? hf_send_to_proc
                     : hf_send_generally;
  target->native_argc = target->native ? target->native->plain_argc : -1;
  if (target->function)
    target->invoke = function_invoker(state, target);
  else if (!target->proc)
    target->invoke = hf_invoke_missing;
  else if (target->proc == state->library.proc_call)
    target->invoke = hf_invoke_proc;
  else if (target->proc == state->library.class_new &&
           hf_prepare_new(state, target))
    target->invoke = hf_invoke_new;
  else if (target->native && target->native->function)
    target->invoke = invoke_native;
  else
    target->invoke = hf_invoke_bytecode;
}

void hf_prepare_target(hf_lookup_state *lookup, hf_target *target,
                       bool is_new) {
  hf_dispatch_state *state = (hf_dispatch_state *)lookup;
  if (is_new) {
    hf_choose_shortcut(&state->core, target);
    for (int count = 0; count < HF_PACKED; ++count)
      target->counts |= hf_accepts(target->arity, count) << count;
  }
  choose_invoker(state, target);
}
