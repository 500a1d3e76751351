/* No object is freed without the last slot of the VM's stack being cleared. */

#include "configure/experiment.h"

static void experiment(mrb_state *mrb) {
  for (int kind = 0; kind < 3; ++kind) {
    mrb_funcall(mrb, mrb_obj_value(mrb_module_get(mrb, "GC")),
                "generational_mode=", 1, mrb_bool_value(kind));
    const struct RObject *garbage = new_object(mrb);
    mrb_gc_arena_restore(mrb, 0);
    *hf_last_slot(mrb) = mrb_undef_value();
    while (garbage->tt != MRB_TT_FREE)
      (kind == 2 ? mrb_full_gc : mrb_incremental_gc)(mrb);
    EXPECT(!mrb_undef_p(*hf_last_slot(mrb)));
  }
}
