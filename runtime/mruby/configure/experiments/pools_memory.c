/* The linker can send all of the library's allocations to another function. It
 * cannot within a shared library, or one that is optimised as a whole. */

#include "configure/experiment.h"

#if HF_HAS_GLOBAL_ALLOCATOR
static void *latest;

void *__wrap_mrb_basic_alloc_func(void *memory, size_t size) {
  void *result = hf_use_malloc(memory, size);
  latest = size ? result : memory;
  return result;
}

static void experiment(mrb_state *mrb) {
  void *first = mrb_malloc(mrb, 1);
  EXPECT(latest == first);
  void *second = mrb_realloc_simple(mrb, NULL, 1);
  EXPECT(latest == second);
  mrb_free(mrb, first);
  EXPECT(latest == first);
  mrb_free(mrb, second);
}
#else
static void experiment(mrb_state *mrb) { EXPECT(mrb->allocf); }
#endif
