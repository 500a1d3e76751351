//===- heap.h - A generational heap that threads share --------------------===//

#ifndef HEAP_H
#define HEAP_H

#include <holdfast.h>

#include <stdint.h>

// -DSTRESS collects at every allocation.
#ifndef STRESS
#define STRESS 0
#endif

enum { NURSERY_OBJECTS = 1 << 12 };

typedef struct object HOLDFAST_REF *ref;

struct object {
  long value;
  ref fields[2];
  /// The collector's own: where the object has moved to.
  struct object *copy;
};

extern struct object nursery[NURSERY_OBJECTS];
/// A root, through which threads find what they share.
extern ref shared;

/// The object's fields are null.
HOLDFAST_ALLOCATOR ref allocate(long value);
/// Notes that a field outside the nursery may point into it.
HOLDFAST_LEAF void remember(void **field);
HOLDFAST_LEAF void print_statistics(void);

static inline int is_young(uintptr_t address) {
  return address - (uintptr_t)nursery < sizeof nursery;
}

/// Every store of a reference into an object goes through this.
HOLDFAST_WRITE_BARRIER("fresh,immediate")
static inline void write_field(ref object, ref HOLDFAST_REF *field, ref value) {
  *(ref *)field = value;
  if (is_young((uintptr_t)value) && !is_young((uintptr_t)object))
    remember((void **)field);
}

#endif // HEAP_H
