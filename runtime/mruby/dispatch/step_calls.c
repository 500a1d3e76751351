/* The interpreter's steps that make calls, and that take their arguments. */

#include "dispatch/steps.h"

/* A stub at a loop's head goes back to native code. Where guards keep failing
 * it does so ever more seldom, since leaving again costs more than a few turns
 * of the loop. Returns null to stay here. */
static hf_irep *code_to_resume(const hf_dispatch_state *state,
                               const mrb_callinfo *ci) {
  enum { EXITS_FOR_A_TURN = 16, MOST_TURNS = 15 };
  hf_irep *native = (hf_irep *)hf_native_irep(ci->proc);
  if (!native || hf_dispatch_of(native->unit) != state ||
      !hf_can_resume(native, ci))
    return NULL;
  if (native->turns_to_wait) {
    --native->turns_to_wait;
    return NULL;
  }
  const uint32_t turns = native->failures / EXITS_FOR_A_TURN;
  native->turns_to_wait = turns < MOST_TURNS ? turns : MOST_TURNS;
  return native;
}

static DEFINE_STEP(stub) {
  const hf_irep *native = hf_symbol_operand(ci, pc) == state->loop_stub
                              ? code_to_resume(state, ci)
                              : NULL;
  if (!native)
    NEXT(4);
  ci->pc = pc + 4;
  const mrb_value nil = mrb_nil_value();
  return native->resume(state->vm.mrb, native->unit, nil, nil, nil, nil);
}

/* Whether a call may need an error, which depends on who makes it. */
static bool is_hidden(hf_dispatch_state *state, const hf_target *target) {
  if (HF_HIDES_METHOD_MISSING && hf_is_missing(target))
    target = hf_find_method_missing(state, target->receiver_class);
  return HF_HAS_VISIBILITY && target && target->visibility;
}

static bool are_symbols(const mrb_value *keys, int count) {
  for (int i = 0; i < count; ++i)
    if (!mrb_symbol_p(keys[2 * i]))
      return false;
  return true;
}

/* Packs the keywords of a call that spells them out. */
static void pack_keywords(mrb_state *mrb, mrb_value *pairs, int count) {
  const int arena = mrb_gc_arena_save(mrb);
  const mrb_value hash = mrb_hash_new_capa(mrb, count);
  for (int i = 0; i < count; ++i)
    mrb_hash_set(mrb, hash, pairs[2 * i], pairs[2 * i + 1]);
  pairs[0] = hash;
  mrb_gc_arena_restore(mrb, arena);
}

enum call_flag { TO_SELF = 1, WITH_BLOCK = 2, TO_SUPER = 4 };

/* `argc` is the instruction's count of arguments and of keywords. */
__attribute__((always_inline)) static inline mrb_value
send_step(hf_dispatch_state *state, mrb_callinfo *ci, const mrb_code *pc,
          int size, unsigned argc, unsigned flags) {
  mrb_state *mrb = state->vm.mrb;
  const unsigned count = argc & HF_PACKED, keywords = argc >> 4;
  const unsigned first_keyword = 1 + (count == HF_PACKED ? 1 : count);
  const unsigned block_at =
      first_keyword + (keywords == HF_PACKED ? 1 : 2 * keywords);
  mrb_value *callee = ci->stack + pc[1];
  if (keywords == HF_PACKED ? !mrb_hash_p(callee[first_keyword])
                            : !are_symbols(callee + first_keyword, keywords))
    return hf_step_in_vm(state, ci, ci->stack, pc);

  /* If the VM does the instruction again, it finds the conversion done. */
  mrb_value block = flags & WITH_BLOCK ? callee[block_at] : mrb_nil_value();
  if (!mrb_nil_p(block) && !mrb_proc_p(block)) {
    block =
        hf_perform_step(state, pc + size, HF_OP_TO_PROC, block, block, block);
    ci = mrb->c->ci;
    callee = ci->stack + pc[1];
    callee[block_at] = block;
  }

  const mrb_value self = flags & TO_SELF ? ci->stack[0] : callee[0];
  struct RClass *class_ = hf_class_of(state->core.core_unit, self);
  hf_target bad;
  const hf_target *target =
      flags & TO_SUPER
          ? hf_find_super(state->core.core_unit, &(hf_point){0}, class_, &bad)
          : hf_find_target(&state->lookup, class_, hf_symbol_operand(ci, pc));
  if (!(flags & TO_SELF) && is_hidden(state, target))
    return hf_step_in_vm(state, ci, ci->stack, pc);

  callee[0] = self;
  if (keywords && keywords != HF_PACKED) {
    ci->pc = pc + size;
    pack_keywords(mrb, callee + first_keyword, (int)keywords);
  }
  callee[first_keyword + !!keywords] = block;
  return hf_call_step(state, pc + size, target, callee,
                      count | (keywords ? HF_PACKED << 4 : 0), block);
}

/* One copy serves the calls that are not worth their own. */
__attribute__((noinline)) static mrb_value
send_generally(hf_dispatch_state *state, mrb_callinfo *ci, const mrb_code *pc,
               int size, unsigned argc, unsigned flags) {
  return send_step(state, ci, pc, size, argc, flags);
}

__attribute__((noinline)) static mrb_value
send_plainly(hf_dispatch_state *state, mrb_callinfo *ci, const mrb_code *pc,
             int size, unsigned argc, bool to_self) {
  if (argc >= HF_PACKED)
    return send_generally(state, ci, pc, size, argc, to_self ? TO_SELF : 0);
  return send_step(state, ci, pc, size, argc, to_self ? TO_SELF : 0);
}

DEFINE_STEP(send) {
  const mrb_sym name = hf_symbol_operand(ci, pc);
  if (name == state->loop_stub || name == state->function_stub)
    BECOME(hf_step_stub);
  GIVE(send_plainly(state, ci, pc, 4, pc[3], false));
}

DEFINE_STEP(send_to_self) { GIVE(send_plainly(state, ci, pc, 4, pc[3], true)); }
DEFINE_STEP(send_nothing) { GIVE(send_plainly(state, ci, pc, 3, 0, false)); }
DEFINE_STEP(send_nothing_to_self) {
  GIVE(send_plainly(state, ci, pc, 3, 0, true));
}
DEFINE_STEP(send_block) {
  GIVE(send_generally(state, ci, pc, 4, pc[3], WITH_BLOCK));
}
DEFINE_STEP(send_block_to_self) {
  GIVE(send_generally(state, ci, pc, 4, pc[3], TO_SELF | WITH_BLOCK));
}
DEFINE_STEP(super) {
  GIVE(
      send_generally(state, ci, pc, 3, pc[2], TO_SELF | WITH_BLOCK | TO_SUPER));
}

DEFINE_STEP(yield) {
  mrb_value *callee = r + pc[1];
  LEAVE_TO_VM_UNLESS(mrb_proc_p(callee[0]) && pc[2] < HF_PACKED);
  callee[pc[2] + 1] = mrb_nil_value();
  GIVE(hf_call_step(state, pc + 3, &state->yield, callee, pc[2],
                    mrb_nil_value()));
}

static uint32_t signature_at(const mrb_code *enter) {
  return (uint32_t)enter[1] << 16 | hf_short_at(enter + 2);
}

DEFINE_STEP(enter) {
  enum { JUMP_SIZE = 3 };
  const uint32_t signature = signature_at(pc);
  /* A `redo` comes here again. */
  LEAVE_TO_VM_UNLESS(ci->pc == pc &&
                     hf_count_positional(signature) < HF_PACKED);
  int optionals = 0;
  if (!hf_is_plain(signature) ||
      hf_argc_of(ci) != (int)MRB_ASPEC_REQ(signature))
    optionals =
        hf_arrange_arguments(state, signature, MRB_PROC_STRICT_P(ci->proc));
  LEAVE_TO_VM_UNLESS(optionals >= 0);
  for (int i = hf_block_parameter(signature) + 1;
       i < ci->proc->body.irep->nlocals; ++i)
    r[i] = mrb_nil_value();
  ci->pc = pc + 4;
  NEXT(4 + optionals * JUMP_SIZE);
}

static mrb_value keywords_of(const mrb_callinfo *ci) {
  return ci
      ->stack[hf_count_positional(signature_at(ci->proc->body.irep->iseq)) + 1];
}

static mrb_value find_keyword(hf_dispatch_state *state, const mrb_callinfo *ci,
                              const mrb_code *pc) {
  return holdfast_find_keyword(state->core.core_unit, keywords_of(ci),
                               mrb_symbol_value(hf_symbol_operand(ci, pc)));
}

DEFINE_STEP(has_keyword) {
  r[pc[1]] = mrb_bool_value(!mrb_undef_p(find_keyword(state, ci, pc)));
  NEXT(3);
}

DEFINE_STEP(take_keyword) {
  const mrb_value value = find_keyword(state, ci, pc);
  LEAVE_TO_VM_UNLESS(
      !mrb_undef_p(value) &&
      holdfast_drop_keyword(state->core.core_unit, keywords_of(ci),
                            mrb_symbol_value(hf_symbol_operand(ci, pc))));
  r[pc[1]] = value;
  NEXT(3);
}

DEFINE_STEP(end_keywords) {
  LEAVE_TO_VM_UNLESS(holdfast_no_keywords(keywords_of(ci)));
  NEXT(1);
}

/* The operand of OP_BLKPUSH and OP_ARGARY. */
typedef struct {
  int positional, level;
  bool has_rest, has_keywords;
} method_parameters;

static method_parameters parameters_at(const mrb_code *pc) {
  const unsigned word = hf_short_at(pc + 2);
  const bool has_rest = word >> 10 & 1;
  return (method_parameters){(int)(word >> 11) + has_rest +
                                 (int)(word >> 5 & 31),
                             (int)(word & 15), has_rest, word >> 4 & 1};
}

DEFINE_STEP(find_block) {
  const method_parameters method = parameters_at(pc);
  const int index = 1 + method.positional + method.has_keywords;
  const struct REnv *env =
      method.level ? hf_outer_env(ci, method.level - 1) : NULL;
  LEAVE_TO_VM_UNLESS(!method.level ||
                     (env && env->mid && index < MRB_ENV_LEN(env)));
  const mrb_value block = (env ? env->stack : r)[index];
  LEAVE_TO_VM_UNLESS(mrb_proc_p(block));
  r[pc[1]] = block;
  NEXT(4);
}

DEFINE_STEP(gather_arguments) {
  mrb_state *mrb = state->vm.mrb;
  const method_parameters method = parameters_at(pc);
  LEAVE_TO_VM_UNLESS(!method.level && !method.has_rest && ci->mid &&
                     hf_target_class_of(ci));
  const int arena = mrb_gc_arena_save(mrb);
  ci->pc = pc + 4;
  r[pc[1]] = mrb_ary_new_from_values(mrb, method.positional, r + 1);
  for (int i = 1; i <= 1 + method.has_keywords; ++i)
    r[pc[1] + i] = r[method.positional + i];
  mrb_gc_arena_restore(mrb, arena);
  NEXT(4);
}
