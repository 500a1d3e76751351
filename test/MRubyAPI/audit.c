// These stand in for mruby's own source. The audit lists what each body does
// and its row in the table leaves out.
//
// RUN: not mruby-roots audit %s -- %{flags} \
// RUN:   | FileCheck %s --implicit-check-not=mrb_

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/string.h>
#include <mruby/variable.h>

static void hook(mrb_state *mrb, mrb_value value) { mrb_inspect(mrb, value); }

// CHECK: mrb_ary_modify: has-no-barrier
void mrb_ary_modify(mrb_state *mrb, struct RArray *array) {}

// CHECK: mrb_ary_push: grows-arena
// CHECK: mrb_ary_push: runs-ruby, through hook
void mrb_ary_push(mrb_state *mrb, mrb_value list, mrb_value value) {
  hook(mrb, value);
}

// CHECK: mrb_gv_get: moves-stack
mrb_value mrb_gv_get(mrb_state *mrb, mrb_sym name) {
  mrb->c->stbase = NULL;
  return mrb_nil_value();
}

// CHECK: mrb_str_dump: resizes-2
mrb_value mrb_str_dump(mrb_state *mrb, mrb_value text) {
  mrb_str_modify(mrb, mrb_str_ptr(text));
  return mrb_str_new_lit(mrb, "");
}

// CHECK: mrb_str_intern: allocates, through mrb_ary_new
// CHECK: mrb_str_intern: grows-arena
// CHECK: mrb_str_intern: returns-object
mrb_value mrb_str_intern(mrb_state *mrb, mrb_value text) {
  return mrb_ary_new(mrb);
}

// One does what its row says, and one has an exception in the table.
mrb_value mrb_ary_new(mrb_state *mrb) { return mrb_ary_new_capa(mrb, 0); }
mrb_value mrb_exc_new_str(mrb_state *mrb, struct RClass *kind, mrb_value text) {
  return mrb_inspect(mrb, text);
}

// CHECK: mrb_brand_new: unlisted, allocates result=fresh grows=yes
mrb_value mrb_brand_new(mrb_state *mrb) { return mrb_ary_new(mrb); }
