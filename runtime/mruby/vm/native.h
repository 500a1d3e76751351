/* Native code among mruby's structures: its ireps, its units, and the start of
 * the runtime's state.
 *
 * Functions named holdfast_* are called by compiled code; hf_* are internal.
 *
 * The units of one mrb_state share an hf_state. Each layer of the runtime has a
 * part of it, which starts with the part of the layer below. So all the parts
 * have one address, and a union lets a layer name any lower one directly. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_NATIVE_H
#define HOLDFAST_RUNTIME_MRUBY_VM_NATIVE_H

#include "abi/abi.h"
#include "vm/boundary.h"
#include "vm/frames.h"
#include "vm/indexing.h"
#include "vm/tables.h"

#pragma GCC visibility push(hidden)

typedef struct {
  hf_shared shared;
  mrb_state *mrb;
} hf_vm_state;

/* Whether the VM must see the next instruction: a hook sees them all. Another
 * thread or a signal handler may change the answer. */
static inline bool hf_is_wanted_by_vm(const hf_vm_state *state) {
#if HF_HAS_HOOK
  if (__atomic_load_n(&state->mrb->code_fetch_hook, __ATOMIC_RELAXED))
#else
  if (__atomic_load_n(&state->shared.is_interrupted, __ATOMIC_RELAXED))
#endif
    return true;
  return hf_is_preempted(state->mrb);
}

/* No function has this name, but every native function has this type. */
HF_ENTRY(hf_value, holdfast_native_function, mrb_state *mrb, hf_unit *unit,
         hf_value self, hf_value r1, hf_value r2, hf_value r3);
typedef __typeof__(holdfast_native_function) *hf_native;

/* An irep that has native code. mruby frees it like any other. */
typedef struct hf_irep {
  mrb_irep irep;
  hf_unit *unit;
  const hf_code *code;
  const mrb_code *start; /* Its iseq, unless its first stub is bypassed. */
  hf_native function;
  hf_native resume;
  /* The count of arguments that need no rearranging, or -1. */
  int plain_argc;
  /* The guards of its loops that have failed, and the turns that the
   * interpreter should take before it tries them again. */
  uint32_t failures, turns_to_wait;
  struct hf_recording *recording; /* For a profile. */
  /* Which stubs are bypassed, as bits, and the next irep that has any. */
  unsigned bypassed;
  struct hf_irep *next_bypassed;
  /* Stands in the callinfo of an inlined block, for backtraces, or for a method
   * whose own proc is read-only. */
  struct RProc placeholder;
} hf_irep;

enum { HF_IREP_NATIVE = 0x80 };

static inline const hf_irep *hf_native_irep(const struct RProc *proc) {
  const mrb_irep *irep = proc->body.irep;
  return !MRB_PROC_CFUNC_P(proc) && irep && (irep->flags & HF_IREP_NATIVE)
             ? (const hf_irep *)irep
             : NULL;
}

/* Whether a proc was made as a block, and so has a self of its own. */
static inline bool hf_is_block(const struct RProc *proc) {
  return MRB_PROC_ENV_P(proc) && !MRB_PROC_CFUNC_P(proc) && proc->body.irep &&
         proc->e.env->stack;
}

/* Whether native code can go on with a frame that the VM has been running. A
 * Binding may have given it an environment that the compiler did not foresee.
 */
static inline bool hf_can_resume(const hf_irep *native,
                                 const mrb_callinfo *ci) {
  return native->resume &&
         ((native->code->flags & HF_CODE_SHARES_LOCALS) || !hf_env_of(ci));
}

/* The register that stubs work in, and the pc of a RETURN of it. */
static inline int hf_stub_register(const hf_irep *native) {
  return native->irep.nregs - 2;
}

static inline const mrb_code *hf_return_pc(const hf_irep *native) {
  return native->start + native->code->return_pc;
}

static inline mrb_value *hf_symbols(hf_unit *unit) {
  return (mrb_value *)(unit + 1);
}

static inline void *hf_cache_at(hf_unit *unit, uint32_t offset) {
  return (char *)unit + offset;
}

static inline const hf_frame *hf_frame_at(const hf_unit *unit, uint32_t index) {
  return (const hf_frame *)(unit->table + index);
}

static inline const mrb_code *hf_pc(const hf_unit *unit, uint32_t offset) {
  return unit->bytecode[offset >> 31] + (offset & ~HF_CORE);
}

static inline hf_irep *hf_irep_at(const hf_unit *unit, uint32_t code) {
  return unit->ireps[code >> 31][code & ~HF_CORE];
}

/* The tag matters only for an immediate. */
static inline hf_class hf_class_by_tag(const hf_unit *unit, hf_reference value,
                                       unsigned tag) {
  const hf_class *immediates = (const hf_class *)unit->immediate_classes;
  return HF_IS_OBJECT(value) ? *(const hf_class HF_HEAP *)&hf_object(value)->c
                             : immediates[tag];
}

#ifndef HF_COMPILED_CODE
static inline hf_class hf_class_of(const hf_unit *unit, mrb_value value) {
  return hf_class_by_tag(unit, value, hf_tag(value));
}
#endif

static inline const char *hf_name_at(const hf_program *program, uint32_t offset,
                                     size_t *length) {
  const uint8_t *name = (const uint8_t *)program->names + offset;
  *length = name[0] | name[1] << 8;
  return (const char *)name + 2;
}

/* symbols.c */
mrb_sym hf_symbol(hf_unit *unit, uint32_t index);

#pragma GCC visibility pop

#endif
