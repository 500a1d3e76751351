//===- collector.c - A generational collector for many threads ------------===//
//
// New objects go in the nursery. A minor collection copies its survivors to the
// old space, and finds the old objects that point to them through the barrier's
// list. A major one copies everything to the other old space.
//
// This file has no strategy, and holds objects by plain pointers.
//
//===----------------------------------------------------------------------===//

#include "heap.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  OLD_OBJECTS = 1 << 16,
  MAX_REMEMBERED = 1 << 12,
  MINORS_PER_MAJOR = 16,
  POISON = 0xd8,
};

struct object nursery[NURSERY_OBJECTS];
ref shared;

/// Both counts may run past the end of their array.
static atomic_size_t young_count, remembered_count;
static void **remembered[MAX_REMEMBERED];

static struct object old_spaces[2][OLD_OBJECTS];
static struct object *old = old_spaces[0];
static size_t old_count, minors, majors;

void remember(void **field) {
  size_t index =
      atomic_fetch_add_explicit(&remembered_count, 1, memory_order_relaxed);
  if (index < MAX_REMEMBERED)
    remembered[index] = field;
}

static void evacuate(void **slot, void *unused) {
  (void)unused;
  struct object *object = *slot;
  if (!object || (uintptr_t)object - (uintptr_t)old < sizeof old_spaces[0])
    return;
  if (!object->copy) {
    if (old_count == OLD_OBJECTS) {
      fputs("out of memory\n", stderr);
      exit(EXIT_FAILURE);
    }
    old[old_count] = *object;
    object->copy = &old[old_count++];
  }
  *slot = object->copy;
}

static void collect(size_t young) {
  struct object *from = old;
  size_t from_count = old_count;
  bool is_major = remembered_count > MAX_REMEMBERED ||
                  old_count + young > OLD_OBJECTS ||
                  minors >= (majors + 1) * MINORS_PER_MAJOR;
  if (is_major) {
    old = old == old_spaces[0] ? old_spaces[1] : old_spaces[0];
    old_count = remembered_count = 0;
  }
  ++*(is_major ? &majors : &minors);

  size_t scanned = old_count;
  holdfast_visit_roots(evacuate, NULL);
  evacuate((void **)&shared, NULL);
  for (size_t i = 0; i != remembered_count; ++i)
    evacuate(remembered[i], NULL);
  for (; scanned != old_count; ++scanned)
    for (int i = 0; i != 2; ++i)
      evacuate((void **)&old[scanned].fields[i], NULL);

  if (STRESS) {
    memset(nursery, POISON, young * sizeof *nursery);
    memset(from, POISON, is_major ? from_count * sizeof *from : 0);
  }
  young_count = remembered_count = 0;
}

/// Returns a free place in the nursery.
static size_t collect_and_take(void) {
  holdfast_stop_threads();
  // Another thread may have collected while this one waited for its turn.
  if (STRESS || young_count >= NURSERY_OBJECTS)
    collect(young_count < NURSERY_OBJECTS ? young_count : NURSERY_OBJECTS);
  size_t index = young_count++;
  holdfast_resume_threads();
  return index;
}

ref allocate(long value) {
  size_t index =
      STRESS ? NURSERY_OBJECTS
             : atomic_fetch_add_explicit(&young_count, 1, memory_order_relaxed);
  if (index >= NURSERY_OBJECTS)
    index = collect_and_take();
  nursery[index] = (struct object){.value = value};
  return (ref)&nursery[index];
}

void print_statistics(void) {
  fprintf(stderr, "%zu minor and %zu major collections\n", minors, majors);
}
