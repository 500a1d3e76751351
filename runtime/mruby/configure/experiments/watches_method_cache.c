/* Whatever gives a name a new meaning empties the VM's whole method cache. */

#include "configure/experiment.h"
#include "vm/frames.h"

static void plant(mrb_state *mrb) {
  for (int i = 0; i < MRB_METHOD_CACHE_SIZE; ++i)
    mrb->cache[i] = (struct mrb_cache_entry){.c = HF_CANARY_CLASS};
}

static void expect_cleared(mrb_state *mrb) {
  for (int i = 0; i < MRB_METHOD_CACHE_SIZE; ++i)
    EXPECT(!hf_canary_alive(&mrb->cache[i]));
  plant(mrb);
}

static mrb_value method(mrb_state *mrb, mrb_value self) {
  (void)mrb;
  return self;
}

static void experiment(mrb_state *mrb) {
  struct RClass *class_ = mrb_class_new(mrb, mrb->object_class);
  struct RClass *included = mrb_module_new(mrb),
                *prepended = mrb_module_new(mrb);
  plant(mrb);
  mrb_define_method(mrb, class_, "first", method, MRB_ARGS_NONE());
  expect_cleared(mrb);
  mrb_define_alias(mrb, class_, "second", "first");
  expect_cleared(mrb);
  mrb_undef_method(mrb, class_, "first");
  expect_cleared(mrb);
  mrb_include_module(mrb, class_, included);
  expect_cleared(mrb);
  mrb_prepend_module(mrb, class_, prepended);
  expect_cleared(mrb);
}
