/* A Float keeps every bit, though it may be on the heap for that. */

#include "configure/experiment.h"

#include <float.h>

static void experiment(mrb_state *mrb) {
  EXPECT(mrb_float(mrb_float_value(mrb, 1 + DBL_EPSILON)) > 1);
}
