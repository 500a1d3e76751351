/* Whatever gives a name a new meaning clears every line of the VM's method
 * cache that has the name. A new ancestor clears every line. A search uses
 * nothing of its state but that cache. */

#include "configure/experiment.h"
#include "vm/frames.h"

static void plant(mrb_state *mrb, const char *name) {
  for (int i = 0; i < MRB_METHOD_CACHE_SIZE; ++i)
    hf_plant_canary(&mrb->cache[i], name ? mrb_intern_cstr(mrb, name) : 0, i);
}

static void expect_cleared(mrb_state *mrb) {
  for (int i = 0; i < MRB_METHOD_CACHE_SIZE; ++i)
    EXPECT(!hf_is_canary(&mrb->cache[i]));
}

static mrb_value method(mrb_state *mrb, mrb_value self) {
  (void)mrb;
  return self;
}

static void experiment(mrb_state *mrb) {
  struct RClass *class_ = mrb_class_new(mrb, mrb->object_class);
  struct RClass *included = mrb_module_new(mrb),
                *prepended = mrb_module_new(mrb);
  plant(mrb, "first");
  mrb_define_method(mrb, class_, "first", method, MRB_ARGS_NONE());
  expect_cleared(mrb);
  static mrb_state blank;
  struct RClass *owner = mrb_class_new(mrb, class_);
  const mrb_method_t found =
      mrb_method_search_vm(&blank, &owner, mrb_intern_lit(mrb, "first"));
  EXPECT(!MRB_METHOD_UNDEF_P(found) && owner == class_);

  plant(mrb, "second");
  mrb_define_alias(mrb, class_, "second", "first");
  expect_cleared(mrb);
  plant(mrb, "first");
  mrb_undef_method(mrb, class_, "first");
  expect_cleared(mrb);

  const mrb_sym second = mrb_intern_lit(mrb, "second");
  if (HF_HAS_VISIBILITY) {
    plant(mrb, "second");
    mrb_funcall(mrb, mrb_obj_value(class_), "private", 1,
                mrb_symbol_value(second));
    expect_cleared(mrb);
  }
  /* Elsewhere the runtime wraps Module#remove_method. */
#if !HF_CLEARS_WHOLE_CACHE
  plant(mrb, "second");
  mrb_remove_method(mrb, class_, second);
  expect_cleared(mrb);
#endif

  plant(mrb, NULL);
  mrb_include_module(mrb, class_, included);
  expect_cleared(mrb);
  plant(mrb, NULL);
  mrb_prepend_module(mrb, class_, prepended);
  expect_cleared(mrb);
}
