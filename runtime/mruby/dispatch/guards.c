/* The slow path of a method guard: whether a name means, for a class, what the
 * compiler assumed when it inlined the method. */

#include "dispatch/dispatch.h"

static bool is_builtin(const hf_dispatch_state *state, const hf_target *target,
                       enum hf_builtin builtin) {
  return target->function &&
         target->function == state->library.builtins[builtin];
}

static bool is_code(const hf_unit *unit, const hf_target *target,
                    uint32_t code) {
  /* A method made from a block runs the same code with other rules. */
  return target->native && target->native == hf_irep_at(unit, code) &&
         MRB_PROC_STRICT_P(target->proc);
}

/* Frames inlined under a guard take their proc and class from its cache, so it
 * admits only the first method that passes. */
static bool admit_method(hf_dispatch_state *state, hf_cache *cache,
                         const hf_target *target) {
  const bool is_same = cache->as.method.proc == target->proc &&
                       cache->as.method.owner == target->owner &&
                       cache->as.method.mid == target->mid;
  if (!is_same && hf_has_admitted(&state->lookup, cache))
    return false;
  cache->as.method.proc = target->proc;
  cache->as.method.owner = target->owner;
  cache->as.method.mid = target->mid;
  cache->as.method.alive_at = hf_collections(&state->heap);
  cache->as.method.block_mid = hf_block_mid(target->proc, target->mid);
  return true;
}

/* Whether `value == other` is false whenever the two words differ. Symbol's ==
 * is Comparable's, which asks <=> and compares the answer, or nil, with 0. */
static bool compares_identity(hf_dispatch_state *state, struct RClass *class_) {
  mrb_state *mrb = state->vm.mrb;
  const hf_target *equal =
      hf_find_target(&state->lookup, class_, state->core.equal);
  if (is_builtin(state, equal, HF_BUILTIN_SAME))
    return true;
  return class_ == mrb->symbol_class && equal->native &&
         state->library.comparable_equal &&
         equal->native->code->hash == state->library.comparable_equal &&
         hf_resolves_to(&state->lookup, class_, state->core.compare,
                        HF_BUILTIN_SYMBOL_COMPARE) &&
         compares_identity(state, mrb->nil_class);
}

static bool has_builtin_equality(hf_dispatch_state *state,
                                 struct RClass *class_) {
  return hf_resolves_to(&state->lookup, class_, state->core.equal,
                        class_ == state->vm.mrb->integer_class
                            ? HF_BUILTIN_INTEGER_EQUAL
                            : HF_BUILTIN_STRING_EQUAL);
}

static bool is_accessor(hf_unit *unit, const hf_target *target,
                        mrb_func_t function, uint32_t ivar) {
  return target->function == function && target->proc &&
         target->variable == hf_symbol(unit, ivar);
}

static bool is_member(const hf_target *target, bool writer, uint32_t member) {
  return target->is_member && target->shortcuts[writer] &&
         target->variable == member;
}

static bool meets_expectation(hf_unit *unit, const hf_guard_site *site,
                              struct RClass *class_) {
  hf_dispatch_state *state = hf_dispatch_of(unit);
  hf_cache *cache = hf_cache_at(unit, site->cache);
  const hf_target *target =
      hf_find_target(&state->lookup, class_, hf_symbol(unit, site->name));
  if (site->lookup == HF_LOOKUP_PUBLIC && target->visibility)
    return false;
  hf_target bad;
  switch ((enum hf_expectation)site->expect) {
  case HF_EXPECT_SUPER:
    target = hf_find_super(unit, &site->at, class_, &bad);
    if (target->name != hf_symbol(unit, site->name))
      return false;
    __attribute__((fallthrough));
  case HF_EXPECT_CODE:
    return is_code(unit, target, site->detail) &&
           admit_method(state, cache, target);
  case HF_EXPECT_BUILTIN:
    if (!hf_accepts(target->arity, site->argc))
      return false;
    if (site->detail == HF_BUILTIN_IS_NIL && class_ == state->vm.mrb->nil_class)
      return is_builtin(state, target, HF_BUILTIN_NIL_IS_NIL);
    return is_builtin(state, target, site->detail);
  case HF_EXPECT_READER:
    return is_accessor(unit, target, state->library.attr_reader, site->detail);
  case HF_EXPECT_WRITER:
    return is_accessor(unit, target, state->library.attr_writer, site->detail);
  case HF_EXPECT_MEMBER_READER:
  case HF_EXPECT_MEMBER_WRITER:
    return is_member(target, site->expect == HF_EXPECT_MEMBER_WRITER,
                     site->detail);
  case HF_EXPECT_NEW:
    return target->initialize && target->instance_type == MRB_TT_OBJECT &&
           admit_method(state, cache, target);
  case HF_EXPECT_CALL:
    return target->proc == state->library.proc_call;
  case HF_EXPECT_IDENTITY:
    return compares_identity(state, class_) &&
           (target->name == state->core.equal ||
            is_builtin(state, target, HF_BUILTIN_CASE_EQUAL));
  case HF_EXPECT_CASE_EQUALITY:
    return is_builtin(state, target, HF_BUILTIN_CASE_EQUAL) &&
           has_builtin_equality(state, class_);
  }
  return false;
}

static hf_verdict *place_of_verdict(hf_dispatch_state *state,
                                    const hf_cache *guard,
                                    const struct RClass *class_) {
  return &state->verdicts[(((uintptr_t)guard ^ (uintptr_t)class_ << 8) *
                               HF_GOLDEN_RATIO >>
                           40) %
                          HF_VERDICTS];
}

/* The first classes that a guard admits keep their ways. */
__attribute__((noinline)) HF_RARE static bool
judge(hf_unit *unit, const hf_guard_site *site, struct RClass *class_) {
  hf_dispatch_state *state = hf_dispatch_of(unit);
  hf_cache *cache = hf_cache_at(unit, site->cache);
  bool admits = meets_expectation(unit, site, class_);
  for (const hf_guard_site *each = site; admits && each->next;) {
    each = (const hf_guard_site *)(unit->table + each->next);
    admits = meets_expectation(unit, each, class_);
  }
  /* What `super` means depends on the frame, which may not be there yet. */
  if (!admits && site->expect == HF_EXPECT_SUPER)
    return false;
  const int way = cache->classes[0] ? 1 : 0;
  if (admits && !cache->classes[way]) {
    hf_arm(&state->lookup, cache);
    cache->classes[way] = class_;
  } else {
    *place_of_verdict(state, cache, class_) =
        (hf_verdict){cache, class_, state->lookup.round, admits};
  }
  return admits;
}

/* Called when a guard's cache does not hold the class. The check may have been
 * moved ahead of the guards that make it meaningful. */
HF_RARE bool holdfast_check_method(hf_unit *unit, const hf_guard_site *site,
                                   mrb_value candidate) {
  if (!mrb_class_p(candidate) && !mrb_sclass_p(candidate))
    return false;
  hf_dispatch_state *state = hf_dispatch_of(unit);
  const hf_cache *cache = hf_cache_at(unit, site->cache);
  struct RClass *class_ = mrb_class_ptr(candidate);
  if (cache->classes[1] == class_)
    return true;
  const hf_verdict *known = place_of_verdict(state, cache, class_);
  return known->guard == cache && known->class_ == class_ &&
                 known->round == state->lookup.round
             ? known->admits
             : judge(unit, site, class_);
}
