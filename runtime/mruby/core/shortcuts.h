/* What the files that define shortcuts share. */

#ifndef HOLDFAST_RUNTIME_MRUBY_CORE_SHORTCUTS_H
#define HOLDFAST_RUNTIME_MRUBY_CORE_SHORTCUTS_H

#include "core/core.h"

#define DECLINED mrb_undef_value()

/* Not every shortcut needs every parameter. */
#define HF_UNUSED __attribute__((unused))
#define SHORTCUT(name)                                                         \
  static mrb_value name(HF_UNUSED hf_core_state *state,                        \
                        HF_UNUSED const hf_target *target,                     \
                        HF_UNUSED mrb_value self, HF_UNUSED mrb_value a,       \
                        HF_UNUSED mrb_value b, HF_UNUSED mrb_value c)

static inline mrb_value made(void *object) {
  return object ? mrb_obj_value(object) : DECLINED;
}

/* A list of these ends with an empty one. */
typedef struct {
  enum hf_builtin builtin;
  int argc;
  hf_shortcut shortcut;
} hf_shortcut_row;

#pragma GCC visibility push(hidden)
extern const hf_shortcut_row hf_array_shortcuts[], hf_string_shortcuts[];
#pragma GCC visibility pop

#endif
