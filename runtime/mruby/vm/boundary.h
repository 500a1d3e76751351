/* Declarations that compiled code shares with the runtime.
 *
 * The runtime's headers are compiled twice: with its sources, and with
 * inline/inline.c into bitcode. From that, mruby-aot takes the declaration of
 * every function that it calls, and the bodies of those that it inlines.
 *
 * The plugin roots pointers in an address space of their own, so there a value
 * or an object has another type than here. It is passed in the same way. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_BOUNDARY_H
#define HOLDFAST_RUNTIME_MRUBY_VM_BOUNDARY_H

#include "vm/values.h"

#ifdef HF_COMPILED_CODE

#define HF_HEAP __attribute__((address_space(1)))
typedef struct RBasic HF_HEAP *hf_value;

/* Only for its tag: an address that is held as an integer roots nothing. */
static inline uintptr_t hf_word(hf_value value) { return (uintptr_t)value; }
static inline struct RBasic HF_HEAP *hf_object(hf_value value) { return value; }

/* Clang leaves out a declaration that nothing uses. */
#define HF_ENTRY(result, name, ...)                                            \
  result name(__VA_ARGS__);                                                    \
  __attribute__((used)) static void *const name##_is_used = (void *)name

#else

#define HF_HEAP
typedef mrb_value hf_value;

static inline uintptr_t hf_word(hf_value value) { return value.w; }
static inline struct RBasic *hf_object(hf_value value) {
  return mrb_basic_ptr(value);
}

/* Declares a function that compiled code calls. */
#define HF_ENTRY(result, name, ...) result name(__VA_ARGS__)

#endif

/* For the slow path of a guard: the hot path around it keeps its registers. */
#define HF_RARE __attribute__((preserve_most, cold))

typedef struct RClass HF_HEAP *hf_class;

static inline bool hf_is_object(hf_value value) {
  return !(hf_word(value) & WORDBOX_IMMEDIATE_MASK) && hf_object(value);
}

/* The same where it is likely. A macro, so that the hints are on the caller's
 * own branches. */
#define HF_IS_OBJECT(value)                                                    \
  (HF_LIKELY(!(hf_word(value) & WORDBOX_IMMEDIATE_MASK)) &&                    \
   HF_LIKELY(hf_object(value)))

#endif
