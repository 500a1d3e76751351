/* The interpreter's steps that load, store and make values. */

#include "dispatch/steps.h"

#define DEFINE_LOAD(name, size, value)                                         \
  DEFINE_STEP(name) {                                                          \
    r[pc[1]] = (value);                                                        \
    NEXT(size);                                                                \
  }

DEFINE_LOAD(move, 3, r[pc[2]])
DEFINE_LOAD(load_byte, 3, mrb_fixnum_value(pc[2]))
DEFINE_LOAD(load_negative, 3, mrb_fixnum_value(-pc[2]))
DEFINE_LOAD(load_digit, 2, mrb_fixnum_value(*pc - OP_LOADI_0))
DEFINE_LOAD(load_short, 4, mrb_fixnum_value((int16_t)hf_short_at(pc + 2)))
DEFINE_LOAD(load_long, 6,
            mrb_fixnum_value((int32_t)((uint32_t)hf_short_at(pc + 2) << 16 |
                                       hf_short_at(pc + 4))))
DEFINE_LOAD(load_symbol, 3, mrb_symbol_value(hf_symbol_operand(ci, pc)))
DEFINE_LOAD(load_nil, 2, mrb_nil_value())
DEFINE_LOAD(load_self, 2, r[0])
DEFINE_LOAD(load_true, 2, mrb_true_value())
DEFINE_LOAD(load_false, 2, mrb_false_value())
DEFINE_LOAD(load_object_class, 2, mrb_obj_value(state->vm.mrb->object_class))
DEFINE_LOAD(get_global, 3, mrb_gv_get(state->vm.mrb, hf_symbol_operand(ci, pc)))
DEFINE_LOAD(get_ivar, 3,
            mrb_iv_get(state->vm.mrb, r[0], hf_symbol_operand(ci, pc)))
DEFINE_LOAD(array_get, 4,
            mrb_array_p(r[pc[2]]) ? mrb_ary_entry(r[pc[2]], pc[3])
            : pc[3]               ? mrb_nil_value()
                                  : r[pc[2]])

/* Ends a step with something that may collect or raise, but runs no Ruby. */
#define MAKE(size, value)                                                      \
  do {                                                                         \
    const int arena = mrb_gc_arena_save(state->vm.mrb);                        \
    ci->pc = pc + (size);                                                      \
    r[pc[1]] = (value);                                                        \
    mrb_gc_arena_restore(state->vm.mrb, arena);                                \
    NEXT(size);                                                                \
  } while (0)

#define PERFORM(size, operation, a, b, c)                                      \
  GIVE(hf_perform_step(state, pc + (size), operation, a, b, c))

DEFINE_STEP(nothing) { NEXT(1); }

DEFINE_STEP(load_literal) {
  mrb_state *mrb = state->vm.mrb;
  const hf_literal *literal = &ci->proc->body.irep->pool[pc[2]];
  if (literal->tt == IREP_TT_FLOAT)
    MAKE(3, mrb_float_value(mrb, literal->u.f));
  if (literal->tt == IREP_TT_INT32)
    MAKE(3, mrb_fixnum_value(literal->u.i32));
  if (literal->tt == IREP_TT_INT64)
    MAKE(3, mrb_int_value(mrb, literal->u.i64));
#if HF_HAS_BIG_INTEGERS
  if (literal->tt == IREP_TT_BIGINT)
    MAKE(3, hf_big_literal(mrb, literal));
#endif
  BECOME(hf_step_in_vm);
}

DEFINE_STEP(set_global) {
  ci->pc = pc + 3;
  mrb_gv_set(state->vm.mrb, hf_symbol_operand(ci, pc), r[pc[1]]);
  NEXT(3);
}

DEFINE_STEP(set_ivar) {
  LEAVE_TO_VM_UNLESS(hf_has_ivars(r[0]) && !mrb_frozen_p(mrb_basic_ptr(r[0])));
  ci->pc = pc + 3;
  mrb_obj_iv_set(state->vm.mrb, mrb_obj_ptr(r[0]), hf_symbol_operand(ci, pc),
                 r[pc[1]]);
  NEXT(3);
}

DEFINE_STEP(get_class_variable) {
  ci->pc = pc + 3;
  GIVE(mrb_vm_cv_get(state->vm.mrb, hf_symbol_operand(ci, pc)));
}

DEFINE_STEP(set_class_variable) {
  ci->pc = pc + 3;
  mrb_vm_cv_set(state->vm.mrb, hf_symbol_operand(ci, pc), r[pc[1]]);
  hf_synchronize(&state->lookup);
  RELOAD();
}

DEFINE_STEP(get_constant) {
  const mrb_value found =
      hf_peek_constant(&state->lookup, ci->proc, hf_symbol_operand(ci, pc));
  LEAVE_TO_VM_UNLESS(!mrb_undef_p(found));
  r[pc[1]] = found;
  NEXT(3);
}

DEFINE_STEP(get_scoped_constant) {
  const mrb_value found = hf_peek_scoped_constant(&state->lookup, r[pc[1]],
                                                  hf_symbol_operand(ci, pc));
  LEAVE_TO_VM_UNLESS(!mrb_undef_p(found));
  r[pc[1]] = found;
  NEXT(3);
}

DEFINE_STEP(get_upvar) {
  const struct REnv *env = hf_outer_env(ci, pc[3]);
  LEAVE_TO_VM_UNLESS(env && pc[2] < MRB_ENV_LEN(env));
  r[pc[1]] = env->stack[pc[2]];
  NEXT(4);
}

DEFINE_STEP(set_upvar) {
  struct REnv *env = hf_outer_env(ci, pc[3]);
  LEAVE_TO_VM_UNLESS(env && pc[2] < MRB_ENV_LEN(env));
  env->stack[pc[2]] = r[pc[1]];
  if (HF_MAY_BE_BLACK(env))
    mrb_write_barrier(state->vm.mrb, (struct RBasic *)env);
  NEXT(4);
}

DEFINE_STEP(array) {
  MAKE(3, mrb_ary_new_from_values(state->vm.mrb, pc[2], r + pc[1]));
}

DEFINE_STEP(array_from) {
  MAKE(4, mrb_ary_new_from_values(state->vm.mrb, pc[3], r + pc[2]));
}

DEFINE_STEP(array_splat) {
  PERFORM(2, HF_OP_SPLAT, r[pc[1]], mrb_nil_value(), mrb_nil_value());
}

DEFINE_STEP(array_copy) {
  PERFORM(2, HF_OP_ARRAY_COPY, r[pc[1]], mrb_nil_value(), mrb_nil_value());
}

DEFINE_STEP(array_concat) {
  const mrb_value *operands = r + pc[1], nil = mrb_nil_value();
  if (mrb_nil_p(operands[0]))
    PERFORM(2, HF_OP_SPLAT, operands[1], nil, nil);
  LEAVE_TO_VM_UNLESS(mrb_array_p(operands[0]));
  PERFORM(2, HF_OP_ARRAY_CONCAT, operands[0], operands[1], nil);
}

DEFINE_STEP(array_push) {
  LEAVE_TO_VM_UNLESS(mrb_array_p(r[pc[1]]));
  ci->pc = pc + 3;
  for (int i = 1; i <= pc[2]; ++i)
    mrb_ary_push(state->vm.mrb, r[pc[1]], r[pc[1] + i]);
  NEXT(3);
}

DEFINE_STEP(string) {
  const hf_literal *literal = &ci->proc->body.irep->pool[pc[2]];
  MAKE(3, (literal->tt & IREP_TT_SFLAG ? mrb_str_new_static : mrb_str_new)(
              state->vm.mrb, literal->u.str, literal->tt >> 2));
}

DEFINE_STEP(string_append) {
  const mrb_value *operands = r + pc[1];
  LEAVE_TO_VM_UNLESS(mrb_string_p(operands[0]));
  if (holdfast_string_append(state->core.core_unit, operands[0], operands[1]))
    NEXT(2);
  PERFORM(2, HF_OP_STRING_APPEND, operands[0], operands[1], mrb_nil_value());
}

DEFINE_STEP(intern) {
  LEAVE_TO_VM_UNLESS(mrb_string_p(r[pc[1]]));
  PERFORM(2, HF_OP_INTERN, r[pc[1]], mrb_nil_value(), mrb_nil_value());
}

/* The keys and values alternate from the register `first`. */
static void add_pairs(hf_dispatch_state *state, const mrb_code *next,
                      mrb_value hash, int first, int count) {
  for (int i = first; i < first + 2 * count; i += 2) {
    const mrb_value *pair = state->vm.mrb->c->ci->stack + i;
    if (!hf_hash_store(&state->core, hash, pair[0], pair[1]))
      hf_perform_step(state, next, HF_OP_HASH_SET, hash, pair[0], pair[1]);
  }
}

DEFINE_STEP(hash) {
  const int arena = mrb_gc_arena_save(state->vm.mrb);
  ci->pc = pc + 3;
  const mrb_value hash = mrb_hash_new_capa(state->vm.mrb, pc[2]);
  add_pairs(state, pc + 3, hash, pc[1], pc[2]);
  mrb_gc_arena_restore(state->vm.mrb, arena);
  GIVE(hash);
}

DEFINE_STEP(hash_add) {
  LEAVE_TO_VM_UNLESS(mrb_hash_p(r[pc[1]]));
  ci->pc = pc + 3;
  add_pairs(state, pc + 3, r[pc[1]], pc[1] + 1, pc[2]);
  RELOAD();
}

DEFINE_STEP(hash_merge) {
  PERFORM(2, HF_OP_HASH_MERGE, r[pc[1]], r[pc[1] + 1], mrb_nil_value());
}

DEFINE_STEP(range) {
  PERFORM(2, HF_OP_RANGE, r[pc[1]], r[pc[1] + 1],
          mrb_bool_value(*pc == OP_RANGE_EXC));
}

static mrb_value new_closure(mrb_state *mrb, const mrb_irep *irep,
                             bool is_lambda) {
  struct RProc *proc = mrb_closure_new(mrb, irep);
  if (is_lambda)
    proc->flags |= MRB_PROC_STRICT;
  return mrb_obj_value(proc);
}

DEFINE_STEP(closure) {
  MAKE(3, new_closure(state->vm.mrb, ci->proc->body.irep->reps[pc[2]],
                      *pc == OP_LAMBDA));
}

#undef DEFINE_LOAD
#undef MAKE
#undef PERFORM
