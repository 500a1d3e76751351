/* The interpreter's steps for arithmetic, comparison and indexing. */

#include "core/arithmetic.h"
#include "core/indexing.h"
#include "dispatch/steps.h"

/* Sends an operator to the value in the instruction's first register, with the
 * arguments that follow it. */
static mrb_value send_operator(hf_dispatch_state *state, const mrb_code *next,
                               mrb_sym name, mrb_value *operands,
                               unsigned argc) {
  const hf_target *target = hf_find_target(
      &state->lookup, hf_class_of(state->core.core_unit, operands[0]), name);
  operands[argc + 1] = mrb_nil_value();
  return hf_call_step(state, next, target, operands, argc, mrb_nil_value());
}

static mrb_value operate_slowly(hf_dispatch_state *state, const mrb_code *next,
                                enum hf_operation operation,
                                mrb_value *operands) {
  return hf_needs_no_method(operation, operands[0], operands[1])
             ? hf_perform_step(state, next, operation, operands[0], operands[1],
                               mrb_nil_value())
             : send_operator(state, next, state->operators[operation], operands,
                             1);
}

/* Does what needs no object, or else returns false. */
__attribute__((always_inline)) static inline bool
operate_quickly(mrb_state *mrb, enum hf_operation operation, mrb_value *left,
                mrb_value right) {
  if (HF_LIKELY(hf_operate_on_fixnums(operation, left, right)))
    return true;
  if (operation == HF_OP_EQUAL && hf_is_equal_at_sight(*left, right)) {
    *left = mrb_bool_value(hf_same(*left, right));
    return true;
  }
  if (!mrb_float_p(*left) || !mrb_float_p(right))
    return false;
  const int arena = mrb_gc_arena_save(mrb);
  *left = hf_float_arithmetic(mrb, operation, hf_float(*left), hf_float(right));
  mrb_gc_arena_restore(mrb, arena);
  return true;
}

#define DEFINE_OPERATOR(name, operation)                                       \
  DEFINE_STEP(name) {                                                          \
    ci->pc = pc + 2;                                                           \
    if (operate_quickly(state->vm.mrb, operation, r + pc[1], r[pc[1] + 1]))    \
      NEXT(2);                                                                 \
    GIVE(operate_slowly(state, pc + 2, operation, r + pc[1]));                 \
  }

DEFINE_OPERATOR(add, HF_OP_ADD)
DEFINE_OPERATOR(subtract, HF_OP_SUBTRACT)
DEFINE_OPERATOR(multiply, HF_OP_MULTIPLY)
DEFINE_OPERATOR(divide, HF_OP_DIVIDE)
DEFINE_OPERATOR(equal, HF_OP_EQUAL)
DEFINE_OPERATOR(less, HF_OP_LESS)
DEFINE_OPERATOR(less_equal, HF_OP_LESS_EQUAL)
DEFINE_OPERATOR(greater, HF_OP_GREATER)
DEFINE_OPERATOR(greater_equal, HF_OP_GREATER_EQUAL)

/* The VM also does this as a call from C. */
static mrb_value call_operator(hf_dispatch_state *state, const mrb_code *next,
                               enum hf_operation operation, mrb_value left,
                               mrb_value right) {
  mrb_state *mrb = state->vm.mrb;
  const int arena = mrb_gc_arena_save(mrb);
  mrb->c->ci->pc = next;
  const mrb_value result =
      mrb_funcall_argv(mrb, left, state->operators[operation], 1, &right);
  mrb_gc_arena_restore(mrb, arena);
  hf_synchronize(&state->lookup);
  return result;
}

/* The constant is the last operand. A variable may be updated in place, and
 * then a send would overwrite those after it. */
#define DEFINE_WITH_CONSTANT(name, size, operation, is_in_place)               \
  DEFINE_STEP(name) {                                                          \
    const mrb_value constant = mrb_fixnum_value(pc[(size) - 1]);               \
    if (operate_quickly(state->vm.mrb, operation, r + pc[1], constant))        \
      NEXT(size);                                                              \
    if (hf_is_number(r[pc[1]]))                                                \
      GIVE(hf_perform_step(state, pc + (size), operation, r[pc[1]], constant,  \
                           constant));                                         \
    if (is_in_place)                                                           \
      GIVE(call_operator(state, pc + (size), operation, r[pc[1]], constant));  \
    LEAVE_TO_VM_UNLESS(pc[1] >= ci->proc->body.irep->nlocals);                 \
    r[pc[1] + 1] = constant;                                                   \
    GIVE(operate_slowly(state, pc + (size), operation, r + pc[1]));            \
  }

DEFINE_WITH_CONSTANT(add_byte, 3, HF_OP_ADD, false)
DEFINE_WITH_CONSTANT(subtract_byte, 3, HF_OP_SUBTRACT, false)
DEFINE_WITH_CONSTANT(add_to_local, 4, HF_OP_ADD, true)
DEFINE_WITH_CONSTANT(subtract_from_local, 4, HF_OP_SUBTRACT, true)

#undef DEFINE_OPERATOR
#undef DEFINE_WITH_CONSTANT

static inline mrb_value index_step(hf_dispatch_state *state, mrb_callinfo *ci,
                                   const mrb_code *next, mrb_value *operands,
                                   bool is_first) {
  hf_unit *unit = state->core.core_unit;
  const enum hf_operation operation =
      hf_choose_indexing(unit, operands[0], operands[1], is_first);
  ci->pc = next;
  if (operation == HF_OP_ARRAY_GET)
    return mrb_ary_entry(operands[0], mrb_integer(operands[1]));
  if (operation == HF_OP_NONE)
    return send_operator(state, next, state->operators[HF_OP_ARRAY_GET],
                         operands, 1);
  const mrb_value found =
      operation == HF_OP_HASH_GET
          ? holdfast_hash_lookup(unit, operands[0], operands[1])
          : mrb_undef_value();
  return mrb_undef_p(found) ? hf_perform_step(state, next, operation,
                                              operands[0], operands[1], found)
                            : found;
}

DEFINE_STEP(index) { GIVE(index_step(state, ci, pc + 2, r + pc[1], false)); }

DEFINE_STEP(index_first) {
  /* The result may go to a variable, with others after it. */
  mrb_value operands[] = {r[pc[2]], mrb_fixnum_value(0)};
  if (hf_choose_indexing(state->core.core_unit, operands[0], operands[1],
                         true) == HF_OP_ARRAY_GET) {
    r[pc[1]] = mrb_ary_entry(operands[0], 0);
    NEXT(3);
  }
  LEAVE_TO_VM_UNLESS(pc[1] >= ci->proc->body.irep->nlocals && pc[2] <= pc[1]);
  r[pc[1]] = operands[0];
  r[pc[1] + 1] = operands[1];
  GIVE(index_step(state, ci, pc + 3, r + pc[1], true));
}

DEFINE_STEP(set_index) {
  hf_unit *unit = state->core.core_unit;
  mrb_value *operands = r + pc[1];
  const enum hf_operation operation =
      hf_choose_assignment(unit, operands[0], operands[1], operands[2]);
  if (operation == HF_OP_NONE)
    GIVE(send_operator(state, pc + 2, state->operators[HF_OP_ARRAY_SET],
                       operands, 2));
  const mrb_value value = operands[2];
  ci->pc = pc + 2;
  if (!hf_assign_quickly(unit, operation, operands[0], operands[1], value))
    hf_perform_step(state, pc + 2, operation, operands[0], operands[1], value);
  GIVE(value);
}
