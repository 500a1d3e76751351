/* Finishing a break, a return or an exception in a native caller, where the VM
 * would do no more than pop frames and run handlers. */

#include "dispatch/dispatch.h"
#include "vm/breaks.h"

#include <mruby/opcode.h>

/* The frame that a `return` in a block leaves, or null if it is an error. */
static const mrb_callinfo *return_target(const struct mrb_context *context) {
  const struct RProc *method = context->ci->proc;
  const struct REnv *home = NULL;
  for (;
       method->upper && !MRB_PROC_SCOPE_P(method) && !MRB_PROC_STRICT_P(method);
       method = method->upper)
    home = MRB_PROC_ENV(method);
  const struct REnv *env = MRB_PROC_ENV(method);
  if (env && (!MRB_ENV_ONSTACK_P(env) || (env->cxt && env->cxt != context)))
    return NULL;
  for (const mrb_callinfo *ci = context->ci; ci > context->cibase; --ci)
    if (HF_RETURNS_BY_ENVIRONMENT ? home && ci->u.env == home
                                  : ci->proc == method)
      return ci;
  return NULL;
}

/* The frame that a `break` leaves, or null if it is an error. */
static const mrb_callinfo *break_target(const struct mrb_context *context) {
  const struct RProc *block = context->ci->proc;
  const struct REnv *env = MRB_PROC_ENV(block);
  if (!env || !MRB_ENV_ONSTACK_P(env) || env->cxt != context)
    return NULL;
  for (const mrb_callinfo *ci = context->ci; ci > context->cibase; --ci)
    if (ci[-1].proc == block->upper)
      return hf_may_break(block, ci) ? ci : NULL;
  return NULL;
}

/* The first frame, from the top down to a depth, at which a break would have to
 * do more than pop it. The one below that depth if there is none. */
static const mrb_callinfo *find_stop(const struct mrb_context *context,
                                     ptrdiff_t depth) {
  const mrb_callinfo *ci = context->ci;
  while (ci >= context->cibase + depth && ci->cci == HF_CALLED_BY_VM &&
         !hf_find_handler(ci, true))
    --ci;
  return ci;
}

/* Lets a native caller finish the pending exit, or the interpreter run the next
 * ensure clause. Returns whether it is the latter. */
static bool aim_break(hf_dispatch_state *state, hf_break leaving) {
  const struct mrb_context *context = state->vm.mrb->c;
  const mrb_callinfo *stop = find_stop(context, leaving.depth);
  if (stop < context->cibase + leaving.depth) {
    state->pending.unwind_depth = leaving.depth;
    state->pending.value = leaving.value;
    return false;
  }
  state->pending.catcher =
      hf_find_handler(stop, true) ? stop - context->cibase : -1;
  return state->pending.catcher >= 0;
}

/* The top frame has exited at an instruction that gives a value to the caller
 * of the callinfo at a depth. For an ensure clause, a break is thrown. */
void hf_unwind_to(hf_dispatch_state *state, ptrdiff_t depth, mrb_value value) {
  mrb_state *mrb = state->vm.mrb;
  /* Handlers cover an instruction once it has been fetched. */
  ++mrb->c->ci->pc;
  const bool needs_break =
      aim_break(state, (hf_break){depth, value}) && HF_BREAKS_BY_DEPTH;
  if (needs_break)
    mrb->exc = (struct RObject *)holdfast_new_break(
        state->core.core_unit, value, depth - (mrb->c->ci - mrb->c->cibase));
  if (needs_break && mrb->exc)
    state->pending.action = HF_THROW;
  else
    --mrb->c->ci->pc;
}

/* The same at a block's break or return. */
void hf_start_unwinding(hf_dispatch_state *state, bool is_break,
                        mrb_value value) {
  const struct mrb_context *context = state->vm.mrb->c;
  const mrb_callinfo *target =
      is_break ? break_target(context) : return_target(context);
  if (target)
    hf_unwind_to(state, target - context->cibase, value);
}

/* Whether the pending exit is a break or a return out of the callinfo at this
 * depth. If so it is cancelled, with that callinfo popped. */
bool hf_finish_unwinding(hf_dispatch_state *state, ptrdiff_t depth) {
  if (state->pending.unwind_depth != depth)
    return false;
  hf_cancel_unwinding(state);
  mrb_state *mrb = state->vm.mrb;
  const int arena = mrb_gc_arena_save(mrb);
  mrb_gc_protect(mrb, state->pending.value);
  hf_pop_frames(mrb, depth - 1);
  mrb_gc_arena_restore(mrb, arena);
  return true;
}

static void pop_frames(mrb_state *mrb, void *depth) {
  hf_pop_frames(mrb, *(const ptrdiff_t *)depth);
}

/* Starts an exit for mrb->exc. `depth` is that of the lowest complete frame. */
mrb_value hf_hand_over_exception(hf_dispatch_state *state, ptrdiff_t depth) {
  const mrb_state *mrb = state->vm.mrb;
  ptrdiff_t catcher =
      mrb->exc->tt == MRB_TT_EXCEPTION ? mrb->c->ci - mrb->c->cibase : -1;
  while (catcher >= 0 && !hf_find_handler(mrb->c->cibase + catcher, false))
    --catcher;
  state->pending = (hf_pending){.action = HF_THROW,
                                .reasons = HF_EXIT_EXCEPTION,
                                .depth = depth,
                                .catcher = catcher};
  const hf_break thrown = hf_read_break(mrb_obj_value(mrb->exc));
  if (thrown.depth > 0 && thrown.depth <= mrb->c->ci - mrb->c->cibase)
    aim_break(state, thrown);
  return HF_EXITED;
}

static bool is_catchable(const hf_pending *pending) {
  return pending->action == HF_THROW && !pending->context &&
         pending->catcher >= 0;
}

static bool pop_to(hf_dispatch_state *state, ptrdiff_t depth) {
  if (!hf_attempt(state->vm.mrb, pop_frames, &depth))
    return false;
  hf_synchronize(&state->lookup);
  return true;
}

/* Whether the pending exit is an exception that the handler around the site is
 * the first to see. If so it is cancelled, and the handler can run natively. */
bool holdfast_catch(hf_unit *unit, const hf_call_site *site) {
  hf_dispatch_state *state = hf_dispatch_of(unit);
  const hf_pending *pending = &state->pending;
  if (!is_catchable(pending) || unit->mrb->exc->tt != MRB_TT_EXCEPTION ||
      pending->catcher >= pending->depth || !pop_to(state, pending->depth - 1))
    return false;
  unit->mrb->c->ci -= site->at.depth;
  unit->written_frame = 0;
  return true;
}

/* The same for the interpreter, which also takes a break. The handler's frame
 * must be whole, and is left on top, having taken the exception. */
bool hf_enter_handler(hf_dispatch_state *state) {
  mrb_state *mrb = state->vm.mrb;
  if (!is_catchable(&state->pending))
    return false;
  mrb_callinfo *ci = mrb->c->cibase + state->pending.catcher;
  const struct mrb_irep_catch_handler *handler =
      hf_find_handler(ci, mrb->exc->tt == MRB_TT_BREAK);
  const mrb_code *start = ci->proc->body.irep->iseq +
                          mrb_irep_catch_handler_unpack(handler->target);
  if (*start != OP_EXCEPT || ci->stack + start[1] >= mrb->c->stend ||
      !pop_to(state, state->pending.catcher))
    return false;
  ci->stack[start[1]] = mrb_obj_value(mrb->exc);
  ci->pc = start + 2;
  mrb->exc = NULL;
  return true;
}
