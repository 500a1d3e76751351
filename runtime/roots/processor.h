//===- processor.h - What the stack walker knows of each processor --------===//
//
// The run-time half of lib/Target's table.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_RUNTIME_ROOTS_PROCESSOR_H
#define HOLDFAST_RUNTIME_ROOTS_PROCESSOR_H

#include <stdint.h>

// FRAME_POINTER     is DWARF's number for that register.
// LINK_IS_AT_TOP    says that a frame's link is just below the caller's stack.
// UNSIGNED_RETURN   keeps a function from signing its return address.
// strip_signature   makes a plain address of a saved return address.

#if defined(__x86_64__)

enum { FRAME_POINTER = 6, LINK_IS_AT_TOP = 1 };
#define UNSIGNED_RETURN

static inline uintptr_t strip_signature(uintptr_t address) { return address; }

#elif defined(__aarch64__)

enum { FRAME_POINTER = 29, LINK_IS_AT_TOP = 0 };
#define UNSIGNED_RETURN __attribute__((target("branch-protection=bti")))

static inline uintptr_t strip_signature(uintptr_t address) {
  register uintptr_t link __asm__("x30") = address;
  // This is xpaclri, which does nothing where addresses cannot be signed.
  __asm__("hint #7" : "+r"(link));
  return link;
}

#else
#error "Holdfast cannot walk the stack of this processor"
#endif

#endif // HOLDFAST_RUNTIME_ROOTS_PROCESSOR_H
