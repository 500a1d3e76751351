/* Calling a C function, in line wherever that is done often. */

#ifndef HOLDFAST_RUNTIME_MRUBY_DISPATCH_FUNCTIONS_H
#define HOLDFAST_RUNTIME_MRUBY_DISPATCH_FUNCTIONS_H

#include "dispatch/invoke.h"

#pragma GCC visibility push(hidden)

/* invoke.c */
mrb_value hf_after_unusual_call(hf_dispatch_state *state,
                                struct mrb_context *context, ptrdiff_t depth,
                                mrb_value result);

#pragma GCC visibility pop

/* Whether a frame that is making a call is as the VM would have it. */
static inline bool hf_is_whole(const mrb_callinfo *ci) {
  const hf_irep *native = hf_native_irep(ci->proc);
  return !native || (native->code->flags & HF_CODE_OPEN);
}

static inline bool hf_is_or_has_own_class(mrb_value value) {
  if (mrb_immediate_p(value))
    return false;
  const struct RBasic *object = mrb_basic_ptr(value);
  return hf_is_module_type(object->tt) ||
         (object->c && object->c->tt == MRB_TT_SCLASS);
}

/* Whether a function has marked its frame for the VM, or given it an
 * environment. Method#call only gives it another owner. */
static inline bool hf_has_left_work(const mrb_callinfo *ci,
                                    const struct RClass *owner) {
  return ci->u.target_class != owner && (!ci->u.target_class || hf_env_of(ci));
}

/* Readies the callinfo of a C function, whose arguments have been stored. */
static inline void hf_check_call(mrb_state *mrb, mrb_callinfo *ci,
                                 const hf_target *target) {
  ci->pc = NULL;
  if (HF_UNLIKELY(ci->nk || !(target->counts >> ci->n & 1)))
    hf_check_arity(mrb, ci, target->arity);
}

/* `ci` is the top frame. */
__attribute__((always_inline)) static inline mrb_value
hf_call_function(hf_dispatch_state *state, mrb_callinfo *ci,
                 mrb_func_t function, mrb_value self, bool quiet) {
  mrb_state *mrb = state->vm.mrb;
  struct mrb_context *context = mrb->c;
  const ptrdiff_t offset = (char *)ci - (char *)context->cibase;
  const struct RClass *const owner = ci->u.target_class;
  const int arena = mrb_gc_arena_save(mrb);
  const size_t live = mrb->gc.live;
  if (HF_UNLIKELY(state->statistics))
    hf_count_call(state, ci);
  ci->pc = NULL;
  /* Anything that calls back into Ruby overwrites this. */
  ci[1].stack = NULL;

  const mrb_value result = function(mrb, self);

  mrb_gc_arena_restore(mrb, arena);
  ci = (mrb_callinfo *)((char *)context->cibase + offset);
  if (HF_UNLIKELY(mrb->c != context || context->ci != ci || mrb->exc ||
                  hf_has_left_work(ci, owner) || hf_is_preempted(mrb)))
    return hf_after_unusual_call(state, context, ci - context->cibase, result);
  hf_weigh_result(&state->heap, result, live);
  if (!quiet || ci[1].stack ||
      (hf_is_or_has_own_class(result) &&
       hf_collections(&state->heap) != state->lookup.collections_at_epoch))
    hf_synchronize(&state->lookup);
  return result;
}

#endif
