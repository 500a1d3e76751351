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

static inline mrb_value made(void *object) {
  return object ? mrb_obj_value(object) : DECLINED;
}

#endif
