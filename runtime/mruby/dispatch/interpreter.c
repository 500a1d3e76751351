/* The interpreter, which runs frames that have no fitting native code.
 *
 * Handing a frame to the VM means handing over all of its native callers too.
 * The interpreter instead behaves as a native function does: it calls native
 * code directly, and returns to it. So a guard that fails slows only the rest
 * of its own function, and a method that was not compiled only itself. Its
 * frames are always whole, so it can hand over at any instruction for nothing.
 */

#include "dispatch/steps.h"

static const char *const opcode_names[] = {
#undef OPCODE
#define OPCODE(name, format) #name,
#include <mruby/ops.h>
#undef OPCODE
};

static const struct {
  hf_step *step;
  const char *spellings;
} known_steps[] = {
#define STEP(name, spellings) {hf_step_##name, spellings},
#include "dispatch/steps.def"
};

static bool is_among(const char *word, const char *words) {
  for (size_t length; *words; words += length + (words[length] == ' ')) {
    length = strcspn(words, " ");
    if (!strncmp(word, words, length) && !word[length])
      return true;
  }
  return false;
}

hf_step *hf_find_step(unsigned opcode) {
  for (size_t i = 0; i < HF_COUNT(known_steps); ++i)
    if (opcode < HF_COUNT(opcode_names) &&
        is_among(opcode_names[opcode], known_steps[i].spellings))
      return known_steps[i].step;
  return hf_step_in_vm;
}

DEFINE_STEP(in_vm) {
  ci->pc = pc;
  return hf_hand_over(state, HF_RESUME, HF_EXIT_BYTECODE);
}

static bool stress_declines(hf_dispatch_state *state) {
  enum { ONE_IN = 4 };
  return HF_UNLIKELY(state->heap.stress & HF_STRESS_EXITS) &&
         hf_next_random(&state->heap) % ONE_IN == 0;
}

/* Goes on with the top frame, or calls the function that it was pushed for. */
static mrb_value run_top(hf_dispatch_state *state, const void *function,
                         const mrb_value *none) {
  (void)none;
  mrb_state *mrb = state->vm.mrb;
  if (function)
    return hf_call_foreign(state, *(const mrb_func_t *)function);
  /* A callee's, and one above that tells whether it called back. */
  enum { FRAMES = 2 };
  if (!hf_find_room(state, FRAMES,
                    mrb->c->ci->proc->body.irep->nregs + HF_STACK_MARGIN) ||
      stress_declines(state))
    return hf_hand_over(state, HF_RESUME, HF_EXIT_DEPTH);
  mrb_callinfo *ci = mrb->c->ci;
  return state->steps[*ci->pc](state, ci, ci->stack, ci->pc);
}

/* Whether what is thrown could have the VM go on in one of these frames, which
 * it must not while their callers are native. A library's own read-only code
 * may be the target of anything, as Kernel#catch is of Kernel#throw. */
static bool may_stop_throw(const struct mrb_context *context, ptrdiff_t base) {
  for (const mrb_callinfo *ci = context->cibase + base; ci <= context->ci; ++ci)
    if (ci->proc && !MRB_PROC_CFUNC_P(ci->proc) &&
        (ci->proc->body.irep->clen || ci->proc->body.irep->rlen ||
         hf_env_of(ci) || ci->proc->HF_COLOUR == MRB_GC_RED))
      return true;
  return false;
}

/* Pops the callinfo at a depth, and gives its caller its result. */
static void give_to_caller(mrb_state *mrb, ptrdiff_t depth, mrb_value result) {
  const int arena = mrb_gc_arena_save(mrb);
  mrb_gc_protect(mrb, result);
  hf_pop_frames(mrb, depth - 1);
  mrb->c->ci[1].stack[0] = result;
  mrb_gc_arena_restore(mrb, arena);
}

/* Whether the pending exit can be dealt with in the frames from `base` up. If
 * so, the top one is left ready to run. */
static bool take_exit(hf_dispatch_state *state, ptrdiff_t base) {
  hf_pending *pending = &state->pending;
  if (pending->unwind_depth) {
    const ptrdiff_t depth = pending->unwind_depth;
    if (depth <= base)
      return false;
    hf_cancel_unwinding(state);
    give_to_caller(state->vm.mrb, depth, pending->value);
    return true;
  }
  return pending->action == HF_INTERPRET ||
         pending->action == HF_CALL_FOREIGN ||
         (pending->catcher >= base && hf_enter_handler(state));
}

/* Runs the frames from `base` up, which are whole, until that one returns. */
static mrb_value run_frames(hf_dispatch_state *state, ptrdiff_t base,
                            mrb_func_t function) {
  mrb_state *mrb = state->vm.mrb;
  const struct mrb_context *context = mrb->c;
  for (;;) {
    const ptrdiff_t depth = context->ci - context->cibase;
    const void *call = function ? (const void *)&function : NULL;
    const mrb_value result =
        may_stop_throw(context, base)
            ? hf_run_protected(state, depth, run_top, call, NULL)
            : run_top(state, call, NULL);
    function = NULL;
    if (!mrb_undef_p(result)) {
      if (depth == base)
        return result;
      hf_orphan_own_block(context);
      give_to_caller(mrb, depth, result);
    } else if (!take_exit(state, base)) {
      state->pending.depth = base;
      return result;
    } else if (state->pending.action == HF_CALL_FOREIGN) {
      function = state->pending.function;
    }
  }
}

/* Runs the top frame from its pc, as a native function would. */
mrb_value hf_interpret(hf_dispatch_state *state) {
  const struct mrb_context *context = state->vm.mrb->c;
  return run_frames(state, context->ci - context->cibase, NULL);
}

/* Finishes a native function that has exited, unless that takes the VM. */
mrb_value hf_carry_on(hf_dispatch_state *state) {
  const hf_pending *pending = &state->pending;
  const ptrdiff_t base = pending->depth;
  if (!take_exit(state, base))
    return HF_EXITED;
  /* Exits allocate with the collector held off. */
  hf_pace(&state->heap);
  return run_frames(state, base,
                    pending->action == HF_CALL_FOREIGN ? pending->function
                                                       : NULL);
}

mrb_value holdfast_exit_and_carry_on(hf_unit *unit) {
  holdfast_exit(unit);
  return hf_carry_on(hf_dispatch_of(unit));
}
