/* A Float keeps every bit, and is on the heap for that if it is extreme. */

#include "configure/experiment.h"

#include <float.h>

static void experiment(mrb_state *mrb) {
  EXPECT(mrb_float(mrb_float_value(mrb, 1 + DBL_EPSILON)) > 1);
  EXPECT(!mrb_immediate_p(mrb_float_value(mrb, DBL_MAX)));
}
