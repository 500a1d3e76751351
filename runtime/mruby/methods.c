/* Method lookup, and the caches that sends and guards keep of it.
 *
 * A cache is armed when it is filled, and is then trusted on a comparison of
 * the class alone. Whenever other code may have run, hf_synchronize disarms the
 * constants' caches, and the methods' too if a method has been defined. */

#include "runtime.h"

/* Programs that make classes without end would otherwise pin them all. */
enum { TARGET_LIMIT = 1 << 14 };

/* Keeps an object alive, so that no other takes its address. */
void hf_pin(mrb_state *mrb, mrb_value pins, const void *object) {
  if (!object || ((const struct RBasic *)object)->color == MRB_GC_RED)
    return;
  const bool was_disabled = mrb->gc.disabled;
  mrb->gc.disabled = true;
  mrb_ary_push(mrb, pins, mrb_obj_value((void *)object));
  mrb->gc.disabled = was_disabled;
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
  const bool was_disabled = mrb->gc.disabled;
  mrb->gc.disabled = true;
  target = mrb_malloc(mrb, sizeof *target);
  mrb->gc.disabled = was_disabled;
  return target;
}

__attribute__((noinline)) static const hf_target *
resolve(hf_state *state, struct RClass *receiver_class, mrb_sym mid) {
  mrb_state *mrb = state->mrb;
  hf_target *target = allocate_target(state);
  *target = (hf_target){.receiver_class = receiver_class,
                        .mid = mid,
                        .shortcut_argc = -1,
                        .native_argc = -1,
                        .owner = receiver_class};
  const mrb_method_t method = mrb_method_search_vm(mrb, &target->owner, mid);
  if (!MRB_METHOD_UNDEF_P(method)) {
    if (MRB_METHOD_PROC_P(method)) {
      target->proc = MRB_METHOD_PROC(method);
      target->native = hf_native_irep(target->proc);
    }
    if (MRB_METHOD_CFUNC_P(method))
      target->function = MRB_METHOD_CFUNC(method);
    target->no_arguments = !target->proc && MRB_METHOD_NOARG_P(method);
  }
  hf_pin(mrb, state->target_pins, receiver_class);
  hf_pin(mrb, state->target_pins, target->proc);

  hf_target **bucket = bucket_for(state, receiver_class, mid);
  target->next = *bucket;
  *bucket = target;
  /* Losing the canaries makes the next synchronization start afresh. */
  if (++state->target_count > TARGET_LIMIT)
    memset(mrb->cache, 0, sizeof mrb->cache);

  hf_choose_invoker(state, target);
  hf_choose_shortcut(state, target);
  return target;
}

const hf_target *hf_find_target(hf_state *state, struct RClass *receiver_class,
                                mrb_sym mid) {
  const hf_target *target = *bucket_for(state, receiver_class, mid);
  for (; target; target = target->next)
    if (target->receiver_class == receiver_class && target->mid == mid)
      return target;
  return resolve(state, receiver_class, mid);
}

/* Lists a cache for disarming. Call it before filling the first way. */
void hf_arm(hf_state *state, hf_cache *cache) {
  if (cache->classes[0])
    return;
  cache->next_armed = state->armed_methods;
  state->armed_methods = cache;
}

/* The first classes that a send sees keep their ways. */
const hf_target *hf_fill_cache(hf_unit *unit, const hf_site *site,
                               struct RClass *receiver_class) {
  hf_cache *cache = hf_cache_at(unit, site->cache);
  const hf_target *target = hf_find_target(
      unit->state, receiver_class, mrb_symbol(hf_symbols(unit)[site->name]));
  const int way = cache->classes[0] ? 1 : 0;
  if (cache->classes[way])
    return target;
  hf_arm(unit->state, cache);
  cache->classes[way] = receiver_class;
  cache->as.targets[way] = target;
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
}

void hf_forget_methods(hf_state *state) {
  for (hf_cache *cache = state->armed_methods; cache; cache = cache->next_armed)
    cache->classes[0] = cache->classes[1] = NULL;
  state->armed_methods = NULL;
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
  if (!hf_canary_alive(state->canary))
    check_canaries(state);
}
