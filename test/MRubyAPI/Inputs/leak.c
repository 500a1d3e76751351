#include <mruby.h>
#include <mruby/array.h>

#ifdef LEAKS
mrb_value take(mrb_state *mrb, mrb_value array) {
  mrb_value last = mrb_ary_pop(mrb, array);
  mrb_value list = mrb_ary_new(mrb);
  mrb_ary_push(mrb, list, last);
  return list;
}
#endif
