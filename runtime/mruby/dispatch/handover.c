/* Passing control between the VM and native code.
 *
 * The compiler adds stubs to the bytecode that send one of two hidden methods.
 * The hidden method pops its own callinfo and runs the frame below natively. To
 * give control back it pushes a callinfo with no target class, as Kernel#send
 * does, which makes the VM reload its state from the callinfo below. */

#include "dispatch/dispatch.h"

#include <mruby/opcode.h>

/* Has the VM go on with the top frame, after storing the hidden method's
 * result in the given register. */
static void resume_vm(mrb_state *mrb, ptrdiff_t result_register) {
  hf_make_room(mrb, 1, result_register + 1);
  mrb_callinfo *ci = ++mrb->c->ci;
  hf_set_callinfo(ci, 0, 0, NULL, ci[-1].stack + result_register, NULL);
  ci->pc = NULL;
}

/* Gives the VM the result of the top frame's C function. Unless that has
 * switched frames itself, the VM would take its caller for the frame that ran
 * the stub. */
static mrb_value give_result(mrb_state *mrb, mrb_value result) {
  mrb_callinfo *ci = mrb->c->ci;
  if (!mrb->exc && ci->u.target_class) {
    const ptrdiff_t result_register = ci->stack - ci[-1].stack;
    mrb_gc_protect(mrb, result);
    hf_pop_frames(mrb, ci - 1 - mrb->c->cibase);
    resume_vm(mrb, result_register);
  }
  return result;
}

static mrb_value finish_exit(hf_dispatch_state *state) {
  mrb_state *mrb = state->vm.mrb;
  hf_pending *pending = &state->pending;
  pending->unwind_depth = 0;
  if (pending->context)
    mrb->c = pending->context;
  switch (pending->action) {
  case HF_CALL:
  case HF_CALL_FOREIGN:
    hf_pace(&state->heap);
    return give_result(mrb, pending->function(mrb, mrb->c->ci->stack[0]));
  case HF_RESULT:
    return give_result(mrb, pending->value);
  case HF_THROW:
    hf_throw(mrb);
  case HF_RESUME:
  case HF_INTERPRET:
    break;
  }
  /* Exits allocate with the collector held off. */
  hf_pace(&state->heap);
  if (!mrb->exc && mrb->c->ci->pc && hf_take_interrupt(state)) {
    /* Handlers cover an instruction once it has been fetched. */
    ++mrb->c->ci->pc;
    hf_raise_interrupt(mrb);
  }
  resume_vm(mrb, mrb_ci_nregs(mrb->c->ci));
  return mrb_nil_value();
}

typedef struct {
  const hf_irep *native;
  bool is_at_loop;
} entry;

/* Goes on with the top frame: natively, if its code has an entry at its pc. */
mrb_value hf_resume(hf_dispatch_state *state, const hf_irep *native) {
  mrb_state *mrb = state->vm.mrb;
  if (!native || !hf_can_resume(native, mrb->c->ci))
    return hf_interpret(state);
  /* This stands if it has none. */
  hf_hand_over(state, HF_INTERPRET, HF_EXIT_CALL);
  const mrb_value nil = mrb_nil_value();
  const mrb_value result =
      native->resume(mrb, native->unit, nil, nil, nil, nil);
  return mrb_undef_p(result) ? hf_carry_on(state) : result;
}

static mrb_value run_entry(hf_dispatch_state *state, const void *context,
                           const mrb_value *registers) {
  const entry *start = context;
  const hf_irep *native = start->native;
  if (start->is_at_loop || !native->function)
    return hf_resume(state, native);
  return native->function(state->vm.mrb, native->unit, registers[0],
                          registers[1], registers[2], registers[3]);
}

/* Nothing says how large a host's stack is, so native code takes no more than a
 * budget, counted from its outermost entry. An entry that is far from that one
 * is on another stack, and has a budget of its own. */
static mrb_value run_within_budget(hf_dispatch_state *state,
                                   const entry *start) {
  enum { FAR = 1 << 20 };
  const mrb_callinfo *ci = state->vm.mrb->c->ci;
  const uintptr_t limit = state->vm.shared.stack_limit,
                  here = hf_stack_pointer();
  if (limit && here < limit + state->stack_budget && here + FAR > limit)
    return here < limit ? hf_hand_over(state, HF_RESUME, HF_EXIT_DEPTH)
                        : run_entry(state, start, ci->stack);
  state->vm.shared.stack_limit = here - state->stack_budget;
  const mrb_value result =
      hf_run_protected(state, 0, run_entry, start, ci->stack);
  state->vm.shared.stack_limit = limit;
  return result;
}

/* Starts a VM that takes the pending exit, by having it run a stub in a frame
 * that is then dropped. An error waits in a register meanwhile. */
mrb_value hf_start_vm(hf_dispatch_state *state) {
  enum { REGISTERS = 4 };
  static const mrb_code code[] = {OP_SEND, 2, 0, 0};
  mrb_state *mrb = state->vm.mrb;
  state->restart_code = (mrb_irep){.nlocals = 2,
                                   .nregs = REGISTERS,
                                   .flags = MRB_IREP_STATIC,
                                   .iseq = code,
                                   .ilen = sizeof code,
                                   .syms = &state->function_stub};
  state->restart = (struct RProc){.tt = MRB_TT_PROC,
                                  .HF_COLOUR = MRB_GC_RED,
                                  .body.irep = &state->restart_code};
  const mrb_int base = mrb_ci_nregs(mrb->c->ci);
  hf_make_room(mrb, 2, base + REGISTERS);
  mrb_callinfo *ci = ++mrb->c->ci;
  hf_set_callinfo(ci, 0, 0, &state->restart, ci[-1].stack + base,
                  mrb->object_class);
  ci->stack[1] = mrb->exc ? mrb_obj_value(mrb->exc) : mrb_nil_value();
  ci->stack[2] = state->receiver;
  mrb->exc = NULL;
  return mrb_vm_exec(mrb, &state->restart, code);
}

static mrb_value enter(mrb_state *mrb, mrb_value self, bool at_loop) {
  hf_dispatch_state *state = DATA_PTR(self);
  mrb_callinfo *ci = mrb->c->ci - 1;
  if (HF_UNLIKELY(ci->proc == &state->restart)) {
    mrb->exc = mrb_nil_p(ci->stack[1]) ? NULL : mrb_obj_ptr(ci->stack[1]);
    mrb->c->ci = ci - 1;
    return finish_exit(state);
  }
  const hf_irep *native = ci->proc ? hf_native_irep(ci->proc) : NULL;
  /* A gem may have lent the irep to another state. */
  if (!native || hf_dispatch_of(native->unit) != state)
    return mrb_nil_value();
  if (hf_is_wanted_by_vm(&state->vm)) {
    if (hf_take_interrupt(state)) {
      mrb->c->ci = ci;
      hf_raise_interrupt(mrb);
    }
    hf_hide_stub(state, ci, at_loop);
    return mrb_nil_value();
  }
  if (HF_UNLIKELY(state->bypassed))
    hf_restore_stubs(state);
  /* Keywords that Enter has ignored lie where the block should be. */
  if (HF_IGNORES_PLAIN_KEYWORDS && ci->nk &&
      hf_is_plain(native->code->signature))
    return mrb_nil_value();
  if (HF_UNLIKELY(state->statistics))
    hf_count_entry(state);
  hf_pace(&state->heap);
  mrb->c->ci = ci;
  hf_synchronize(&state->lookup);

  const mrb_value result = run_within_budget(state, &(entry){native, at_loop});
  if (mrb_undef_p(result))
    return finish_exit(state);

  /* The VM does the return, since it knows about fibers and C callers. */
  mrb->c->ci->pc = hf_return_pc(native);
  resume_vm(mrb, hf_stub_register(native));
  return result;
}

mrb_value hf_enter_function(mrb_state *mrb, mrb_value self) {
  return enter(mrb, self, false);
}

mrb_value hf_enter_loop(mrb_state *mrb, mrb_value self) {
  return enter(mrb, self, true);
}

/* Starts an exit from a call whose callinfo is on top, and complete. */
mrb_value hf_hand_over(hf_dispatch_state *state, enum hf_handover action,
                       uint32_t reasons) {
  const struct mrb_context *context = state->vm.mrb->c;
  state->pending = (hf_pending){.action = action,
                                .reasons = reasons,
                                .depth = context->ci - context->cibase};
  return HF_EXITED;
}
