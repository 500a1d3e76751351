#include "example.h"

static int count;

void example_count(mrb_state *mrb) { count++; }

void example_notify(mrb_state *mrb, mrb_value listener) {
  mrb_funcall_id(mrb, listener, MRB_SYM_B(notify_of_example), 0);
}

char example_initial(mrb_state *mrb, const char *bytes, mrb_value listener) {
  example_notify(mrb, listener);
  return bytes[0];
}

static void tick(void *state) {
  example_notify((mrb_state *)state, mrb_nil_value());
}

void start(mrb_state *mrb) { timer_start(tick, mrb); }
