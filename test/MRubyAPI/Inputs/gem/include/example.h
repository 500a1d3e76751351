#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <mruby.h>
#include <mruby/presym.h>

MRB_BEGIN_DECL

void example_count(mrb_state *mrb);
void example_notify(mrb_state *mrb, mrb_value listener);
char example_initial(mrb_state *mrb, const char *bytes, mrb_value listener);

/// These are of libraries, and the gem gives `timer` a callback.
int zip_level(void);
void timer_start(void (*callback)(void *), void *data);
void timer_run(void);

MRB_END_DECL

#endif
