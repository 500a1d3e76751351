/* Method lookup, and the caches that sends and guards keep of it.
 *
 * A cache is armed when it is filled, and is then trusted on a comparison of
 * the class alone. Whenever other code may have run, hf_synchronize disarms the
 * constants' caches, and the methods' too if a method has been defined. Where
 * that cannot be told, it always disarms them, and each target is checked again
 * when it is next wanted.
 *
 * No cache keeps anything alive. A dead class's address does no harm until a
 * new class has it, and only code that is followed by hf_synchronize makes
 * classes. So that also disarms every cache if there has been a collection. */

#include "lookup/lookup.h"

/* With more than this, a collection drops them all, the dead ones included. */
enum { MANY_TARGETS = 1 << 11 };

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

/* Looks a target's name up, and fills it in if the answer is new. */
__attribute__((noinline)) static void resolve(hf_lookup_state *state,
                                              hf_target *target) {
  struct RClass *owner = target->receiver_class;
  hf_method found = hf_describe_method(
      mrb_method_search_vm(state->vm.mrb, &owner, target->name), target->name);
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
  /* What `new` does depends on other methods. */
  if (is_same && found.proc != state->library.class_new &&
      found.function != state->library.builtins[HF_BUILTIN_INSTANCE_NEW])
    return;
  target->initialize = NULL;
  state->prepare(state, target, !is_same);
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
  if (target->epoch != state->epoch)
    resolve(state, target);
  return target;
}

/* Lists a cache for disarming. Call it before filling the first way. */
void hf_arm(hf_lookup_state *state, hf_cache *cache) {
  if (cache->classes[0])
    return;
  cache->next_armed = state->armed_methods;
  state->armed_methods = cache;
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
static void retire_targets(hf_lookup_state *state) {
  for (size_t i = 0; i < HF_TARGET_BUCKETS && state->target_count; ++i)
    while (state->targets[i]) {
      hf_target *target = state->targets[i];
      state->targets[i] = target->next;
      target->next = state->retired_targets;
      state->retired_targets = target;
      --state->target_count;
    }
  state->target_count = 0;
}

static void disarm_methods(hf_lookup_state *state) {
  for (hf_cache *cache = state->armed_methods; cache; cache = cache->next_armed)
    cache->classes[0] = cache->classes[1] = NULL;
  state->armed_methods = NULL;
}

void hf_forget_methods(hf_lookup_state *state) {
  disarm_methods(state);
  retire_targets(state);
}

void hf_free_targets(hf_lookup_state *state) {
  retire_targets(state);
  while (state->retired_targets)
    mrb_free(state->vm.mrb, allocate_target(state));
}

/* A lookup can evict a canary, but only a definition removes them all. */
static void check_canaries(hf_lookup_state *state) {
  struct mrb_cache_entry *const lines = state->vm.mrb->cache;
  const int stride = MRB_METHOD_CACHE_SIZE / HF_CANARIES;
  struct mrb_cache_entry *survivor = NULL;
  for (int i = 0; i < MRB_METHOD_CACHE_SIZE; i += stride) {
    if (hf_canary_alive(&lines[i]))
      survivor = &lines[i];
    lines[i] = (struct mrb_cache_entry){.c = HF_CANARY_CLASS};
  }
  if (survivor)
    state->canary = survivor;
  else
    hf_forget_methods(state);
}

void hf_notice_definitions(hf_lookup_state *state) {
  for (hf_constant_cache *cache = state->armed_constants; cache;
       cache = cache->next_armed)
    cache->scope = NULL;
  state->armed_constants = NULL;
  if (!HF_CLEARS_CACHE_BY_NAME && !hf_canary_alive(state->canary))
    check_canaries(state);

  const bool has_collected =
      hf_collections(&state->heap) != state->collections_at_epoch;
  if (has_collected && state->target_count > MANY_TARGETS)
    retire_targets(state);
  if (has_collected || HF_CLEARS_CACHE_BY_NAME) {
    ++state->epoch;
    state->collections_at_epoch = state->heap.collections;
    disarm_methods(state);
  }
}
