// What the hosts in these tests share.

#ifndef HOLDFAST_TEST_HOST_H
#define HOLDFAST_TEST_HOST_H

// Debian's mruby ships no table of symbols.
#ifndef MRB_NO_PRESYM
#define MRB_NO_PRESYM
#endif

#include <mruby.h>
#include <mruby/compile.h>
#include <mruby/string.h>
#include <stdio.h>

// Prints the pending error and clears it, or else prints the value.
static inline void show(mrb_state *mrb, mrb_value value) {
  if (!mrb->exc) {
    puts(mrb_str_to_cstr(mrb, mrb_inspect(mrb, value)));
    return;
  }
  value = mrb_obj_value(mrb->exc);
  mrb_gc_protect(mrb, value);
  mrb->exc = NULL;
  printf("raised %s", mrb_str_to_cstr(mrb, mrb_obj_as_string(mrb, value)));
  printf(" (%s)\n", mrb_obj_classname(mrb, value));
}

// Interprets a script, and shows its result.
static inline void run(mrb_state *mrb, const char *script) {
  show(mrb, mrb_load_string(mrb, script));
}

// Calls a top-level method with one integer.
static inline mrb_value call(mrb_state *mrb, const char *name, mrb_int n) {
  return mrb_funcall(mrb, mrb_top_self(mrb), name, 1, mrb_int_value(mrb, n));
}

#endif
