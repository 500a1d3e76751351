/* Catching and throwing mruby's errors, which may be jumps or C++ exceptions.
 */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_TRY_H
#define HOLDFAST_RUNTIME_MRUBY_VM_TRY_H

#include <mruby.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(hidden)

typedef void hf_work(mrb_state *, void *context);

/* Returns false if the work raises. Only the state's handler is restored. */
bool hf_try(mrb_state *mrb, hf_work *work, void *context);
/* Goes to the state's handler. */
__attribute__((noreturn)) void hf_throw(mrb_state *mrb);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
