/* What the runtime knows of mruby beyond its API: private layouts, and
 * functions that the library exports but its headers do not declare. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_H
#define HOLDFAST_RUNTIME_MRUBY_VM_H

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/class.h>
#include <mruby/dump.h>
#include <mruby/error.h>
#include <mruby/hash.h>
#include <mruby/irep.h>
#include <mruby/numeric.h>
#include <mruby/proc.h>
#include <mruby/range.h>
#include <mruby/string.h>
#include <mruby/variable.h>

#include <stdbool.h>
#include <string.h>

#define HF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

mrb_value mrb_str_aref(mrb_state *, mrb_value, mrb_value, mrb_value);
mrb_noreturn void mrb_method_missing(mrb_state *, mrb_sym, mrb_value,
                                     mrb_value);
mrb_int mrb_ci_nregs(mrb_callinfo *);

enum {
  HF_CALL_LEVEL_MAX = 512,
  HF_CALLED_BY_VM = 0, /* A callinfo's cci when no C function lies below it. */
  HF_BLACK = 4,
  HF_WHITE = 3,
};

#ifdef MRB_UTF8_STRING
#define HF_CHARACTERS_ARE_BYTES 0
#else
#define HF_CHARACTERS_ARE_BYTES 1
#endif

/* Stands for the version and the options that change a layout. */
static inline uint32_t hf_configuration(void) {
  const uint32_t facts[] = {MRUBY_RELEASE_NO,       sizeof(mrb_state),
                            sizeof(mrb_value),      sizeof(mrb_int),
                            sizeof(mrb_callinfo),   sizeof(mrb_irep),
                            offsetof(mrb_state, gc)};
  uint32_t hash = 0;
  for (size_t i = 0; i < sizeof facts / sizeof *facts; ++i)
    hash = hash * 31 + facts[i];
  return hash;
}

/* mrb_float, without the call. */
static inline double hf_float(mrb_value value) {
  const uint64_t bits = value.w & ~(uint64_t)WORDBOX_FLOAT_MASK;
  double result;
  memcpy(&result, &bits, sizeof result);
  return result;
}

/* A table of ivars, constants or globals: `capacity` values, then as many
 * symbols, placed by open addressing. */
typedef struct {
  int size, capacity;
  mrb_value *values;
} hf_table;

#define HF_DELETED_KEY 0x80000000U

static inline mrb_sym *hf_table_keys(const hf_table *table) {
  return (mrb_sym *)(table->values + table->capacity);
}

static inline uint32_t hf_home_slot(mrb_sym symbol, int capacity) {
  return (symbol ^ (symbol << 2) ^ (symbol >> 2)) & (capacity - 1);
}

/* The slot that holds the symbol, or -1. */
static inline int hf_table_find(const hf_table *table, mrb_sym symbol) {
  if (!table || !table->capacity)
    return -1;
  const mrb_sym *keys = hf_table_keys(table);
  uint32_t slot = hf_home_slot(symbol, table->capacity);
  for (int left = table->capacity; left && keys[slot]; --left) {
    if (keys[slot] == symbol)
      return (int)slot;
    slot = (slot + 1) & (table->capacity - 1);
  }
  return -1;
}

enum {
  HF_TYPES_WITH_IVARS = 1 << MRB_TT_OBJECT | 1 << MRB_TT_CLASS |
                        1 << MRB_TT_MODULE | 1 << MRB_TT_SCLASS |
                        1 << MRB_TT_HASH | 1 << MRB_TT_DATA |
                        1 << MRB_TT_EXCEPTION
};

static inline bool hf_has_ivars(mrb_value value) {
  return !mrb_immediate_p(value) &&
         (HF_TYPES_WITH_IVARS >> mrb_basic_ptr(value)->tt & 1);
}

static inline hf_table **hf_ivars(const void *object) {
  return (hf_table **)&((struct RObject *)object)->iv;
}

typedef struct hash_entry {
  mrb_value key, value;
} hf_hash_entry;

struct hash_table {
  hf_hash_entry *entries;
  uint32_t index[];
};

/* Of an Integer, a Symbol or a String. */
static inline uint32_t hf_hash_code(mrb_state *mrb, mrb_value key) {
  const uint32_t code = mrb_immediate_p(key) ? (uint32_t)mrb_fixnum(key) : mrb_str_hash(mrb, key);
  return code ^ (code << 2) ^ (code >> 2);
}

/* A cell of the heap that holds no object. */
typedef struct {
  MRB_OBJECT_HEADER;
  struct RBasic *next;
  void *rest[2];
} hf_free_cell;

/* As in the VM, a container has the value marked. Anything else is scanned again,
 * so that what a variable holds only briefly does not grow old. */
static inline void hf_write_barrier(mrb_state *mrb, void *holder,
                                    mrb_value value) {
  struct RBasic *object = holder;
  if (mrb_immediate_p(value) || object->color != HF_BLACK || !(mrb_basic_ptr(value)->color & HF_WHITE))
    return;
  if (object->tt == MRB_TT_ARRAY || object->tt == MRB_TT_HASH)
    mrb_field_write_barrier(mrb, object, mrb_basic_ptr(value));
  else
    mrb_write_barrier(mrb, object);
}

/* Every definition of a method empties the VM's method cache, so a line that no
 * lookup can match tells whether there has been one. */
#define HF_CANARY_CLASS ((struct RClass *)8)

static inline bool hf_canary_alive(const struct mrb_cache_entry *line) {
  return line->c == HF_CANARY_CLASS;
}

/* The register of a call's block. */
static inline int hf_block_register(const mrb_callinfo *ci) {
  return (ci->n == 15 ? 1 : ci->n) + (ci->nk ? 1 : 0) + 1;
}

static inline void hf_set_callinfo(mrb_callinfo *ci, unsigned argc, mrb_sym mid,
                                   const struct RProc *proc, mrb_value *stack,
                                   struct RClass *owner) {
  /* n, nk, cci and mid share a word. */
  const uint64_t header = argc | (uint64_t)mid << 32;
  memcpy(ci, &header, sizeof header);
  ci->proc = proc;
  ci->stack = stack;
  ci->u.target_class = owner;
}

/* The mid of the blocks that a frame makes: an alias keeps the first name. */
static inline mrb_sym hf_block_mid(const struct RProc *proc, mrb_sym mid) {
  return MRB_PROC_ENV_P(proc) && !proc->e.env->cxt ? proc->e.env->mid : mid;
}

/* The name that `super` looks for. */
static inline mrb_sym hf_super_mid(const struct RProc *proc, mrb_sym mid) {
  return MRB_PROC_ENV_P(proc) && proc->e.env->mid ? proc->e.env->mid : mid;
}

/* Class#new ends with its send of initialize and a two-byte RETURN. */
static inline const mrb_code *
hf_pc_after_initialize(const struct RProc *class_new) {
  return class_new->body.irep->iseq + class_new->body.irep->ilen - 2;
}

/* A block cannot break out of a call that has returned. */
static inline void hf_orphan_block(mrb_value block, const mrb_callinfo *maker) {
  if (!mrb_proc_p(block))
    return;
  struct RProc *proc = mrb_proc_ptr(block);
  if (!MRB_PROC_STRICT_P(proc) && MRB_PROC_ENV(proc) == mrb_vm_ci_env(maker))
    proc->flags |= MRB_PROC_ORPHAN;
}

/* Whether a handler of the frame covers its pc. */
static inline bool hf_is_handled(const mrb_callinfo *ci, bool ensure_only) {
  if (!ci->proc || MRB_PROC_CFUNC_P(ci->proc))
    return false;
  const mrb_irep *irep = ci->proc->body.irep;
  for (int i = 0; i < irep->clen; ++i) {
    const struct mrb_irep_catch_handler *handler =
        mrb_irep_catch_handler_table(irep) + i;
    const ptrdiff_t pc = ci->pc - irep->iseq;
    if ((!ensure_only || handler->type == MRB_CATCH_ENSURE) &&
        pc > mrb_irep_catch_handler_unpack(handler->begin) &&
        pc <= mrb_irep_catch_handler_unpack(handler->end))
      return true;
  }
  return false;
}

#endif
