/* A table of variables is sorted by symbol, and not hashed. */

#include "configure/experiment.h"

static int expect_ascending(mrb_state *mrb, mrb_sym name, mrb_value value,
                            void *last) {
  (void)mrb, (void)value;
  EXPECT(name > *(mrb_sym *)last);
  *(mrb_sym *)last = name;
  return 0;
}

static void experiment(mrb_state *mrb) {
  const mrb_value holder = mrb_obj_value(mrb_module_new(mrb));
  for (int i = 0; i < 50; ++i)
    mrb_iv_set(mrb, holder, nth_name(mrb, i), holder);
  mrb_iv_foreach(mrb, holder, expect_ascending, &(mrb_sym){0});
}
