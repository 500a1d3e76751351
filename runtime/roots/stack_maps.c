//===- stack_maps.c - Walking statepoint frames ---------------------------===//
//
// Each object file has a table of its call sites, which lib/Transforms/
// StackMaps.cpp writes. All the tables share one index, by return address.
//
//===----------------------------------------------------------------------===//

#include "holdfast.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

enum { DWARF_FRAME_POINTER = 6, FIRST_CAPACITY = 64 };

/// Evenly spaced roots in a frame.
struct run {
  int32_t offset;
  uint32_t count;
  uint32_t from_frame_pointer : 1;
  uint32_t stride : 31;
};

struct site {
  /// Counts from the start of the table.
  int32_t return_address;
  uint32_t run_count;
  struct run runs[];
};

/// What a function's frame pointer points to.
struct frame_link {
  struct frame_link *caller;
  uintptr_t return_address;
};

struct entry {
  uintptr_t return_address;
  const struct site *site;
  const void *table;
};

/// An open hash table, at most half full.
static struct {
  struct entry *entries;
  size_t capacity;
  size_t count;
} sites;
static pthread_rwlock_t sites_lock = PTHREAD_RWLOCK_INITIALIZER;

/// The entry for `return_address`, or the free one where it would go.
static struct entry *find_entry(uintptr_t return_address) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  for (size_t i = return_address * golden_ratio >> 32;; ++i) {
    struct entry *entry = &sites.entries[i & (sites.capacity - 1)];
    if (entry->return_address == return_address || !entry->site)
      return entry;
  }
}

static void add_entry(struct entry entry) {
  struct entry *place = find_entry(entry.return_address);
  sites.count += !place->site;
  *place = entry;
}

/// Rebuilds the index with room for `capacity`, and without `dropped`'s sites.
static void rebuild_index(size_t capacity, const void *dropped) {
  struct entry *old = sites.entries;
  size_t old_capacity = sites.capacity;
  sites.entries = (struct entry *)calloc(capacity, sizeof *old);
  if (!sites.entries) {
    fputs("holdfast: out of memory for stack maps\n", stderr);
    abort();
  }
  sites.capacity = capacity;
  sites.count = 0;
  for (size_t i = 0; i != old_capacity; ++i)
    if (old[i].site && old[i].table != dropped)
      add_entry(old[i]);
  free(old);
}

void holdfast_register_stack_map(const void *table) {
  const uint32_t *count = (const uint32_t *)table;
  const struct site *site = (const struct site *)(count + 1);
  pthread_rwlock_wrlock(&sites_lock);
  for (uint32_t i = 0; i != *count; ++i) {
    if (sites.count >= sites.capacity / 2)
      rebuild_index(sites.capacity ? sites.capacity * 2 : FIRST_CAPACITY, NULL);
    add_entry(
        (struct entry){(uintptr_t)table + site->return_address, site, table});
    site = (const struct site *)(site->runs + site->run_count);
  }
  pthread_rwlock_unlock(&sites_lock);
}

void holdfast_unregister_stack_map(const void *table) {
  pthread_rwlock_wrlock(&sites_lock);
  if (sites.count)
    rebuild_index(sites.capacity, table);
  pthread_rwlock_unlock(&sites_lock);
}

struct walk {
  holdfast_visitor *visit;
  void *context;
  bool innermost_only;
};

static void visit_frame(const struct walk *walk, const struct site *site,
                        char *stack_pointer, char *frame_pointer) {
  for (uint32_t i = 0; i != site->run_count; ++i) {
    struct run run = site->runs[i];
    char *first =
        (run.from_frame_pointer ? frame_pointer : stack_pointer) + run.offset;
    for (size_t j = 0; j != run.count; ++j)
      walk->visit((void **)(first + j * run.stride), walk->context);
  }
}

static _Unwind_Reason_Code visit_unwound(struct _Unwind_Context *frame,
                                         void *argument) {
  const struct walk *walk = (const struct walk *)argument;
  const struct site *site = find_entry(_Unwind_GetIP(frame))->site;
  if (!site)
    return _URC_NO_REASON;
  struct frame_link *link =
      (struct frame_link *)_Unwind_GetGR(frame, DWARF_FRAME_POINTER);
  visit_frame(walk, site, (char *)_Unwind_GetCFA(frame), (char *)link);
  if (!walk->innermost_only)
    return _URC_NO_REASON;

  // Every function with a site has a frame pointer.
  for (; (site = find_entry(link->return_address)->site); link = link->caller)
    visit_frame(walk, site, (char *)(link + 1), (char *)link->caller);
  return _URC_END_OF_STACK;
}

static void walk_stack(struct walk walk) {
  pthread_rwlock_rdlock(&sites_lock);
  if (sites.count)
    _Unwind_Backtrace(visit_unwound, &walk);
  pthread_rwlock_unlock(&sites_lock);
}

void holdfast_visit_frames(holdfast_visitor *visit, void *context) {
  walk_stack((struct walk){visit, context, false});
}

void holdfast_visit_innermost_frames(holdfast_visitor *visit, void *context) {
  walk_stack((struct walk){visit, context, true});
}
