/* For a host of compiled Ruby: stopping a script, and a faster allocator. */

#ifndef HOLDFAST_MRUBY_H
#define HOLDFAST_MRUBY_H

#include <mruby.h>
#include <mruby/data.h>
#include <mruby/variable.h>

/* The functions that stop a script need no library, so they also serve a host
 * that loads its compiled code from shared objects. */

/* Belongs to one state, and lasts until mrb_close. Its members are private. */
typedef struct holdfast_interrupter {
  mrb_data_type type;
  void (*set)(struct holdfast_interrupter *, mrb_bool is_pending);
} holdfast_interrupter;

/* Null until compiled code has been loaded into the state. Like mruby's own
 * functions, this is only for the thread that is using the state. */
static inline holdfast_interrupter *holdfast_get_interrupter(mrb_state *mrb) {
  const mrb_value owner = mrb_gv_get(mrb, mrb_intern_lit(mrb, "_hf0"));
  return mrb_nil_p(owner) ? NULL : (holdfast_interrupter *)DATA_TYPE(owner);
}

/* Makes the code that is running, or else the next to run, raise an Exception
 * with the message "interrupted". A signal handler or any thread may call it.
 */
static inline void holdfast_interrupt(holdfast_interrupter *interrupter) {
  interrupter->set(interrupter, TRUE);
}

/* Takes back an interrupt that has not been raised yet. */
static inline void
holdfast_cancel_interrupt(holdfast_interrupter *interrupter) {
  interrupter->set(interrupter, FALSE);
}

#ifdef __cplusplus
extern "C" {
#endif

/* An allocator that suits mruby, for one thread at a time. Its functions are in
 * every archive that -B makes. Null stands for malloc, and is what you get
 * where there can be no pool. */
typedef struct holdfast_pool holdfast_pool;
holdfast_pool *holdfast_new_pool(void);

/* Like realloc, but a size of 0 frees. It also takes memory from malloc. */
void *holdfast_reallocate(holdfast_pool *pool, void *memory, size_t size);

/* Gives its memory back to the system, once its states have been closed. */
void holdfast_free_pool(holdfast_pool *pool);

#ifdef __cplusplus
}
#endif

#endif
