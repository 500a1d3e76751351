//===- stack_maps.c - Walking statepoint frames ---------------------------===//
//
// Each object file has a table of its call sites, which lib/Transforms/
// StackMaps.cpp writes. All the tables share one index, by return address.
//
// Every function with a site has a frame pointer, so a series of such frames is
// a linked list. The unwinder, which is far slower, only crosses the gaps.
//
//===----------------------------------------------------------------------===//

#include "processor.h"
#include "walk.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

enum { FIRST_CAPACITY = 64 };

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
  if (!table)
    return;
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

struct search {
  struct frame found;
  /// Whether the first site is that of the frame where the search starts.
  bool skips_one;
};

static _Unwind_Reason_Code stop_at_site(struct _Unwind_Context *context,
                                        void *argument) {
  struct search *search = (struct search *)argument;
  uintptr_t return_address = strip_signature(_Unwind_GetIP(context));
  const struct site *site = find_entry(return_address)->site;
  if (!site)
    return _URC_NO_REASON;
  if (search->skips_one) {
    search->skips_one = false;
    return _URC_NO_REASON;
  }
  search->found = (struct frame){
      site, return_address, (char *)_Unwind_GetCFA(context),
      (struct frame_link *)_Unwind_GetGR(context, FRAME_POINTER)};
  return _URC_END_OF_STACK;
}

struct frame holdfast_find_frame(void) {
  struct search search = {.skips_one = false};
  pthread_rwlock_rdlock(&sites_lock);
  if (sites.count)
    _Unwind_Backtrace(stop_at_site, &search);
  pthread_rwlock_unlock(&sites_lock);
  return search.found;
}

/// The unwinder always starts from its caller. So for the length of the search,
/// this function's link says that `start` called it.
UNSIGNED_RETURN __attribute__((noinline)) static struct frame
unwind_to_next_site(struct frame start) {
  volatile struct frame_link *link =
      (struct frame_link *)__builtin_frame_address(0);
  struct frame_link own = {link->caller, link->return_address};
  link->caller = start.link;
  link->return_address = start.return_address;
  struct search search = {.skips_one = true};
  _Unwind_Backtrace(stop_at_site, &search);
  link->caller = own.caller;
  link->return_address = own.return_address;
  return search.found;
}

static bool needs_stack_pointer(const struct site *site) {
  for (uint32_t i = 0; i != site->run_count; ++i)
    if (!site->runs[i].from_frame_pointer)
      return true;
  return false;
}

/// The frame that called `callee`, if it has a site.
static struct frame get_caller(struct frame callee) {
  uintptr_t return_address = strip_signature(callee.link->return_address);
  const struct site *site = return_address == callee.return_address
                                ? callee.site
                                : find_entry(return_address)->site;
  if (!LINK_IS_AT_TOP && site && needs_stack_pointer(site))
    return unwind_to_next_site(callee);
  return (struct frame){site, return_address, (char *)(callee.link + 1),
                        callee.link->caller};
}

static void visit_frame(struct frame frame, struct visitor visitor) {
  for (uint32_t i = 0; i != frame.site->run_count; ++i) {
    struct run run = frame.site->runs[i];
    char *first =
        (run.from_frame_pointer ? (char *)frame.link : frame.stack_pointer) +
        run.offset;
    visit_run(visitor, (struct memory_run){first, run.count, run.stride});
  }
}

static void walk(struct frame frame, struct visitor visitor,
                 bool crosses_gaps) {
  pthread_rwlock_rdlock(&sites_lock);
  while (frame.site) {
    visit_frame(frame, visitor);
    struct frame caller = get_caller(frame);
    frame = caller.site || !crosses_gaps ? caller : unwind_to_next_site(frame);
  }
  pthread_rwlock_unlock(&sites_lock);
}

void holdfast_walk_frames(struct frame innermost, struct visitor visitor) {
  walk(innermost, visitor, true);
}

void holdfast_visit_frames(holdfast_visitor *visit, void *context) {
  walk(holdfast_find_frame(), (struct visitor){visit, NULL, context}, true);
}

void holdfast_visit_innermost_frames(holdfast_visitor *visit, void *context) {
  walk(holdfast_find_frame(), (struct visitor){visit, NULL, context}, false);
}
