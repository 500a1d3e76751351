/* Passing control between the VM and native code.
 *
 * The compiler adds stubs to the bytecode that send one of two hidden methods.
 * The hidden method pops its own callinfo and runs the frame below natively. To
 * give control back it pushes a callinfo with no target class, as Kernel#send
 * does, which makes the VM reload its state from the callinfo below. */

#include "runtime.h"

#include <mruby/data.h>

/* Has the VM go on with the top frame, after storing the hidden method's result
 * in the given register. */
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

static mrb_value finish_exit(hf_state *state) {
  mrb_state *mrb = state->mrb;
  hf_pending *pending = &state->pending;
  pending->unwind_depth = 0;
  if (pending->context)
    mrb->c = pending->context;
  switch (pending->action) {
  case HF_CALL:
    hf_pace(state);
    return give_result(mrb, pending->function(mrb, mrb->c->ci->stack[0]));
  case HF_RESULT:
    return give_result(mrb, pending->value);
  case HF_THROW:
    MRB_THROW(mrb->jmp);
  case HF_RESUME:
    break;
  }
  /* Exits allocate with the collector held off. */
  hf_pace(state);
  resume_vm(mrb, mrb_ci_nregs(mrb->c->ci));
  return mrb_nil_value();
}

typedef struct {
  hf_native function;
  hf_unit *unit;
} entry;

static mrb_value run_entry(hf_state *state, const void *context,
                           const mrb_value *registers) {
  const entry *start = context;
  return start->function(state->mrb, start->unit, registers[0], registers[1],
                         registers[2], registers[3]);
}

/* Nothing says how large a host's stack is, so native code takes no more than a
 * budget, counted from its outermost entry. An entry that is far from that one
 * is on another stack, and has a budget of its own. */
static mrb_value run_within_budget(hf_state *state, const entry *start) {
  enum { FAR = 1 << 20 };
  const mrb_callinfo *ci = state->mrb->c->ci;
  const uintptr_t limit = state->shared.stack_limit, here = hf_stack_pointer();
  if (limit && here < limit + state->stack_budget && here + FAR > limit)
    return here < limit ? hf_hand_over(state, HF_RESUME, HF_EXIT_DEPTH)
                        : run_entry(state, start, ci->stack);
  state->shared.stack_limit = here - state->stack_budget;
  const mrb_value result =
      hf_run_protected(state, 0, run_entry, start, ci->stack);
  state->shared.stack_limit = limit;
  return result;
}

static mrb_value enter(mrb_state *mrb, mrb_value self, bool at_loop) {
  hf_state *state = DATA_PTR(self);
  mrb_callinfo *ci = mrb->c->ci - 1;
  const hf_irep *native = ci->proc ? hf_native_irep(ci->proc) : NULL;
#ifdef MRB_USE_DEBUG_HOOK
  /* A debugger sees every instruction. */
  if (mrb->code_fetch_hook)
    return mrb_nil_value();
#endif
  /* A gem may have lent the irep to another state. */
  if (!native || native->unit->state != state ||
      !(at_loop ? hf_can_resume(native, ci) : native->function != NULL))
    return mrb_nil_value();
  if (HF_UNLIKELY(state->statistics))
    hf_count_entry(state);
  hf_pace(state);
  mrb->c->ci = ci;
  hf_synchronize(state);

  const mrb_value result = run_within_budget(
      state,
      &(entry){at_loop ? native->resume : native->function, native->unit});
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
mrb_value hf_hand_over(hf_state *state, enum hf_handover action,
                       uint32_t reasons) {
  const struct mrb_context *context = state->mrb->c;
  state->pending = (hf_pending){.action = action,
                                .reasons = reasons,
                                .depth = context->ci - context->cibase};
  return HF_EXITED;
}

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
  if (MRB_PROC_ORPHAN_P(block) || !env || !MRB_ENV_ONSTACK_P(env) ||
      env->cxt != context)
    return NULL;
  for (const mrb_callinfo *ci = context->ci; ci > context->cibase; --ci)
    if (ci[-1].proc == block->upper)
      return ci;
  return NULL;
}

/* The top frame has exited at a break or a return. If all that the VM would do
 * is pop frames, a native caller may do that instead. */
void hf_start_unwinding(hf_state *state, bool is_break, mrb_value value) {
  const struct mrb_context *context = state->mrb->c;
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
bool hf_finish_unwinding(hf_state *state, ptrdiff_t depth) {
  if (state->pending.unwind_depth != depth)
    return false;
  state->pending.unwind_depth = 0;
  mrb_state *mrb = state->mrb;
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
bool holdfast_catch(hf_unit *unit, const hf_site *site) {
  mrb_state *mrb = unit->mrb;
  const hf_pending *pending = &unit->state->pending;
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
  hf_synchronize(unit->state);
  return true;
}
