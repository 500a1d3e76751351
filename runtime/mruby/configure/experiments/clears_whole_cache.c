/* Defining a method empties the VM's method cache, whatever the name. */

#include "configure/experiment.h"
#include "vm/frames.h"

static void experiment(mrb_state *mrb) {
  mrb_method_t method =
      mrb_method_search(mrb, mrb->object_class, mrb_intern_lit(mrb, "inspect"));
  for (int i = 0; i < MRB_METHOD_CACHE_SIZE; ++i)
    hf_plant_canary(&mrb->cache[i], 0, i);
  mrb_define_method_raw(mrb, mrb->object_class, nth_name(mrb, 0), method);
  for (int i = 0; i < MRB_METHOD_CACHE_SIZE; ++i)
    EXPECT(!hf_is_canary(&mrb->cache[i]));
}
