/* Where a module is included, its constants are found in the module itself. */

#include "configure/experiment.h"

static void experiment(mrb_state *mrb) {
  struct RClass *module = mrb_module_new(mrb);
  struct RClass *class_ = mrb_class_new(mrb, mrb->object_class);
  mrb_define_const(mrb, module, "Name", mrb_true_value());
  mrb_include_module(mrb, class_, module);
  EXPECT(class_->super->iv != module->iv);
}
