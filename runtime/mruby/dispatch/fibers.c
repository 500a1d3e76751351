/* Fiber#resume and Fiber#transfer without the VM.
 *
 * The caller's native frames stay where they are, and the fiber runs above
 * them. When it switches, its own native frames exit as they would to the VM.
 * The next switch to it goes on with each in turn, where the compiler has
 * foreseen that a call may be suspended. The caller, which is *parked*
 * meanwhile, exits only if the fiber needs the VM. */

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

/* Gives the top callinfo of the current fiber its result, and runs the frames
 * below it. Returns false if they exit, and otherwise leaves the lowest at a
 * RETURN of its own result. */
static bool run_fiber(hf_dispatch_state *state, mrb_value result) {
  mrb_state *mrb = state->vm.mrb;
  struct mrb_context *const fiber = mrb->c;
  const int arena = mrb_gc_arena_save(mrb);
  for (ptrdiff_t depth = fiber->ci - fiber->cibase; depth;) {
    /* The callinfo at this depth has given the result. */
    if (!mrb_immediate_p(result))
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
      return false;
    }
  }
  const hf_irep *native = hf_native_irep(fiber->ci->proc);
  mrb_gc_protect(mrb, result);
  hf_make_room(mrb, 0, native->irep.nregs);
  fiber->ci->stack[hf_stub_register(native)] = result;
  fiber->ci->pc = hf_return_pc(native);
  return true;
}

/* Whether the current fiber has exited in order to call a builtin. */
static bool is_calling(const hf_dispatch_state *state,
                       enum hf_builtin builtin) {
  const hf_pending *pending = &state->pending;
  return pending->action == HF_CALL && !pending->context &&
         pending->function == state->library.builtins[builtin];
}

/* Returns what the fiber yields or ends with, unless it needs the VM. */
static mrb_value resume(hf_dispatch_state *state, const void *target,
                        const mrb_value *receiver) {
  mrb_state *mrb = state->vm.mrb;
  struct mrb_context *const resumer = mrb->c;
  const hf_pending *pending = &state->pending;
  if (run_fiber(state, ((const hf_target *)target)->function(mrb, *receiver))) {
    /* The VM's own Return ends the fiber, as under mrb_fiber_resume. */
    mrb->c->vmexec = true;
    return mrb_vm_exec(mrb, mrb->c->ci->proc, mrb->c->ci->pc);
  }
  if (is_calling(state, HF_BUILTIN_FIBER_YIELD) && mrb->c->prev == resumer)
    return pending->function(mrb, mrb->c->ci->stack[0]);
  /* A host's function has called mrb_fiber_yield. */
  if (pending->action == HF_RESULT && pending->context == resumer &&
      !mrb->exc) {
    mrb->c = resumer;
    return pending->value;
  }
  return HF_EXITED;
}

/* Follows control from fiber to fiber, and returns what it comes back with. */
static mrb_value transfer(hf_dispatch_state *state, const void *target,
                          const mrb_value *receiver) {
  mrb_state *mrb = state->vm.mrb;
  const struct mrb_context *const home = mrb->c;
  const mrb_func_t function = ((const hf_target *)target)->function;
  /* No other fiber refers to one that has transferred. */
  if (home->fib)
    mrb_gc_protect(mrb, mrb_obj_value(home->fib));
  const int arena = mrb_gc_arena_save(mrb);
  mrb_value result = function(mrb, *receiver);
  while (mrb->c != home) {
    if (run_fiber(state, result))
      return hf_hand_over(state, HF_RESUME, HF_EXIT_FIBER);
    if (!is_calling(state, HF_BUILTIN_FIBER_TRANSFER))
      return HF_EXITED;
    mrb_gc_arena_restore(mrb, arena);
    result = function(mrb, mrb->c->ci->stack[0]);
  }
  return result;
}

/* Parks the current fiber while an action runs others. */
static mrb_value park(hf_dispatch_state *state, hf_action action,
                      const hf_target *target, mrb_value receiver) {
  mrb_state *mrb = state->vm.mrb;
  struct mrb_context *const parked = mrb->c;
  const ptrdiff_t depth = parked->ci - parked->cibase;
  const int arena = mrb_gc_arena_save(mrb);
  parked->ci->pc = NULL;
  ++state->parked_fibers;
  const mrb_value result =
      hf_run_protected(state, depth, action, target, &receiver);
  --state->parked_fibers;
  mrb_gc_arena_restore(mrb, arena);
  if (!mrb_undef_p(result))
    return result;

  hf_pending *pending = &state->pending;
  if (!pending->context && mrb->c != parked)
    pending->context = mrb->c;
  mrb->c = parked;
  pending->depth = depth;
  if (pending->reasons == HF_EXIT_CALL)
    pending->reasons = HF_EXIT_FIBER;
  /* The exit is about to store into its stack. */
  if (parked->fib)
    mrb_write_barrier(mrb, (struct RBasic *)parked->fib);
  return HF_EXITED;
}

mrb_value hf_invoke_resume(hf_dispatch_state *state, const hf_target *target,
                           mrb_value self, mrb_value r1, mrb_value r2,
                           mrb_value r3) {
  /* Fibers may resume one another more deeply than the C stack would allow. */
  if (hf_stack_pointer() < state->vm.shared.stack_limit)
    return hf_invoke_reflective(state, target, self, r1, r2, r3);
  hf_store_registers(state, self, r1, r2, r3);
  return park(state, resume, target, self);
}

/* Control may go to any fiber, so no other may be parked. Nor may a VM within a
 * C function take it to this one: mruby refuses that under a callback, and
 * `is_transferring` keeps hosts' functions from being called. */
mrb_value hf_invoke_transfer(hf_dispatch_state *state, const hf_target *target,
                             mrb_value self, mrb_value r1, mrb_value r2,
                             mrb_value r3) {
  if (!HF_REFUSES_TRANSFER_UNDER_C || state->parked_fibers ||
      state->vm.mrb->c->prev)
    return hf_invoke_reflective(state, target, self, r1, r2, r3);
  hf_store_registers(state, self, r1, r2, r3);
  state->is_transferring = true;
  const mrb_value result = park(state, transfer, target, self);
  state->is_transferring = false;
  return result;
}
