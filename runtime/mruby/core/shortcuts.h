/* What the files that define shortcuts share. */

#ifndef HOLDFAST_RUNTIME_MRUBY_CORE_SHORTCUTS_H
#define HOLDFAST_RUNTIME_MRUBY_CORE_SHORTCUTS_H

#include "core/core.h"

#define DECLINED mrb_undef_value()

#define DEFINE_SHORTCUT(name)                                                  \
  mrb_value hf_shortcut_##name(                                                \
      HF_UNUSED hf_core_state *state, HF_UNUSED const hf_target *target,       \
      HF_UNUSED mrb_value self, HF_UNUSED mrb_value a, HF_UNUSED mrb_value b,  \
      HF_UNUSED mrb_value c)

#pragma GCC visibility push(hidden)
#define BUILTIN(id, owner, names, clauses) clauses
#define SHORTCUT(name, argc) DEFINE_SHORTCUT(name);
#include "abi/core_methods.def"
#pragma GCC visibility pop

/* A negative index counts from the end. */
static inline mrb_int from_start(mrb_int index, mrb_int size) {
  return index < 0 ? index + size : index;
}

/* Whether a value is a Range of Integers that starts within so many elements.
 * If so, gives its start and the count of those that it covers. */
static inline bool covers(mrb_value value, mrb_int size, mrb_value *start,
                          mrb_value *count) {
  const mrb_value *ends =
      mrb_range_p(value) ? hf_range_ends(mrb_range_raw_ptr(value)) : NULL;
  if (!ends || !mrb_fixnum_p(ends[0]) || !mrb_fixnum_p(ends[1]))
    return false;
  const mrb_int first = from_start(mrb_fixnum(ends[0]), size);
  mrb_int end = from_start(mrb_fixnum(ends[1]), size);
  end = end >= size ? size : end + !mrb_range_raw_ptr(value)->excl;
  if (first < 0 || first >= size || end < first)
    return false;
  *start = mrb_fixnum_value(first);
  *count = mrb_fixnum_value(end - first);
  return true;
}

static inline mrb_value made(void *object) {
  return object ? mrb_obj_value(object) : DECLINED;
}

#endif
