/* A barrier is needed when a white object is stored in a black one. */

#include "configure/experiment.h"

static void experiment(mrb_state *mrb) {
  struct RObject *holder = new_object(mrb);
  mrb->gc.generational = true;
  mrb_full_gc(mrb);
  /* A new object has either white, by turns. */
  for (int cycle = 0; cycle < 3; ++cycle) {
    struct RObject *young = new_object(mrb);
    EXPECT(HF_MAY_BE_BLACK(holder) && !HF_MAY_BE_WHITE(holder));
    EXPECT(HF_MAY_BE_WHITE(young) && !HF_MAY_BE_BLACK(young));
    mrb_field_write_barrier(mrb, (struct RBasic *)holder,
                            (struct RBasic *)young);
    EXPECT(!HF_MAY_BE_WHITE(young) && !HF_MAY_BE_BLACK(young));
    mrb_full_gc(mrb);
  }
}
