/* The headers of mruby's objects, and its allocator. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_HEAP_H
#define HOLDFAST_RUNTIME_MRUBY_VM_HEAP_H

#include "vm/values.h"

#include <stdlib.h>

/* An object's header ends with a word, of its type, colour and flags. */
#define HF_HEADER_WORD (sizeof(struct RBasic) - sizeof(void *))

static inline uint32_t hf_header_of(const void *object) {
  uint32_t word;
  memcpy(&word, (const char *)object + HF_HEADER_WORD, sizeof word);
  return word;
}

#define HF_HEADER(...) hf_header_of(&(struct RBasic){__VA_ARGS__})
#define HF_FLAG_SHIFT __builtin_ctz(HF_HEADER(.flags = 1))
#if HF_HAS_FROZEN_FIELD
#define HF_FROZEN_BIT HF_HEADER(.frozen = 1)
#else
#define HF_FROZEN_BIT HF_HEADER(.flags = MRB_FL_OBJ_IS_FROZEN)
#endif

#if HF_HAS_SHAPES
#define HF_SHAPED MRB_FL_OBJ_SHAPED
#else
#define HF_SHAPED 0
#endif

#if HF_HAS_COLOR
#define HF_COLOUR color
#elif HF_HAS_GCCOLOR
#define HF_COLOUR gccolor
#else
#define HF_COLOUR gc_color
#endif

enum { HF_BLACK = 4, HF_WHITE = 3 };

/* Macros, since compiled code has objects in an address space of their own. */
#define HF_MAY_BE_BLACK(object)                                                \
  (!HF_READS_COLOURS || (object)->HF_COLOUR == HF_BLACK)
#define HF_MAY_BE_WHITE(object)                                                \
  (!HF_READS_COLOURS || ((object)->HF_COLOUR & HF_WHITE))

/* Whether mrb_incremental_gc does nothing. */
static inline bool hf_is_held_off(const mrb_gc *gc) {
#if HF_HAS_AUTO_STEP
  if (!gc->auto_step)
    return true;
#endif
  return gc->disabled || gc->iterating;
}

/* The state's allocator, which unlike mrb_realloc never collects. */
static inline void *hf_reallocate(mrb_state *mrb, void *memory, size_t size) {
#if HF_HAS_GLOBAL_ALLOCATOR
  (void)mrb;
  return mrb_basic_alloc_func(memory, size);
#else
  return mrb->allocf(mrb, memory, size, mrb->allocf_ud);
#endif
}

/* The C library's allocator, as mruby would call it. */
static inline void *hf_use_malloc(void *memory, size_t size) {
  if (size)
    return realloc(memory, size);
  free(memory);
  return NULL;
}

#if HF_HAS_GLOBAL_ALLOCATOR
static inline mrb_state *hf_open_core(void) { return mrb_open_core(); }
#else
static inline void *hf_plain_allocf(mrb_state *mrb, void *memory, size_t size,
                                    void *data) {
  (void)mrb, (void)data;
  return hf_use_malloc(memory, size);
}

static inline mrb_state *hf_open_core(void) {
  return mrb_open_core(hf_plain_allocf, NULL);
}
#endif

/* Each time that the collector marks the roots, it clears the VM's stack above
 * the top frame. No frame reaches this, the last slot. */
static inline mrb_value *hf_last_slot(const mrb_state *mrb) {
  return mrb->root_c->stend - 1;
}

#endif
