//===- shadow_stack.c - Each thread's root area ---------------------------===//

#include "walk.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { DEFAULT_AREA_BYTES = 64 << 20 };

/// Three slots that stand for evenly spaced references in an alloca. The first
/// holds its own address, which no reference can equal.
struct alloca_record {
  void *self;
  struct memory_run run;
};

__thread void **holdfast_root_begin;
__thread void **holdfast_root_top;
__thread void **holdfast_root_end;

int holdfast_attach_thread(size_t bytes) {
  size_t slots =
      ((bytes ? bytes : DEFAULT_AREA_BYTES) - 1) / sizeof(void *) + 1;
  void *area = mmap(NULL, slots * sizeof(void *), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (area == MAP_FAILED)
    return -1;
  holdfast_detach_thread();
  holdfast_root_begin = holdfast_root_top = (void **)area;
  holdfast_root_end = holdfast_root_begin + slots;
  holdfast_enlist_thread();
  return 0;
}

void holdfast_detach_thread(void) {
  holdfast_delist_thread();
  if (holdfast_root_begin)
    munmap((void *)holdfast_root_begin,
           (holdfast_root_end - holdfast_root_begin) * sizeof(void *));
  holdfast_root_begin = holdfast_root_top = holdfast_root_end = NULL;
}

/// Runs before the program's constructors, which may push frames. If it fails,
/// the first frame reports that.
__attribute__((constructor(101))) static void attach_first_thread(void) {
  holdfast_attach_thread(0);
}

__attribute__((weak)) void holdfast_root_overflow(void) {
  fputs(holdfast_root_begin ? "holdfast: root stack overflow\n"
                            : "holdfast: this thread has no root stack; call "
                              "holdfast_attach_thread first\n",
        stderr);
  abort();
}

static void walk_area(void **begin, void **top, struct visitor visitor) {
  for (void **slot = begin; slot != top;) {
    if (*slot != (void *)slot) {
      visit_slot(visitor, slot++);
      continue;
    }
    const struct alloca_record *record = (const struct alloca_record *)slot;
    visit_run(visitor, record->run);
    slot += sizeof *record / sizeof *slot;
  }
}

struct stacks holdfast_find_stacks(void) {
  return (struct stacks){holdfast_root_begin, holdfast_root_top,
                         holdfast_find_frame()};
}

void holdfast_walk_stacks(const struct stacks *stacks, struct visitor visitor) {
  walk_area(stacks->begin, stacks->top, visitor);
  holdfast_walk_frames(stacks->innermost, visitor);
}

static void walk_roots(struct visitor visitor) {
  struct stacks own = holdfast_find_stacks();
  holdfast_walk_stacks(&own, visitor);
  holdfast_walk_stopped_threads(visitor);
  holdfast_walk_coroutines(visitor);
}

void holdfast_visit_shadow_stack(void **begin, void **top,
                                 holdfast_visitor *visit, void *context) {
  walk_area(begin, top, (struct visitor){visit, NULL, context});
}

void holdfast_visit_roots(holdfast_visitor *visit, void *context) {
  walk_roots((struct visitor){visit, NULL, context});
}

void holdfast_visit_roots_with_metadata(holdfast_metadata_visitor *visit,
                                        void *context) {
  walk_roots((struct visitor){NULL, visit, context});
}
