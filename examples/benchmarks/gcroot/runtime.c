//===- runtime.c - The collector that the benchmarks share ----------------===//
//
// program [SIZE]
//
// The programs beside this file are what a simple front end writes for LLVM's
// own "shadow-stack" strategy: a plain `ptr` slot for each variable and
// temporary, the C convention, and a call for each allocation. With -DHOLDFAST,
// this file asks Holdfast for the roots. With -DSTRESS, it collects at every
// allocation.
//
//===----------------------------------------------------------------------===//

#include <holdfast.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef STRESS
#define STRESS 0
#endif

enum { SPACE_OBJECTS = 1 << 16, DEFAULT_SIZE = 20, POISON = 0xd8 };

struct object {
  union {
    long integer;
    void *fields[2];
  };
  /// A moved object has its copy in the first field.
  enum { INTEGER, PAIR, MOVED } kind;
};

static struct object spaces[2][SPACE_OBJECTS];
static struct object *space = spaces[0], *next = spaces[0];

static void evacuate(void **slot, void *context) {
  (void)context;
  struct object *object = *slot;
  if (!object)
    return;
  if (object->kind != MOVED) {
    *next = *object;
    object->kind = MOVED;
    object->fields[0] = next++;
  }
  *slot = object->fields[0];
}

#ifdef HOLDFAST
static void visit_roots(void) { holdfast_visit_roots(evacuate, NULL); }
#else
struct frame {
  struct frame *caller;
  const int *root_count;
  void *roots[];
} *llvm_gc_root_chain;

static void visit_roots(void) {
  for (struct frame *f = llvm_gc_root_chain; f; f = f->caller)
    for (int i = 0; i != *f->root_count; ++i)
      evacuate(&f->roots[i], NULL);
}
#endif

__attribute__((noinline)) static void collect(void) {
  struct object *old = space, *old_end = next;
  next = space = old == spaces[0] ? spaces[1] : spaces[0];
  visit_roots();
  for (struct object *scanned = space; scanned != next; ++scanned)
    if (scanned->kind == PAIR) {
      evacuate(&scanned->fields[0], NULL);
      evacuate(&scanned->fields[1], NULL);
    }
  if (STRESS)
    memset(old, POISON, (old_end - old) * sizeof *old);
  if (next == space + SPACE_OBJECTS) {
    fputs("out of memory\n", stderr);
    exit(EXIT_FAILURE);
  }
}

static struct object *allocate(void) {
  if (STRESS || next == space + SPACE_OBJECTS)
    collect();
  return next++;
}

struct object *make_integer(long integer) {
  struct object *object = allocate();
  object->integer = integer;
  object->kind = INTEGER;
  return object;
}

/// The caller sets the fields.
struct object *make_pair(void) {
  struct object *object = allocate();
  object->kind = PAIR;
  return object;
}

long run(long size);

int main(int argc, char **argv) {
  printf("%ld\n", run(argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_SIZE));
}
