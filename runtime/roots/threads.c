//===- threads.c - Stopping and resuming all threads ----------------------===//
//
// A thread is either running, or has said where its roots are and will run no
// compiled code until it has taken the lock again. That lock also orders its
// use of the heap before the collector's, and the collector's before its next.
//
//===----------------------------------------------------------------------===//

#include "walk.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct thread {
  struct thread *next;
  bool is_enlisted;
  bool is_paused;
  struct stacks stacks;
};

char holdfast_stop_requested;

static __thread struct thread self;
static __thread bool has_stopped_others;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_paused = PTHREAD_COND_INITIALIZER;
static pthread_cond_t resumed = PTHREAD_COND_INITIALIZER;
static struct thread *threads;

static void require(bool holds, const char *problem) {
  if (holds)
    return;
  fprintf(stderr, "holdfast: %s\n", problem);
  abort();
}

/// The lock must be held.
static void wait_until_resumed(void) {
  while (holdfast_stop_requested && !has_stopped_others)
    pthread_cond_wait(&resumed, &lock);
}

static void pause_self(void) {
  require(!self.is_paused, "this thread is in a blocked call already");
  self.stacks = holdfast_find_stacks();
  pthread_mutex_lock(&lock);
  self.is_paused = true;
  pthread_cond_signal(&one_paused);
  pthread_mutex_unlock(&lock);
}

/// Returns with the lock held.
static void unpause_and_lock(void) {
  require(self.is_paused, "this thread is not in a blocked call");
  pthread_mutex_lock(&lock);
  wait_until_resumed();
  self.is_paused = false;
}

static void unpause_self(void) {
  unpause_and_lock();
  pthread_mutex_unlock(&lock);
}

void holdfast_poll(void) {
  if (self.is_paused || !self.is_enlisted ||
      !__atomic_load_n(&holdfast_stop_requested, __ATOMIC_RELAXED))
    return;
  pause_self();
  unpause_self();
}

void *holdfast_call_blocked(void *(*function)(void *), void *argument) {
  pause_self();
  void *result = function(argument);
  unpause_self();
  return result;
}

void *holdfast_call_unblocked(void *(*function)(void *), void *argument) {
  unpause_self();
  void *result = function(argument);
  pause_self();
  return result;
}

static bool is_any_other_running(void) {
  for (const struct thread *thread = threads; thread; thread = thread->next)
    if (thread != &self && !thread->is_paused)
      return true;
  return false;
}

void holdfast_stop_threads(void) {
  require(!has_stopped_others, "the threads are stopped already");
  pthread_mutex_lock(&lock);
  if (holdfast_stop_requested) {
    pthread_mutex_unlock(&lock);
    pause_self();
    unpause_and_lock();
  }
  has_stopped_others = true;
  __atomic_store_n(&holdfast_stop_requested, 1, __ATOMIC_RELAXED);
  while (is_any_other_running())
    pthread_cond_wait(&one_paused, &lock);
  pthread_mutex_unlock(&lock);
}

void holdfast_resume_threads(void) {
  require(has_stopped_others, "this thread has not stopped the others");
  pthread_mutex_lock(&lock);
  has_stopped_others = false;
  __atomic_store_n(&holdfast_stop_requested, 0, __ATOMIC_RELAXED);
  pthread_cond_broadcast(&resumed);
  pthread_mutex_unlock(&lock);
}

/// The list does not change while the threads are stopped.
void holdfast_walk_stopped_threads(struct visitor visitor) {
  if (!has_stopped_others)
    return;
  for (const struct thread *thread = threads; thread; thread = thread->next)
    if (thread != &self)
      holdfast_walk_stacks(&thread->stacks, visitor);
}

static pthread_key_t detaches_at_exit;
static bool has_key;

static void detach(void *unused) {
  (void)unused;
  holdfast_detach_thread();
}

static void create_key(void) {
  require(pthread_key_create(&detaches_at_exit, detach) == 0,
          "there is no key left for thread-specific data");
  has_key = true;
}

/// A library that is unloaded must leave no destructor behind.
__attribute__((destructor(101))) static void delete_key(void) {
  if (has_key)
    pthread_key_delete(detaches_at_exit);
}

void holdfast_enlist_thread(void) {
  if (self.is_enlisted)
    return;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  pthread_setspecific(detaches_at_exit, &self);

  pthread_mutex_lock(&lock);
  wait_until_resumed();
  self.next = threads;
  self.is_enlisted = true;
  threads = &self;
  pthread_mutex_unlock(&lock);
}

void holdfast_delist_thread(void) {
  if (!self.is_enlisted)
    return;
  pthread_mutex_lock(&lock);
  // A collector waits for a running thread, but may be visiting a paused one.
  if (self.is_paused)
    wait_until_resumed();
  struct thread **link = &threads;
  while (*link != &self)
    link = &(*link)->next;
  *link = self.next;
  self.is_enlisted = false;
  pthread_cond_signal(&one_paused);
  pthread_mutex_unlock(&lock);
}
