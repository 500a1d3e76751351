/* Recognising the library's Ruby methods, by a hash of their code. */

#include "library/library.h"

#include <mruby/debug.h>
#include <mruby/opcode.h>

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

/* Their names vary. */
enum { LOAD_TRUE = OP_LOADSELF + 1, LOAD_FALSE };

static const mrb_code not_equal_instructions[] = {
    OP_ENTER,  4,         0,     0,         OP_LOADSELF, 3,          OP_MOVE,
    4,         1,         OP_EQ, 3,         OP_JMPIF,    3,          0,
    4,         LOAD_TRUE, 3,     OP_RETURN, 3,           LOAD_FALSE, 3,
    OP_RETURN, 3};
static const mrb_sym unnamed_variables[2];

/* A BasicObject#!= in read-only memory cannot be pointed at a twin. Native
 * callers run the twin of this instead, and the VM keeps the original. */
const mrb_irep hf_not_equal_code = {.lv = unnamed_variables,
                                    .nlocals = 3,
                                    .nregs = 6,
                                    .flags = MRB_IREP_STATIC,
                                    .iseq = not_equal_instructions,
                                    .ilen = sizeof not_equal_instructions};
