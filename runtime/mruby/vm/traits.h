/* How this build of mruby differs from others. Most answers are in config.h,
 * which is written from the questions in configure/. These follow from them, or
 * from the build's options. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_TRAITS_H
#define HOLDFAST_RUNTIME_MRUBY_VM_TRAITS_H

#include "config.h"

/* The VM stops before its next instruction when a flag in its state is set. */
#ifdef MRB_USE_TASK_SCHEDULER
#define HF_IS_PREEMPTIVE 1
#define HF_PREEMPTION_OFFSET offsetof(mrb_state, task.switching)
#else
#define HF_IS_PREEMPTIVE 0
#define HF_PREEMPTION_OFFSET 0
#endif

/* The VM calls a function of the host's before each instruction, if one is set.
 */
#ifdef MRB_USE_DEBUG_HOOK
#define HF_HAS_HOOK 1
#define HF_HOOK_OFFSET offsetof(mrb_state, code_fetch_hook)
#else
#define HF_HAS_HOOK 0
#define HF_HOOK_OFFSET 0
#endif

/* Errors are C++ exceptions, and not jumps. */
#ifdef MRB_USE_CXX_EXCEPTION
#define HF_RAISES_BY_UNWINDING 1
#else
#define HF_RAISES_BY_UNWINDING 0
#endif

#define HF_MOST_VIRTUAL_IVARS                                                  \
  (!HF_FINDS_VARIABLES ? 0 : HF_HAS_SHAPES ? HF_MOST_SHAPED : UINT32_MAX)
#define HF_MOST_VIRTUAL_KEYS (HF_READS_HASHES ? HF_SMALL_HASH : 0)

#ifdef MRB_UTF8_STRING
#define HF_CHARACTERS_ARE_BYTES 0
#else
#define HF_CHARACTERS_ARE_BYTES 1
#endif

#ifdef MRB_USE_BIGINT
#define HF_HAS_BIG_INTEGERS 1
#else
#define HF_HAS_BIG_INTEGERS 0
#endif

#endif
