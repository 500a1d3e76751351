/* The object that stands for a break or a return while ensure clauses run. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_BREAKS_H
#define HOLDFAST_RUNTIME_MRUBY_VM_BREAKS_H

#include "vm/heap.h"

typedef struct {
  ptrdiff_t depth; /* Of the callinfo that it leaves. */
  mrb_value value;
} hf_break;

/* The depth is -1 for any other value, such as a jump within a frame. */
static inline hf_break hf_read_break(mrb_value object) {
#if HF_BREAKS_BY_DEPTH
  struct RBreak *found = mrb_ptr(object);
  if (mrb_break_p(object) && !found->flags)
    return (hf_break){(ptrdiff_t)found->ci_break_index,
                      mrb_break_value_get(found)};
#endif
  return (hf_break){-1, object};
}

/* Fills a new object. */
static inline void hf_write_break(HF_UNUSED struct RBasic *object,
                                  HF_UNUSED hf_break leaving) {
#if HF_BREAKS_BY_DEPTH
  struct RBreak *made = (struct RBreak *)object;
  made->ci_break_index = leaving.depth;
  mrb_break_value_set(made, leaving.value);
#endif
}

#endif
