/* Recognising the library's Ruby methods, which were compiled ahead of time. */

#include "runtime.h"

#include <mruby/debug.h>
#include <mruby/gc.h>
#include <mruby/opcode.h>
#include <stdlib.h>

/* FNV-1a. */
static uint32_t mix(uint32_t hash, const void *data, size_t size) {
  for (const uint8_t *byte = data; size; --size)
    hash = (hash ^ *byte++) * 16777619U;
  return hash;
}

static uint32_t mix_symbols(mrb_state *mrb, uint32_t hash,
                            const mrb_sym *symbols, int count) {
  for (int i = 0; i < count; ++i) {
    mrb_int length = 0;
    const char *name = mrb_sym_name_len(mrb, symbols[i], &length);
    hash = mix(mix(hash, name, length), "", 1);
  }
  return hash;
}

static uint32_t mix_literal(uint32_t hash, const hf_literal *literal) {
  if (!(literal->tt & IREP_TT_NFLAG))
    return mix(hash, literal->u.str, literal->tt >> 2);
  if (literal->tt == IREP_TT_BIGINT)
    return hash;
  return mix(hash, &literal->u, literal->tt == IREP_TT_INT32 ? 4 : 8);
}

uint32_t hf_irep_hash(mrb_state *mrb, const mrb_irep *irep) {
  const int32_t line = mrb_debug_get_line(mrb, irep, 0);
  uint32_t hash = mix(2166136261U, &line, sizeof line);
  hash = mix(hash, irep->iseq,
             irep->ilen + irep->clen * sizeof(struct mrb_irep_catch_handler));
  hash = mix_symbols(mrb, hash, irep->syms, irep->slen);
  hash = mix_symbols(mrb, hash, irep->lv, irep->lv ? irep->nlocals - 1 : 0);
  for (int i = 0; i < irep->plen; ++i)
    hash = mix_literal(hash, &irep->pool[i]);
  for (int i = 0; i < irep->rlen; ++i)
    hash = hash * 31 + hf_irep_hash(mrb, irep->reps[i]);
  return hash;
}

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

static const mrb_code not_equal_instructions[] = {
    OP_ENTER, 4,         0, 0,        OP_LOADSELF, 3,         OP_MOVE, 4,
    1,        OP_EQ,     3, OP_JMPIF, 3,           0,         4,       OP_LOADT,
    3,        OP_RETURN, 3, OP_LOADF, 3,           OP_RETURN, 3};
static const mrb_sym unnamed_variables[2];

/* A BasicObject#!= in read-only memory cannot be pointed at a twin. Native
 * callers run the twin of this instead, and the VM keeps the original. */
const mrb_irep hf_not_equal_code = {.lv = unnamed_variables,
                                    .nlocals = 3,
                                    .nregs = 6,
                                    .flags = MRB_IREP_STATIC,
                                    .iseq = not_equal_instructions,
                                    .ilen = sizeof not_equal_instructions};

/* Points each of the library's Ruby methods at its compiled twin. */
void hf_adopt_core_methods(mrb_state *mrb, const mrb_irep *methods) {
  adoption plan = {methods, mrb_ary_new(mrb)};
  mrb_objspace_each_objects(mrb, note_fiber, &plan);
  mrb_objspace_each_objects(mrb, adopt, &plan);
  mrb_ary_clear(mrb, plan.fibers);
}
