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

#include "runtime.h"

/* With more than this, a collection drops them all, the dead ones included. */
enum { MANY_TARGETS = 1 << 11 };

static hf_target **bucket_for(hf_state *state, const struct RClass *class_,
                              mrb_sym mid) {
  const uint64_t hash = ((uintptr_t)class_ ^ mid) * HF_GOLDEN_RATIO >> 40;
  return &state->targets[hash % HF_TARGET_BUCKETS];
}

/* Null if memory is short. */
static hf_target *allocate_target(hf_state *state) {
  hf_target *target = state->retired_targets;
  if (!target)
    return hf_reallocate(state->mrb, NULL, sizeof *target);
  state->retired_targets = target->next;
  return target;
}

/* Looks a target's name up, and fills it in if the answer is new. */
__attribute__((noinline)) static void resolve(hf_state *state,
                                              hf_target *target) {
  struct RClass *owner = target->receiver_class;
  hf_method found = hf_describe_method(
      mrb_method_search_vm(state->mrb, &owner, target->name), target->name);
  if (found.proc && found.proc == state->not_equal && state->native_not_equal)
    found.proc = state->native_not_equal;
  const uint64_t collections = hf_collections(state);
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
    hf_choose_shortcut(state, target);
  }
  target->epoch = state->epoch;
  target->visibility = found.visibility;
  /* What `new` does depends on other methods. */
  if (is_same && found.proc != state->class_new &&
      found.function != state->builtins[HF_BUILTIN_INSTANCE_NEW])
    return;
  target->initialize = NULL;
  hf_choose_invoker(state, target);
}

__attribute__((noinline)) static hf_target *
add_target(hf_state *state, struct RClass *receiver_class, mrb_sym name) {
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
const hf_target *hf_find_target(hf_state *state, struct RClass *receiver_class,
                                mrb_sym name) {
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
void hf_arm(hf_state *state, hf_cache *cache) {
  if (cache->classes[0])
    return;
  cache->next_armed = state->armed_methods;
  state->armed_methods = cache;
}

/* The first classes that a send sees keep their ways. If the send is an error
 * for want of a public method, the target is built in `bad`. */
const hf_target *hf_fill_cache(hf_unit *unit, const hf_site *site,
                               struct RClass *receiver_class, hf_target *bad) {
  hf_state *state = unit->state;
  const mrb_sym name = mrb_symbol(hf_symbols(unit)[site->name]);
  const bool yields =
      site->lookup == HF_LOOKUP_YIELD &&
      MRB_INSTANCE_TT(mrb_class_real(receiver_class)) == MRB_TT_PROC;
  const hf_target *target =
      yields ? &state->yield : hf_find_target(state, receiver_class, name);
  if (HF_HAS_VISIBILITY && site->lookup == HF_LOOKUP_PUBLIC) {
    const hf_target *called =
        target->invoke == hf_invoke_missing
            ? hf_find_method_missing(state, receiver_class)
            : target;
    if (called && called->visibility) {
      *bad = (hf_target){.name = name,
                         .mid = called->name,
                         .native_argc = -1,
                         .invoke = hf_invoke_hidden,
                         .owner = called->owner,
                         .visibility = called->visibility};
      return bad;
    }
  }
  hf_cache *cache = hf_cache_at(unit, site->cache);
  const int way = cache->classes[0] ? 1 : 0;
  if (!cache->classes[way] && !target->is_spare) {
    hf_arm(state, cache);
    cache->classes[way] = receiver_class;
    cache->as.targets[way] = target;
  }
  return target;
}

/* Targets are kept for reuse, and stay readable by a call in progress. */
static void retire_targets(hf_state *state) {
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

static void disarm_methods(hf_state *state) {
  for (hf_cache *cache = state->armed_methods; cache; cache = cache->next_armed)
    cache->classes[0] = cache->classes[1] = NULL;
  state->armed_methods = NULL;
}

void hf_forget_methods(hf_state *state) {
  disarm_methods(state);
  retire_targets(state);
}

void hf_free_targets(hf_state *state) {
  retire_targets(state);
  while (state->retired_targets)
    mrb_free(state->mrb, allocate_target(state));
}

/* A lookup can evict a canary, but only a definition removes them all. */
static void check_canaries(hf_state *state) {
  struct mrb_cache_entry *const lines = state->mrb->cache;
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

void hf_notice_definitions(hf_state *state) {
  for (hf_constant_cache *cache = state->armed_constants; cache;
       cache = cache->next_armed)
    cache->scope = NULL;
  state->armed_constants = NULL;
  if (!HF_CLEARS_CACHE_BY_NAME && !hf_canary_alive(state->canary))
    check_canaries(state);

  const bool has_collected =
      hf_collections(state) != state->collections_at_epoch;
  if (has_collected && state->target_count > MANY_TARGETS)
    retire_targets(state);
  if (has_collected || HF_CLEARS_CACHE_BY_NAME) {
    ++state->epoch;
    state->collections_at_epoch = state->collections;
    disarm_methods(state);
  }
}
