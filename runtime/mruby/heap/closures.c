/* Making blocks, and the environments that hold their variables. */

#include "heap/cells.h"

/* The environment of the native function's frame, made if need be. */
struct REnv *holdfast_new_env(hf_unit *unit) {
  struct mrb_context *context = unit->mrb->c;
  mrb_callinfo *ci = context->ci;
  struct REnv *env = hf_env_of(ci);
  if (env || !hf_can_allocate(hf_heap_of(unit)))
    return env;
  env = hf_take_cell(hf_heap_of(unit), MRB_TT_ENV, ci->u.target_class, 0);
  MRB_ENV_SET_LEN(env, ci->proc->body.irep->nlocals);
  MRB_ENV_SET_BIDX(env, hf_block_register(ci));
#ifdef MRB_ENV_COPY_FLAGS_FROM_CI
  MRB_ENV_COPY_FLAGS_FROM_CI(env, ci);
#endif
  env->mid = hf_block_mid(ci->proc, ci->mid);
  env->stack = ci->stack;
  env->cxt = context;
  return ci->u.env = env;
}

/* A block or lambda over the environment that holdfast_new_env has made. */
struct RProc *holdfast_new_block(hf_unit *unit, uint32_t code, int64_t strict) {
  mrb_state *mrb = unit->mrb;
  mrb_irep *irep = &hf_irep_at(unit, code)->irep;
  if (HF_UNLIKELY(irep->refcnt == UINT16_MAX)) {
    hf_heap_of(unit)->saturated = irep;
    return NULL;
  }
  if (!hf_can_allocate(hf_heap_of(unit)))
    return NULL;
  ++irep->refcnt;
  struct RProc *proc =
      hf_take_cell(hf_heap_of(unit), MRB_TT_PROC, mrb->proc_class,
                   MRB_PROC_ENVSET | (strict ? MRB_PROC_STRICT : 0));
  proc->body.irep = irep;
  proc->upper = mrb->c->ci->proc;
  proc->e.env = mrb->c->ci->u.env;
  return proc;
}

/* Moves the captured variables of a returning frame off the stack. Returns
 * false if that would need a collection. */
bool holdfast_close_env(hf_unit *unit) {
  struct mrb_context *context = unit->mrb->c;
  struct REnv *env = hf_env_of(context->ci);
  if (!env || !MRB_ENV_ONSTACK_P(env) || context->ci == context->cibase)
    return true;
  const size_t size = sizeof(mrb_value) * MRB_ENV_LEN(env);
  mrb_value *copy = hf_try_reallocate(hf_heap_of(unit), NULL, size);
  if (!copy)
    return false;
  env->stack = memcpy(copy, env->stack, size);
  MRB_ENV_CLOSE(env);
  context->ci->u.target_class = env->c;
  if (HF_MAY_BE_BLACK(env))
    mrb_write_barrier(unit->mrb, (struct RBasic *)env);
  return true;
}
