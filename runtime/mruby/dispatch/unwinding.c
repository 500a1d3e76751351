/* Finishing a break, a return or an exception in a native caller, where the VM
 * would do no more than pop frames. */

#include "dispatch/dispatch.h"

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

/* The top frame has exited at a break or a return. If all that the VM would do
 * is pop frames, a native caller may do that instead. */
void hf_start_unwinding(hf_dispatch_state *state, bool is_break,
                        mrb_value value) {
  const struct mrb_context *context = state->vm.mrb->c;
  const mrb_callinfo *target =
      is_break ? break_target(context) : return_target(context);
  if (!target)
    return;
  for (const mrb_callinfo *ci = context->ci; ci >= target; --ci)
    if (ci->cci != HF_CALLED_BY_VM || hf_is_handled(ci, true))
      return;
  state->pending.unwind_depth = target - context->cibase;
  state->pending.value = value;
}

/* Whether the pending exit is a break or a return out of the callinfo at this
 * depth. If so it is cancelled, with that callinfo popped. */
bool hf_finish_unwinding(hf_dispatch_state *state, ptrdiff_t depth) {
  if (state->pending.unwind_depth != depth)
    return false;
  state->pending.unwind_depth = 0;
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

/* Whether the pending exit is an exception that the handler around the site is
 * the first to see. If so it is cancelled, and the handler can run natively. */
bool holdfast_catch(hf_unit *unit, const hf_call_site *site) {
  mrb_state *mrb = unit->mrb;
  const hf_pending *pending = &hf_dispatch_of(unit)->pending;
  if (pending->action != HF_THROW || pending->context ||
      mrb->exc->tt != MRB_TT_EXCEPTION)
    return false;
  const mrb_callinfo *callee = mrb->c->cibase + pending->depth;
  for (const mrb_callinfo *ci = mrb->c->ci; ci >= callee; --ci)
    if (hf_is_handled(ci, false))
      return false;
  if (!hf_attempt(mrb, pop_frames, &(ptrdiff_t){pending->depth - 1}))
    return false;
  mrb->c->ci -= site->at.depth;
  unit->written_frame = 0;
  hf_synchronize(hf_lookup_of(unit));
  return true;
}
