/* Method lookup, and the caches that sends and guards keep of it.
 *
 * A cache is armed when it is filled, and is then trusted on a comparison of
 * the class alone. Whenever other code may have run, hf_synchronize disarms the
 * constants' caches, and the methods' too if a method has been defined. Where
 * that cannot be told, it always disarms them, and each target is checked again
 * when it is next wanted. */

#include "runtime.h"

/* Programs that make classes without end would otherwise pin them all. */
enum { TARGET_LIMIT = 1 << 14 };

/* Keeps an object alive, so that no other takes its address. */
void hf_pin(mrb_state *mrb, mrb_value pins, const void *object) {
  if (!object || ((const struct RBasic *)object)->HF_COLOUR == MRB_GC_RED)
    return;
  const hf_pause pause = hf_pause_collector(mrb);
  mrb_ary_push(mrb, pins, mrb_obj_value((void *)object));
  hf_resume_collector(mrb, pause);
}

static hf_target **bucket_for(hf_state *state, const struct RClass *class_,
                              mrb_sym mid) {
  const uint64_t hash = ((uintptr_t)class_ ^ mid) * HF_GOLDEN_RATIO >> 40;
  return &state->targets[hash % HF_TARGET_BUCKETS];
}

static hf_target *allocate_target(hf_state *state) {
  hf_target *target = state->retired_targets;
  if (target) {
    state->retired_targets = target->next;
    return target;
  }
  mrb_state *mrb = state->mrb;
  const hf_pause pause = hf_pause_collector(mrb);
  target = mrb_malloc(mrb, sizeof *target);
  hf_resume_collector(mrb, pause);
  return target;
}

/* Looks a target's name up, and fills it in if the answer is new. */
__attribute__((noinline)) static void resolve(hf_state *state,
                                              hf_target *target) {
  mrb_state *mrb = state->mrb;
  struct RClass *owner = target->receiver_class;
  const hf_method found = hf_describe_method(
      mrb_method_search_vm(mrb, &owner, target->name), target->name);
  const bool is_same = target->invoke && found.proc == target->proc &&
                       found.function == target->function &&
                       found.mid == target->mid && owner == target->owner;
  target->epoch = state->epoch;
  target->visibility = found.visibility;
  /* What `new` does depends on other methods. */
  if (is_same && found.proc != state->class_new &&
      found.function != state->builtins[HF_BUILTIN_INSTANCE_NEW])
    return;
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
                    .visibility = found.visibility,
                    .epoch = state->epoch,
                    .next = target->next};
    hf_pin(mrb, state->target_pins, target->receiver_class);
    hf_pin(mrb, state->target_pins, target->proc);
    hf_choose_shortcut(state, target);
    /* Losing the canaries makes the next synchronization start afresh. */
    if (++state->target_count > TARGET_LIMIT && !HF_CLEARS_CACHE_BY_NAME)
      memset(mrb->cache, 0, sizeof mrb->cache);
  }
  target->initialize = NULL;
  hf_choose_invoker(state, target);
}

const hf_target *hf_find_target(hf_state *state, struct RClass *receiver_class,
                                mrb_sym name) {
  hf_target **bucket = bucket_for(state, receiver_class, name),
            *target = *bucket;
  while (target &&
         (target->receiver_class != receiver_class || target->name != name))
    target = target->next;
  if (HF_UNLIKELY(!target)) {
    target = allocate_target(state);
    *target = (hf_target){
        .receiver_class = receiver_class, .name = name, .next = *bucket};
    resolve(state, *bucket = target);
  } else if (HF_CLEARS_CACHE_BY_NAME && target->epoch != state->epoch) {
    resolve(state, target);
  }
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
  if (!cache->classes[way]) {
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
  ARY_SET_LEN(mrb_ary_ptr(state->target_pins), 0);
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
  if (!HF_CLEARS_CACHE_BY_NAME) {
    if (!hf_canary_alive(state->canary))
      check_canaries(state);
  } else if (state->target_count > TARGET_LIMIT) {
    hf_forget_methods(state);
  } else {
    ++state->epoch;
    disarm_methods(state);
  }
}
