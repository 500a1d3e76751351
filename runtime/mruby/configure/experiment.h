/* Makes a program of a file in experiments/. It runs on a state with no gems.
 */

#ifndef HOLDFAST_RUNTIME_MRUBY_CONFIGURE_EXPERIMENT_H
#define HOLDFAST_RUNTIME_MRUBY_CONFIGURE_EXPERIMENT_H

#include "vm/heap.h"

#include <stdio.h>

/* Ends the experiment, which has then failed, unless the condition holds. */
#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))

static inline void fail(const char *condition) {
  fprintf(stderr, "expected %s\n", condition);
  _Exit(EXIT_FAILURE);
}

static void experiment(mrb_state *mrb);

static inline struct RObject *new_object(mrb_state *mrb) {
  return (struct RObject *)mrb_obj_alloc(mrb, MRB_TT_OBJECT, mrb->object_class);
}

/* A different symbol for each number, in no order. */
static inline mrb_sym nth_name(mrb_state *mrb, int number) {
  char name[32];
  snprintf(name, sizeof name, number % 2 ? "@v%d" : "@variable%d",
           number * 37 % 1009);
  return mrb_intern_cstr(mrb, name);
}

/* NOLINTNEXTLINE(misc-definitions-in-headers) */
int main(void) {
  mrb_state *mrb = hf_open_core();
  EXPECT(mrb);
  experiment(mrb);
  mrb_close(mrb);
  return EXIT_SUCCESS;
}

#endif
