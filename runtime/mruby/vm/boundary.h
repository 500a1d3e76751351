/* Declarations that compiled code shares with the runtime.
 *
 * The runtime's headers are compiled twice: with its sources, and with
 * inline/inline.c into bitcode. From that, mruby-aot takes the declaration of
 * every function that it calls, and the bodies of those that it inlines.
 *
 * The plugin roots pointers in an address space of their own, so there an
 * object has another type than here. It is passed in the same way.
 *
 * An hf_value is a whole value. An hf_reference is as much of one as the plugin
 * roots, and is only for functions that are inlined. Where values are words,
 * the two are the same. Where they are not, compiled code's hf_reference is
 * null for every immediate. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_BOUNDARY_H
#define HOLDFAST_RUNTIME_MRUBY_VM_BOUNDARY_H

#include "vm/values.h"

#ifdef HF_COMPILED_CODE

#define HF_HEAP __attribute__((address_space(1)))
typedef struct RBasic HF_HEAP *hf_reference;

static inline struct RBasic HF_HEAP *hf_object(hf_reference value) {
  return value;
}

#if HF_BOXES_VALUES
typedef hf_reference hf_value;

/* Only for its tag: an address that is held as an integer roots nothing. */
static inline uintptr_t hf_word(hf_reference value) { return (uintptr_t)value; }
static inline hf_value hf_value_of(hf_reference value) { return value; }
#else
typedef mrb_value hf_value;

/* Only for a call that cannot collect. Any immediate becomes nil. */
static inline hf_value hf_value_of(hf_reference value) {
  return (mrb_value){.value.i = (mrb_int)value,
                     .tt = value ? value->tt : MRB_TT_FALSE};
}
#endif

/* Clang leaves out a declaration that nothing uses. */
#define HF_ENTRY(result, name, ...)                                            \
  result name(__VA_ARGS__);                                                    \
  __attribute__((used)) static void *const name##_is_used = (void *)name

#else

#define HF_HEAP
typedef mrb_value hf_value, hf_reference;

static inline struct RBasic *hf_object(hf_reference value) {
  return mrb_basic_ptr(value);
}

#if HF_BOXES_VALUES
static inline uintptr_t hf_word(hf_reference value) { return value.w; }
#endif

/* Declares a function that compiled code calls. */
#define HF_ENTRY(result, name, ...) result name(__VA_ARGS__)

#endif

/* For the slow path of a guard: the hot path around it keeps its registers. */
#define HF_RARE __attribute__((preserve_most, cold))

typedef struct RClass HF_HEAP *hf_class;

/* HF_IS_OBJECT is hf_is_object where that is likely. It is a macro, so that the
 * hints are on the caller's own branches. */
#if HF_BOXES_VALUES
static inline bool hf_is_object(hf_reference value) {
  return !(hf_word(value) & WORDBOX_IMMEDIATE_MASK) && hf_object(value);
}

#define HF_IS_OBJECT(value)                                                    \
  (HF_LIKELY(!(hf_word(value) & WORDBOX_IMMEDIATE_MASK)) &&                    \
   HF_LIKELY(hf_object(value)))
#else
static inline bool hf_is_object(hf_reference value) {
#ifdef HF_COMPILED_CODE
  return value;
#else
  return !mrb_immediate_p(value);
#endif
}

#define HF_IS_OBJECT(value) HF_LIKELY(hf_is_object(value))
#endif

#endif
