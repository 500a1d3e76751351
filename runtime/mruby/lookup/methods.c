/* Method lookup, and the table of what it has found. */

#include "lookup/lookup.h"

static hf_target **bucket_for(hf_lookup_state *state,
                              const struct RClass *class_, mrb_sym mid) {
  const uint64_t hash = ((uintptr_t)class_ ^ mid) * HF_GOLDEN_RATIO >> 40;
  return &state->targets[hash % HF_TARGET_BUCKETS];
}

/* Null if memory is short. */
static hf_target *allocate_target(hf_lookup_state *state) {
  hf_target *target = state->retired_targets;
  if (!target)
    return hf_reallocate(state->vm.mrb, NULL, sizeof *target);
  state->retired_targets = target->next;
  return target;
}

static bool depends_on_others(const hf_lookup_state *state,
                              const hf_target *target) {
  return (target->proc && target->proc == state->library.class_new) ||
         target->function == state->library.builtins[HF_BUILTIN_INSTANCE_NEW];
}

/* Has the target's canary vouch for it until the end of the round. */
static void confirm(hf_lookup_state *state, hf_target *target) {
  target->round = state->round;
  if (!HF_WATCHES_METHOD_CACHE)
    return;
  hf_witness_word(&state->of_methods, (const void *)&target->canary->c);
  *hf_wanted_until(state, target->canary) = state->round + 1;
}

/* A search takes a line of its state's cache. In the real state it would often
 * kill a canary, whose targets would then be searched for, and so on. A new
 * target has no line yet, so the old ones need not be cleared for it. */
static mrb_state *searcher(hf_lookup_state *state, const hf_target *target) {
  if (!HF_WATCHES_METHOD_CACHE || HF_CLEARS_WHOLE_CACHE)
    return state->vm.mrb;
  const bool is_first = !target->invoke && state->round_of_blank;
  if (!is_first && state->round_of_blank != state->round) {
    memset(state->blank.cache, 0, sizeof state->blank.cache);
    state->round_of_blank = state->round;
  }
  if (target->is_spare)
    state->round_of_blank = 0;
  return &state->blank;
}

/* If the VM has taken a canary's line, it will probably want it again. */
static void cede(hf_lookup_state *state, const struct mrb_cache_entry *line) {
  enum { ROUNDS = 1 << 12 };
  if (line && line->c && !hf_is_canary(line))
    *hf_wanted_until(state, line) = state->round + ROUNDS;
}

/* Looks a target's name up, and fills it in if the answer is new. */
static void resolve(hf_lookup_state *state, hf_target *target) {
  struct RClass *owner = target->receiver_class;
  cede(state, target->canary);
  hf_method found = hf_describe_method(
      mrb_method_search_vm(searcher(state, target), &owner, target->name),
      target->name);
  if (found.proc && found.proc == state->library.not_equal &&
      state->native_not_equal)
    found.proc = state->native_not_equal;
  const uint64_t collections = hf_collections(&state->heap);
  /* After a collection, the same address may be another proc. */
  const bool is_same = target->invoke && found.proc == target->proc &&
                       (!found.proc || target->collections == collections) &&
                       found.function == target->function &&
                       found.mid == target->mid && owner == target->owner &&
                       found.arity == target->arity;
  if (!is_same) {
    *target =
        (hf_target){.receiver_class = target->receiver_class,
                    .name = target->name,
                    .mid = found.mid,
                    .owner = owner,
                    .proc = found.proc,
                    .function = found.function,
                    .native = found.proc ? hf_native_irep(found.proc) : NULL,
                    .arity = found.arity,
                    .collections = collections,
                    .is_spare = target->is_spare,
                    .next = target->next};
  }
  target->epoch = state->epoch;
  target->visibility = found.visibility;
  if (HF_WATCHES_METHOD_CACHE) {
    target->canary = hf_watch_name(state, target->name);
    target->canary_mark = target->canary->c;
  }
  confirm(state, target);
  if (is_same && !depends_on_others(state, target))
    return;
  target->initialize = NULL;
  state->prepare(state, target, !is_same);
}

/* For a target of an earlier round. */
__attribute__((noinline)) static void renew(hf_lookup_state *state,
                                            hf_target *target) {
  if (target->epoch == state->epoch && HF_WATCHES_METHOD_CACHE &&
      target->canary->c == target->canary_mark &&
      !depends_on_others(state, target))
    confirm(state, target);
  else
    resolve(state, target);
}

__attribute__((noinline)) static hf_target *
add_target(hf_lookup_state *state, struct RClass *receiver_class,
           mrb_sym name) {
  hf_target **bucket = bucket_for(state, receiver_class, name);
  hf_target *target = allocate_target(state);
  if (target) {
    *target = (hf_target){.next = *bucket};
    *bucket = target;
    ++state->target_count;
  } else {
    target = &state->spare_targets[state->spares_taken++ % HF_SPARE_TARGETS];
    *target = (hf_target){.is_spare = true};
  }
  target->receiver_class = receiver_class;
  target->name = name;
  resolve(state, target);
  return target;
}

/* It neither raises nor collects. */
const hf_target *hf_find_target(hf_lookup_state *state,
                                struct RClass *receiver_class, mrb_sym name) {
  hf_target *target = *bucket_for(state, receiver_class, name);
  while (target &&
         (target->receiver_class != receiver_class || target->name != name))
    target = target->next;
  if (HF_UNLIKELY(!target))
    return add_target(state, receiver_class, name);
  if (target->round != state->round)
    renew(state, target);
  return target;
}

static bool is_class(const struct RClass *class_) {
  return hf_is_module_type(class_->tt) || class_->tt == MRB_TT_ICLASS;
}

/* Whether a guard has admitted a method whose proc and class can still be read.
 * If they have been collected, no frame runs it, and the guard forgets it. */
bool hf_has_admitted(hf_lookup_state *state, hf_cache *guard) {
  const struct RProc *proc = guard->as.method.proc;
  const struct RClass *owner = guard->as.method.owner;
  if (!proc || guard->as.method.alive_at == hf_collections(&state->heap))
    return proc;
  const bool is_shared =
      proc == state->library.class_new || proc == state->native_not_equal;
  if ((is_shared ||
       (hf_is_alive(state->vm.mrb, proc) && proc->tt == MRB_TT_PROC)) &&
      hf_is_alive(state->vm.mrb, owner) && is_class(owner))
    guard->as.method.alive_at = state->heap.collections;
  else
    guard->as.method.proc = NULL;
  return guard->as.method.proc;
}

/* Targets are kept for reuse, and stay readable by a call in progress. */
void hf_retire_targets(hf_lookup_state *state) {
  for (size_t i = 0; i < HF_TARGET_BUCKETS && state->target_count; ++i)
    while (state->targets[i]) {
      hf_target *target = state->targets[i];
      state->targets[i] = target->next;
      target->next = state->retired_targets;
      state->retired_targets = target;
      --state->target_count;
    }
  state->target_count = 0;
  state->round_of_blank = 0;
}

void hf_free_targets(hf_lookup_state *state) {
  hf_retire_targets(state);
  while (state->retired_targets)
    mrb_free(state->vm.mrb, allocate_target(state));
}
