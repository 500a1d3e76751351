//===- program.c - Four threads on one moving heap ------------------------===//
//
// program [TURNS]
//
// Compile this with -DHOLDFAST_STRATEGY=... and -DHOLDFAST_POLLS. Each worker
// keeps a queue, whose old tail is forever being given a young successor.
//
//===----------------------------------------------------------------------===//

#include "heap.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORKERS = 4, QUEUE_LENGTH = 50, DEFAULT_TURNS = 100000 };
enum { NEXT, ITEM };

static long turns;
static atomic_int finished;

static ref append(ref tail, long value) {
  ref item = allocate(value);
  ref node = allocate(0);
  // Holdfast drops the barrier of this first store.
  write_field(node, &node->fields[ITEM], item);
  write_field(tail, &tail->fields[NEXT], node);
  return node;
}

static long churn(ref scale) {
  ref head = allocate(0), tail = head;
  long sum = 0;
  for (long turn = 1; turn <= turns + QUEUE_LENGTH; ++turn) {
    tail = append(tail, turn);
    if (turn > QUEUE_LENGTH) {
      head = head->fields[NEXT];
      sum += head->fields[ITEM]->value * scale->value;
    }
  }
  return sum;
}

static void *work(void *sum) {
  if (holdfast_attach_thread(0) != 0)
    abort();
  ref result = allocate(churn(shared));
  // This loop calls nothing, so the others could not collect but for its poll.
  for (++finished; finished != WORKERS;)
    ;
  *(long *)sum = result->value;
  return NULL;
}

static void *join(void *workers) {
  for (int i = 0; i != WORKERS; ++i)
    pthread_join(((pthread_t *)workers)[i], NULL);
  return NULL;
}

int main(int argc, char **argv) {
  turns = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_TURNS;
  shared = allocate(2);
  ref total = allocate(0);

  pthread_t workers[WORKERS];
  long sums[WORKERS];
  for (int i = 0; i != WORKERS; ++i)
    if (pthread_create(&workers[i], NULL, work, &sums[i]) != 0)
      abort();
  holdfast_call_blocked(join, workers);

  for (int i = 0; i != WORKERS; ++i)
    total->value += sums[i];
  printf("%ld\n", total->value);
  print_statistics();
}
