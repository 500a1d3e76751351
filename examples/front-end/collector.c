//===- collector.c - A copying collector for trees.ll ---------------------===//
//
// All that it asks of Holdfast is one call of holdfast_visit_roots, which
// serves the shadow stack and statepoints alike.
//
//===----------------------------------------------------------------------===//

#include <holdfast.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// -DSTRESS collects at every allocation.
#ifndef STRESS
#define STRESS 0
#endif

enum { SPACE_NODES = 2000 };

struct node {
  void *children[2];
  struct node *copy;
};

static struct node spaces[2][SPACE_NODES];
static struct node *space = spaces[0];
static size_t used;

static void evacuate(void **slot, void *context) {
  (void)context;
  struct node *node = *slot;
  if (!node)
    return;
  if (!node->copy) {
    space[used] = *node;
    node->copy = &space[used++];
  }
  *slot = node->copy;
}

static void collect(void) {
  struct node *old = space;
  space = old == spaces[0] ? spaces[1] : spaces[0];
  used = 0;
  holdfast_visit_roots(evacuate, NULL);
  for (size_t scanned = 0; scanned != used; ++scanned) {
    evacuate(&space[scanned].children[0], NULL);
    evacuate(&space[scanned].children[1], NULL);
  }
  memset(old, 0, sizeof spaces[0]);
}

struct node *allocate_node(void) {
  if (STRESS || used == SPACE_NODES)
    collect();
  if (used == SPACE_NODES) {
    fputs("out of memory\n", stderr);
    exit(EXIT_FAILURE);
  }
  return &space[used++];
}

void print_number(long number) { printf("%ld\n", number); }
