// A state whose allocator counts its bytes, and refuses to go beyond a cap.

#ifndef HOLDFAST_TEST_ALLOCATOR_H
#define HOLDFAST_TEST_ALLOCATOR_H

#include "host.h"
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

static struct {
  size_t now, peak, cap;
} usage = {0, 0, SIZE_MAX};

// A block starts after its header, so free() would not survive being given one.
union header {
  size_t size;
  long double alignment;
};

static void *allocate(void *block, size_t size) {
  union header *old = block ? (union header *)block - 1 : NULL;
  const size_t before = old ? old->size : 0;
  if (size > before && usage.now + size - before > usage.cap)
    return NULL;
  usage.now += size - before;
  if (usage.now > usage.peak)
    usage.peak = usage.now;
  if (!size) {
    free(old);
    return NULL;
  }
  union header *header = realloc(old, sizeof *header + size);
  if (!header)
    abort();
  header->size = size;
  return header + 1;
}

#if MRUBY_RELEASE_MAJOR >= 4
void *mrb_basic_alloc_func(void *block, size_t size) {
  return allocate(block, size);
}

static mrb_state *open_counted(void) { return mrb_open(); }
#else
static void *allocate_for(mrb_state *mrb, void *block, size_t size,
                          void *data) {
  (void)mrb, (void)data;
  return allocate(block, size);
}

static mrb_state *open_counted(void) {
  return mrb_open_allocf(allocate_for, NULL);
}
#endif

#endif
