//===- coroutines.c - The references in coroutines' frames ----------------===//
//
// Each frame holds a list, which lib/Transforms/Coroutines.cpp writes.
//
//===----------------------------------------------------------------------===//

#include "walk.h"

#include <pthread.h>

struct coroutine {
  struct coroutine *next;
  /// What points to this one.
  struct coroutine **link;
  size_t run_count;
  struct memory_run runs[];
};

static struct coroutine *coroutines;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void holdfast_add_coroutine(void *list) {
  struct coroutine *added = (struct coroutine *)list;
  pthread_mutex_lock(&lock);
  added->next = coroutines;
  added->link = &coroutines;
  if (coroutines)
    coroutines->link = &added->next;
  coroutines = added;
  pthread_mutex_unlock(&lock);
}

void holdfast_remove_coroutine(void *list) {
  struct coroutine *removed = (struct coroutine *)list;
  pthread_mutex_lock(&lock);
  *removed->link = removed->next;
  if (removed->next)
    removed->next->link = removed->link;
  pthread_mutex_unlock(&lock);
}

void holdfast_walk_coroutines(struct visitor visitor) {
  pthread_mutex_lock(&lock);
  for (const struct coroutine *each = coroutines; each; each = each->next)
    for (size_t i = 0; i != each->run_count; ++i)
      visit_run(visitor, each->runs[i]);
  pthread_mutex_unlock(&lock);
}

void holdfast_visit_coroutines(holdfast_visitor *visit, void *context) {
  holdfast_walk_coroutines((struct visitor){visit, NULL, context});
}
