/* Pointing the library's Ruby methods at their twins, which were compiled ahead
 * of time. */

#include "load/load.h"

#include <mruby/gc.h>
#include <stdlib.h>

/* Backs up the hash: the twin has the same symbols, and the stubs' after them.
 */
static bool is_same_code(const mrb_irep *original, const mrb_irep *twin) {
  return original->nlocals == twin->nlocals && original->rlen == twin->rlen &&
         original->slen <= twin->slen &&
         (!original->slen || !memcmp(original->syms, twin->syms,
                                     sizeof(mrb_sym) * original->slen));
}

/* Whether a fiber is in the middle of an irep, whose pc would then be lost. */
static bool is_running_in(const struct mrb_context *context,
                          const mrb_irep *irep) {
  for (const mrb_callinfo *ci = context->cibase; ci && ci <= context->ci; ++ci)
    if (ci->proc && ci->proc->body.irep == irep)
      return true;
  return false;
}

typedef struct {
  const mrb_irep *methods; /* Its children, sorted by hash. */
  mrb_value fibers;
} adoption;

static int note_fiber(mrb_state *mrb, struct RBasic *object, void *data) {
  const adoption *plan = data;
  if (object->tt == MRB_TT_FIBER && ((struct RFiber *)object)->cxt)
    mrb_ary_push(mrb, plan->fibers, mrb_obj_value(object));
  return MRB_EACH_OBJ_OK;
}

static int compare_hash(const void *hash, const void *method) {
  const uint32_t a = *(const uint32_t *)hash;
  const uint32_t b = (*(const hf_irep *const *)method)->code->hash;
  return (a > b) - (a < b);
}

static int adopt(mrb_state *mrb, struct RBasic *object, void *data) {
  const adoption *plan = data;
  struct RProc *proc = (struct RProc *)object;
  if (object->tt != MRB_TT_PROC || MRB_PROC_CFUNC_P(proc) ||
      hf_is_alias(proc) || !MRB_PROC_SCOPE_P(proc) ||
      !MRB_PROC_STRICT_P(proc) || !proc->body.irep)
    return MRB_EACH_OBJ_OK;
  mrb_irep *original = (mrb_irep *)proc->body.irep;
  const uint32_t hash = hf_irep_hash(mrb, original);
  mrb_irep *const *compiled = (mrb_irep *const *)bsearch(
      &hash, (const void *)plan->methods->reps, plan->methods->rlen,
      sizeof(mrb_irep *), compare_hash);
  bool adoptable = compiled && is_same_code(original, *compiled) &&
                   !is_running_in(mrb->root_c, original);
  for (mrb_int i = 0; i < RARRAY_LEN(plan->fibers) && adoptable; ++i) {
    const struct RFiber *fiber = mrb_ptr(RARRAY_PTR(plan->fibers)[i]);
    adoptable = !is_running_in(fiber->cxt, original);
  }
  if (adoptable) {
    mrb_irep_incref(mrb, *compiled);
    proc->body.irep = *compiled;
    mrb_irep_decref(mrb, original);
  }
  return MRB_EACH_OBJ_OK;
}

/* Points each of the library's Ruby methods at its compiled twin. */
void hf_adopt_core_methods(mrb_state *mrb, const mrb_irep *methods) {
  adoption plan = {methods, mrb_ary_new(mrb)};
  /* Each walk starts with a full collection. */
  hf_finish_major_cycle(mrb);
  mrb_objspace_each_objects(mrb, note_fiber, &plan);
  mrb_objspace_each_objects(mrb, adopt, &plan);
  mrb_ary_clear(mrb, plan.fibers);
}
