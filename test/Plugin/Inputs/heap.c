//===- heap.c - A collector that exposes every missing root ---------------===//
//
// It collects at every allocation, and poisons what it leaves behind. $HEAP
// says which kind it is:
//
//   moving   copies what holdfast_visit_roots reaches
//   arena    keeps what the state's arena reaches, and moves the arena
//   none     never collects
//
// Each thread has a heap of its own. heap.ll declares these functions.
//
//===----------------------------------------------------------------------===//

#include "holdfast.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEAP_OBJECTS = 1 << 18, IMMEDIATE_MASK = 7, POISON = 0xd8 };

struct object {
  int64_t value;
  struct object *fields[2];
  /// The copy, or for a marked object itself.
  struct object *forward;
};

/// Has the offsets that the arena lowering assumes by default.
struct state {
  char padding[216];
  struct object **arena;
  int capacity;
  int index;
};

static __thread struct state state;
static __thread struct object *objects, *next;
/// The objects that were live at the last collection, or made since.
static __thread struct object **known;
static __thread size_t known_count;

static int heap_is(const char *kind) {
  const char *chosen = getenv("HEAP");
  return strcmp(chosen ? chosen : "moving", kind) == 0;
}

__attribute__((noreturn)) static void fail(const char *problem) {
  printf("%s\n", problem);
  exit(1);
}

static int is_object(const struct object *reference) {
  return reference && ((uintptr_t)reference & IMMEDIATE_MASK) == 0;
}

static void check(const struct object *object) {
  if (object < objects || object >= next ||
      (object - objects) * sizeof *object !=
          (uintptr_t)object - (uintptr_t)objects ||
      (uint8_t)((uintptr_t)object->forward >> 56) == POISON)
    fail("stale reference");
}

static struct object *take(void) {
  if (!objects) {
    objects = next = calloc(HEAP_OBJECTS, sizeof *objects);
    known = (struct object **)calloc(HEAP_OBJECTS, sizeof *known);
  }
  if (next == objects + HEAP_OBJECTS)
    fail("out of memory");
  return known[known_count++] = next++;
}

static void trace(void **slot, void *moves) {
  struct object *object = *slot;
  if (!is_object(object))
    return;
  check(object);
  if (!object->forward) {
    struct object *kept = object;
    if (moves) {
      kept = take();
      *kept = *object;
      kept->forward = kept;
    }
    object->forward = kept;
    trace((void **)&kept->fields[0], moves);
    trace((void **)&kept->fields[1], moves);
  }
  *slot = object->forward;
}

/// A root's metadata points to the index of its word that is a reference, if
/// its first word is not zero.
static void trace_root(void **slot, const void *metadata, void *moves) {
  if (!metadata)
    trace(slot, moves);
  else if (*slot)
    trace(slot + *(const int *)metadata, moves);
}

void holdfast_arena_grow(struct state *s, int capacity) {
  size_t size = sizeof *s->arena;
  void *arena = memset(malloc(capacity * size + 1), POISON, capacity * size);
  if (s->arena) {
    memcpy(arena, (void *)s->arena, s->index * size);
    memset((void *)s->arena, POISON, s->capacity * size);
    free((void *)s->arena);
  }
  s->arena = (struct object **)arena;
  s->capacity = capacity;
}

struct state *get_state(void) { return &state; }

void collect(void) {
  if (heap_is("none"))
    return;
  if (heap_is("arena")) {
    if (state.index > state.capacity)
      fail("arena overrun");
    for (int i = 0; i != state.index; ++i) {
      if (state.arena[i] && !is_object(state.arena[i]))
        fail("immediate in the arena");
      trace((void **)&state.arena[i], NULL);
    }
    holdfast_arena_grow(&state, state.capacity);
  } else if (getenv("INNERMOST")) {
    holdfast_visit_innermost_frames(trace, &state);
  } else {
    holdfast_visit_roots_with_metadata(trace_root, &state);
  }

  size_t live = 0;
  for (size_t i = 0; i != known_count; ++i) {
    struct object *object = known[i];
    if (object->forward == object) {
      object->forward = NULL;
      known[live++] = object;
    } else {
      memset(object, POISON, sizeof *object);
    }
  }
  known_count = live;
}

/// Like mruby's allocator, this leaves the new object in the arena.
struct object *allocate(int64_t value) {
  collect();
  struct object *object = take();
  *object = (struct object){.value = value};
  if (heap_is("arena")) {
    if (state.index == state.capacity)
      holdfast_arena_grow(&state, state.index + 1);
    state.arena[state.index++] = object;
  }
  return object;
}

/// Depends on an object's value and its fields', but on no address.
int64_t digest(const struct object *reference) {
  if (!is_object(reference))
    return (int64_t)reference;
  check(reference);
  uint64_t sum = reference->value;
  for (int i = 0; i != 2; ++i)
    if (is_object(reference->fields[i])) {
      check(reference->fields[i]);
      sum += (uint64_t)reference->fields[i]->value * (i ? 10000 : 100);
    }
  return (int64_t)sum;
}

/// Leans on its caller for a root, as mruby's C functions do.
int64_t collect_and_digest(const struct object *reference) {
  int64_t before = digest(reference);
  collect();
  return heap_is("moving") ? before : digest(reference);
}

/// Reads a reference from the caller's memory after a collection.
int64_t collect_and_load(struct object **slot) {
  collect();
  return digest(*slot);
}

int64_t call_back(int64_t (*function)(struct state *, struct object *),
                  struct object *argument) {
  volatile int64_t result = function(&state, argument);
  return result;
}

int64_t collect_variadic(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  double number = __builtin_va_arg(list, double);
  __builtin_va_end(list);
  collect();
  return (int64_t)number + count;
}

void collect_and_jump(jmp_buf *buffer) {
  collect();
  _longjmp(*buffer, 1);
}

void *__cxa_allocate_exception(size_t size);
void __cxa_throw(void *exception, const void *type, void (*destroy)(void *));
extern const char _ZTIi[];

void collect_and_throw_if(int64_t condition) {
  collect();
  if (condition)
    __cxa_throw(__cxa_allocate_exception(sizeof(int)), _ZTIi, NULL);
}

int64_t count_objects(void) { return (int64_t)known_count; }
int64_t get_arena_index(void) { return state.index; }
void print(int64_t number) { printf("%lld\n", (long long)number); }
void print_digest(const struct object *reference) { print(digest(reference)); }
/// Hides a number from the optimiser.
int64_t opaque(int64_t number) { return number; }

/// For a front end whose references are plain pointers.
struct object *allocate_plain(int64_t value) { return allocate(value); }
void print_plain(const struct object *reference) { print_digest(reference); }

/// Checks that no frame is left, and empties the heap.
void reset(void) {
  if (state.index != 0 || holdfast_root_top != holdfast_root_begin)
    fail("unbalanced frames");
  holdfast_arena_grow(&state, 0);
  next = objects;
  known_count = 0;
}
