/* The interpreter's steps that jump, return and handle exceptions. */

#include "dispatch/steps.h"
#include "vm/breaks.h"

/* The offset is the last operand of an instruction of this size. */
#define JUMP_IF(condition, size)                                               \
  do {                                                                         \
    if (!(condition))                                                          \
      NEXT(size);                                                              \
    const int offset = (int16_t)hf_short_at(pc + (size) - 2);                  \
    LEAVE_TO_VM_UNLESS(offset >= 0 || !hf_is_wanted_by_vm(&state->vm));        \
    NEXT((size) + offset);                                                     \
  } while (0)

DEFINE_STEP(jump) { JUMP_IF(true, 3); }
DEFINE_STEP(jump_if) { JUMP_IF(mrb_test(r[pc[1]]), 4); }
DEFINE_STEP(jump_unless) { JUMP_IF(!mrb_test(r[pc[1]]), 4); }
DEFINE_STEP(jump_if_nil) { JUMP_IF(mrb_nil_p(r[pc[1]]), 4); }

#undef JUMP_IF

/* Whether an ensure clause covers the instruction that ends at `next`. */
static bool is_ensured(mrb_callinfo *ci, const mrb_code *next) {
  ci->pc = next;
  return hf_find_handler(ci, true);
}

DEFINE_STEP(jump_unwinding) {
  LEAVE_TO_VM_UNLESS(!is_ensured(ci, pc + 3));
  BECOME(hf_step_jump);
}

/* Leaves the frames down to the one at a depth. */
__attribute__((noinline)) static mrb_value
unwind(hf_dispatch_state *state, const mrb_code *pc, hf_break leaving) {
  state->vm.mrb->c->ci->pc = pc;
  hf_hand_over(state, HF_RESUME, HF_EXIT_ENSURE);
  if (leaving.depth > 0)
    hf_unwind_to(state, leaving.depth, leaving.value);
  return HF_EXITED;
}

static inline mrb_value return_step(hf_dispatch_state *state, mrb_callinfo *ci,
                                    const mrb_code *pc, int size,
                                    mrb_value value) {
  const mrb_callinfo *base = state->vm.mrb->c->cibase;
  if (is_ensured(ci, pc + size))
    return unwind(state, pc, (hf_break){ci - base, value});
  if (hf_env_of(ci) && ci != base)
    hf_detach_env(state->vm.mrb, ci);
  return value;
}

#define DEFINE_RETURN(name, size, value)                                       \
  DEFINE_STEP(name) { return return_step(state, ci, pc, size, value); }

DEFINE_RETURN(return_value, 2, r[pc[1]])
DEFINE_RETURN(return_self, 1, r[0])
DEFINE_RETURN(return_nil, 1, mrb_nil_value())
DEFINE_RETURN(return_true, 1, mrb_true_value())
DEFINE_RETURN(return_false, 1, mrb_false_value())

#undef DEFINE_RETURN

DEFINE_STEP(leave_block) {
  if (MRB_PROC_STRICT_P(ci->proc))
    BECOME(hf_step_return_value);
  LEAVE_TO_VM_UNLESS(MRB_PROC_ENV_P(ci->proc));
  const bool is_break = *pc == OP_BREAK;
  ci->pc = pc;
  hf_hand_over(state, HF_RESUME, is_break ? HF_EXIT_BREAK : HF_EXIT_RETURN);
  hf_start_unwinding(state, is_break, r[pc[1]]);
  return HF_EXITED;
}

/* hf_enter_handler does this itself where there is an exception. */
DEFINE_STEP(take_exception) { BECOME(hf_step_load_nil); }

DEFINE_STEP(rescue) {
  mrb_value *module = &r[pc[2]];
  LEAVE_TO_VM_UNLESS(mrb_class_p(*module) || mrb_module_p(*module));
  *module = mrb_bool_value(
      mrb_obj_is_kind_of(state->vm.mrb, r[pc[1]], mrb_class_ptr(*module)));
  NEXT(3);
}

DEFINE_STEP(raise_if) {
  if (mrb_nil_p(r[pc[1]]))
    NEXT(2);
  const hf_break leaving = hf_read_break(r[pc[1]]);
  if (leaving.depth == ci - state->vm.mrb->c->cibase)
    return return_step(state, ci, pc, 2, leaving.value);
  if (!mrb_exception_p(r[pc[1]]))
    return unwind(state, pc, leaving);
  ci->pc = pc + 2;
  mrb_exc_raise(state->vm.mrb, r[pc[1]]);
}
