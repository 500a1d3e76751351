/* What the files that define the interpreter's steps share.
 *
 * A step does the instruction at `pc` in the top frame, whose registers are
 * `r`, and ends by jumping to the next step. It does only the cases that are
 * alike in every build of mruby. For any other, and for most errors, it leaves
 * the instruction to the VM before it has changed anything. */

#ifndef HOLDFAST_RUNTIME_MRUBY_DISPATCH_STEPS_H
#define HOLDFAST_RUNTIME_MRUBY_DISPATCH_STEPS_H

#include "dispatch/invoke.h"

#include <mruby/opcode.h>

#define DEFINE_STEP(name)                                                      \
  mrb_value hf_step_##name(hf_dispatch_state *state,                           \
                           HF_UNUSED mrb_callinfo *ci, HF_UNUSED mrb_value *r, \
                           const mrb_code *pc)

#pragma GCC visibility push(hidden)
#define STEP(name, spellings) hf_step hf_step_##name;
#include "dispatch/steps.def"
hf_step hf_step_in_vm;
#pragma GCC visibility pop

#define BECOME(step) __attribute__((musttail)) return (step)(state, ci, r, pc)

/* Goes on with the instruction so many bytes further. */
#define NEXT(size)                                                             \
  do {                                                                         \
    pc += (size);                                                              \
    BECOME(state->steps[*pc]);                                                 \
  } while (0)

/* The same after what may have moved the stacks. It has set the frame's pc. */
#define RELOAD()                                                               \
  do {                                                                         \
    ci = state->vm.mrb->c->ci;                                                 \
    r = ci->stack;                                                             \
    pc = ci->pc;                                                               \
    NEXT(0);                                                                   \
  } while (0)

/* Gives the instruction's first register a result, which may be an exit. */
#define GIVE(result)                                                           \
  do {                                                                         \
    const mrb_value given_ = (result);                                         \
    if (HF_UNLIKELY(mrb_undef_p(given_)))                                      \
      return given_;                                                           \
    state->vm.mrb->c->ci->stack[pc[1]] = given_;                               \
    RELOAD();                                                                  \
  } while (0)

#define LEAVE_TO_VM_UNLESS(condition)                                          \
  do {                                                                         \
    if (HF_UNLIKELY(!(condition)))                                             \
      BECOME(hf_step_in_vm);                                                   \
  } while (0)

static inline uint16_t hf_short_at(const mrb_code *pc) {
  return (uint16_t)(pc[0] << 8 | pc[1]);
}

static inline mrb_sym hf_symbol_operand(const mrb_callinfo *ci,
                                        const mrb_code *pc) {
  return ci->proc->body.irep->syms[pc[2]];
}

/* The environment of the block so many levels out, or null. */
static inline struct REnv *hf_outer_env(const mrb_callinfo *ci, int level) {
  const struct RProc *proc = ci->proc;
  for (; proc && level; --level)
    proc = proc->upper;
  return proc ? MRB_PROC_ENV(proc) : NULL;
}

/* Does an operation on values that the frame holds. The instruction ends at
 * `next`. */
static inline mrb_value hf_perform_step(hf_dispatch_state *state,
                                        const mrb_code *next,
                                        enum hf_operation operation,
                                        mrb_value a, mrb_value b, mrb_value c) {
  mrb_state *mrb = state->vm.mrb;
  const int arena = mrb_gc_arena_save(mrb);
  mrb->c->ci->pc = next;
  /* Anything that calls back into Ruby overwrites this. */
  mrb->c->ci[1].stack = NULL;
  const mrb_value result = hf_perform(mrb, operation, a, b, c);
  mrb_gc_arena_restore(mrb, arena);
  if (mrb->c->ci[1].stack)
    hf_synchronize(&state->lookup);
  return result;
}

/* Calls a target, whose receiver, arguments and block are in the top frame's
 * registers from `callee` on. */
static inline mrb_value hf_call_step(hf_dispatch_state *state,
                                     const mrb_code *next,
                                     const hf_target *target, mrb_value *callee,
                                     unsigned argc, mrb_value block) {
  if (argc <= HF_REGISTER_ARGUMENTS && target->shortcuts[argc] &&
      mrb_nil_p(block)) {
    const mrb_value result = target->shortcuts[argc](
        &state->core, target, callee[0], callee[1], callee[2], callee[3]);
    if (!mrb_undef_p(result)) {
      state->vm.mrb->c->ci->pc = next;
      return result;
    }
  }
  mrb_state *mrb = state->vm.mrb;
  struct mrb_context *context = mrb->c;
  context->ci->pc = next;
  hf_set_callinfo(++context->ci, argc, target->mid, target->proc, callee,
                  target->owner);
  if (mrb_nil_p(block))
    return hf_finish_relay(state,
                           target->invoke(state, target, callee[0], callee[1],
                                          callee[2], callee[3]));
  const int arena = mrb_gc_arena_save(mrb);
  mrb_gc_protect(mrb, block);
  hf_set_block(context->ci, mrb_proc_ptr(block));
  const mrb_value result =
      hf_finish_relay(state, target->invoke(state, target, callee[0], callee[1],
                                            callee[2], callee[3]));
  mrb_gc_arena_restore(mrb, arena);
  if (!mrb_undef_p(result))
    hf_orphan_block(mrb_proc_ptr(block), context->ci);
  return result;
}

#endif
