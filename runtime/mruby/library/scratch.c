/* A second state, which shows the library as no program, gem or host has
 * changed it. It has the core, and the C half of some of mruby's own gems. No
 * other gem is started, since one may keep its first state in a static. */

#include "library/library.h"

#include <stdlib.h>

#define GEM(name)                                                              \
  __attribute__((weak, visibility("default"))) void                            \
  mrb_mruby_##name##_gem_init(mrb_state *);
#include "library/own_gems.def"

typedef void gem_start(mrb_state *);

static mrb_value start_gem(mrb_state *scratch, void *start) {
  (*(gem_start **)start)(scratch);
  return mrb_nil_value();
}

/* A gem that is not linked, or that fails, leaves its functions unknown. */
static bool start_own_gems(mrb_state *scratch) {
  gem_start *starts[] = {
#define GEM(name) mrb_mruby_##name##_gem_init,
#include "library/own_gems.def"
  };
  for (size_t i = 0; i < HF_COUNT(starts); ++i) {
    mrb_bool failed = false;
    if (starts[i] && hf_same(mrb_protect_error(scratch, start_gem,
                                               (void *)&starts[i], &failed),
                             mrb_obj_value(scratch->nomem_err)))
      return false;
    mrb_gc_arena_restore(scratch, 0);
  }
  return true;
}

static void *scratch_reallocate(void *memory, size_t size) {
#if HF_HAS_GLOBAL_ALLOCATOR
  return mrb_basic_alloc_func(memory, size);
#else
  return hf_use_malloc(memory, size);
#endif
}

/* mruby crashes or leaks if memory runs out while it starts, so more than it
 * needs is asked for first. */
static bool has_room(void) {
  enum { MOST_NEEDED = 384 << 10 };
  void *volatile room =
      scratch_reallocate(NULL, sizeof(mrb_state) + MOST_NEEDED);
  const bool is_given = room;
  scratch_reallocate(room, 0);
  return is_given;
}

/* Null if memory is short. */
mrb_state *hf_open_scratch(void) {
  mrb_state *scratch = has_room() ? hf_open_core() : NULL;
  if (!scratch || (!scratch->exc && start_own_gems(scratch)))
    return scratch;
  mrb_close(scratch);
  return NULL;
}
