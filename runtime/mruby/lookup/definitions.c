/* Noticing what other code has defined, which mruby does not announce.
 *
 * A cache is armed when it is filled, and is then trusted on a comparison of
 * the class alone. Whenever other code may have run, hf_synchronize asks the
 * witnesses of the armed caches, and disarms them unless all agree.
 *
 * A constant's witnesses are the words that its lookup read. A method's is a
 * canary: a line of the VM's own method cache that has its name, and that no
 * lookup can match. Defining the name kills the canary, and so does a new
 * ancestor of any class. A lookup may too, which costs only speed.
 *
 * No cache keeps anything alive. A dead class's address does no harm until a
 * new class has it, and only code that is followed by hf_synchronize makes
 * classes. So that also disarms every cache if there has been a collection. */

#include "lookup/lookup.h"

/* With more than this, a collection drops them all, the dead ones included. */
enum { MANY_TARGETS = 1 << 11 };

/* Finds a name's canary, or plants one. Any name's tells of new ancestors. */
struct mrb_cache_entry *hf_watch_name(hf_lookup_state *state, mrb_sym name) {
  enum { CHOICES = 8 };
  if (HF_CLEARS_WHOLE_CACHE)
    name = 0;
  struct mrb_cache_entry *const lines =
      state->vm.mrb->cache +
      (name * HF_GOLDEN_RATIO >> 40) % (MRB_METHOD_CACHE_SIZE - CHOICES + 1);
  struct mrb_cache_entry *chosen = lines;
  for (struct mrb_cache_entry *line = lines; line != lines + CHOICES; ++line) {
    if (hf_is_canary_for(line, name))
      return line;
    if (*hf_wanted_until(state, line) < *hf_wanted_until(state, chosen))
      chosen = line;
  }
  hf_plant_canary(chosen, name, ++state->canaries);
  return chosen;
}

/* Lists a cache for disarming. Call it before filling the first way. */
void hf_arm(hf_lookup_state *state, hf_cache *cache) {
  if (cache->classes[0])
    return;
  cache->next_armed = state->armed_methods;
  state->armed_methods = cache;
}

static void disarm_methods(hf_lookup_state *state) {
  for (hf_cache *cache = state->armed_methods; cache; cache = cache->next_armed)
    cache->classes[0] = cache->classes[1] = NULL;
  state->armed_methods = NULL;
  hf_dismiss(&state->of_methods);
  ++state->round;
}

static void disarm_constants(hf_lookup_state *state) {
  for (hf_constant_cache *cache = state->armed_constants; cache;
       cache = cache->next_armed)
    cache->scope = NULL;
  state->armed_constants = NULL;
  hf_dismiss(&state->of_constants);
}

__attribute__((noinline)) static void disarm(hf_lookup_state *state,
                                             bool methods, bool constants) {
  if (methods)
    disarm_methods(state);
  if (constants)
    disarm_constants(state);
}

void hf_forget_methods(hf_lookup_state *state) {
  disarm_methods(state);
  hf_retire_targets(state);
}

/* After this, no canary counts. */
__attribute__((noinline)) static void start_epoch(hf_lookup_state *state) {
  if (state->target_count > MANY_TARGETS &&
      state->heap.collections != state->collections_at_epoch)
    hf_retire_targets(state);
  /* Each collection has the targets in use found again. */
  enum { OBJECTS_PER_NAME = 64 };
  state->heap.longer_interval = state->of_methods.count * OBJECTS_PER_NAME;
  ++state->epoch;
  state->collections_at_epoch = state->heap.collections;
  state->constant_tables = hf_constant_method_tables(state->vm.mrb);
  disarm_methods(state);
  disarm_constants(state);
}

/* Called wherever code that is not ours may have defined something, or made a
 * class in the place of one that has been collected. */
void hf_synchronize(hf_lookup_state *state) {
  if (HF_UNLIKELY(hf_collections(&state->heap) != state->collections_at_epoch ||
                  hf_constant_method_tables(state->vm.mrb) !=
                      state->constant_tables ||
                  !HF_WATCHES_METHOD_CACHE)) {
    start_epoch(state);
    return;
  }
  const bool has_methods = hf_still_vouch(&state->of_methods);
  const bool has_constants = hf_still_vouch(&state->of_constants);
  if (HF_UNLIKELY(!has_methods || !has_constants))
    disarm(state, !has_methods, !has_constants);
}
