/* Fiber#resume without the VM.
 *
 * The resumer's native frames stay where they are, and the fiber runs above
 * them. When it yields, its own native frames exit as they would to the VM. The
 * next resume goes on with each in turn, where the compiler has foreseen that a
 * call may be suspended. The resumer exits only if the fiber needs the VM. */

#include "dispatch/invoke.h"

/* Starts the top frame, or goes on with it after a call. */
static mrb_value run_top_frame(hf_dispatch_state *state) {
  mrb_state *mrb = state->vm.mrb;
  const mrb_callinfo *ci = mrb->c->ci;
  const hf_irep *native = ci->proc ? hf_native_irep(ci->proc) : NULL;
  if (native && ci->pc == native->irep.iseq)
    return hf_run_stored(state);
  return ci->proc && !MRB_PROC_CFUNC_P(ci->proc) && ci->proc->body.irep &&
                 (native || ci > mrb->c->cibase)
             ? hf_resume(state, native)
             : hf_hand_over(state, HF_RESUME, HF_EXIT_FIBER);
}

/* The VM's own Return ends the fiber, as under mrb_fiber_resume. */
static mrb_value end_fiber(mrb_state *mrb, mrb_value result) {
  mrb_callinfo *ci = mrb->c->ci;
  const hf_irep *native = hf_native_irep(ci->proc);
  hf_make_room(mrb, 0, native->irep.nregs);
  ci->stack[hf_stub_register(native)] = result;
  mrb->c->vmexec = true;
  return mrb_vm_exec(mrb, ci->proc, hf_return_pc(native));
}

/* The fiber has exited. If that was to yield, does so and returns the value. */
static mrb_value finish_yield(hf_dispatch_state *state,
                              struct mrb_context *resumer) {
  mrb_state *mrb = state->vm.mrb;
  const hf_pending *pending = &state->pending;
  if (pending->action == HF_CALL && !pending->context &&
      pending->function == state->library.builtins[HF_BUILTIN_FIBER_YIELD] &&
      mrb->c->prev == resumer)
    return pending->function(mrb, mrb->c->ci->stack[0]);
  /* A host's function has called mrb_fiber_yield. */
  if (pending->action == HF_RESULT && pending->context == resumer &&
      !mrb->exc) {
    mrb->c = resumer;
    return pending->value;
  }
  return HF_EXITED;
}

/* Returns what the fiber yields or ends with, unless it needs the VM. */
static mrb_value run_fiber(hf_dispatch_state *state, const void *target,
                           const mrb_value *receiver) {
  mrb_state *mrb = state->vm.mrb;
  struct mrb_context *const resumer = mrb->c;
  const int arena = mrb_gc_arena_save(mrb);
  mrb_value result = ((const hf_target *)target)->function(mrb, *receiver);
  struct mrb_context *const fiber = mrb->c;
  for (ptrdiff_t depth = fiber->ci - fiber->cibase; depth;) {
    /* The callinfo at this depth has given the result. */
    mrb_gc_protect(mrb, result);
    hf_pop_frames(mrb, depth - 1);
    fiber->ci[1].stack[0] = result;
    mrb_gc_arena_restore(mrb, arena);

    result = run_top_frame(state);
    if (!mrb_undef_p(result)) {
      hf_orphan_own_block(fiber);
      --depth;
    } else if (state->pending.unwind_depth) {
      depth = state->pending.unwind_depth;
      result = state->pending.value;
      hf_cancel_unwinding(state);
    } else {
      return finish_yield(state, resumer);
    }
  }
  return end_fiber(mrb, result);
}

mrb_value hf_invoke_resume(hf_dispatch_state *state, const hf_target *target,
                           mrb_value self, mrb_value r1, mrb_value r2,
                           mrb_value r3) {
  mrb_state *mrb = state->vm.mrb;
  struct mrb_context *const resumer = mrb->c;
  const ptrdiff_t depth = resumer->ci - resumer->cibase;
  /* Fibers may resume one another more deeply than the C stack would allow. */
  if (hf_stack_pointer() < state->vm.shared.stack_limit)
    return hf_invoke_reflective(state, target, self, r1, r2, r3);

  hf_store_registers(state, self, r1, r2, r3)->pc = NULL;
  const int arena = mrb_gc_arena_save(mrb);
  const mrb_value result =
      hf_run_protected(state, depth, run_fiber, target, &self);
  mrb_gc_arena_restore(mrb, arena);
  if (!mrb_undef_p(result))
    return result;

  hf_pending *pending = &state->pending;
  if (!pending->context && mrb->c != resumer)
    pending->context = mrb->c;
  mrb->c = resumer;
  pending->depth = depth;
  if (pending->reasons == HF_EXIT_CALL)
    pending->reasons = HF_EXIT_FIBER;
  /* The exit is about to store into the resumer's stack. */
  if (resumer->fib)
    mrb_write_barrier(mrb, (struct RBasic *)resumer->fib);
  return HF_EXITED;
}
