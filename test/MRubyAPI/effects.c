// The table agrees with the library: each call below is made, and what it did
// to the arena is compared with what the table says of its wrapper.
//
// RUN: clang %{flags} %s -lmruby -lm -o %t && %t > %t.observed
// RUN: clang %{flags} -include %s -xc %{lib}/mruby-roots/probes.h -c \
// RUN:   -emit-llvm -o %t.bc
// RUN: opt -load-pass-plugin %{plugin} -passes='print<mruby-effects>' \
// RUN:   -disable-output %t.bc 2>&1 \
// RUN:   | sed -nE 's/^(call_[a-z_]*):.* grows=(no|yes).*/\1 \2/p' \
// RUN:   | diff %t.observed -

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/compile.h>
#include <mruby/hash.h>
#include <mruby/range.h>
#include <mruby/string.h>
#include <mruby/variable.h>
#include <stdio.h>

#define CALLS(X)                                                               \
  X(ary_new, mrb)                                                              \
  X(ary_entry, array, 0)                                                       \
  X(ary_push, mrb, array, string)                                              \
  X(ary_set, mrb, array, 0, string)                                            \
  X(ary_pop, mrb, array)                                                       \
  X(ary_shift, mrb, array)                                                     \
  X(ary_splat, mrb, array)                                                     \
  X(ary_join, mrb, array, string)                                              \
  X(ary_concat, mrb, array, array)                                             \
  X(assoc_new, mrb, array, string)                                             \
  X(hash_get, mrb, hash, array)                                                \
  X(hash_fetch, mrb, hash, array, string)                                      \
  X(hash_set, mrb, hash, array, string)                                        \
  X(hash_keys, mrb, hash)                                                      \
  X(hash_delete_key, mrb, hash, array)                                         \
  X(iv_set, mrb, hash, name, string)                                           \
  X(iv_get, mrb, hash, name)                                                   \
  X(iv_remove, mrb, hash, name)                                                \
  X(gv_set, mrb, name, string)                                                 \
  X(gv_get, mrb, name)                                                         \
  X(str_dup, mrb, string)                                                      \
  X(str_cat_str, mrb, string, string)                                          \
  X(str_to_cstr, mrb, string)                                                  \
  X(string_cstr, mrb, string)                                                  \
  X(intern_str, mrb, string)                                                   \
  X(sym_str, mrb, name)                                                        \
  X(range_new, mrb, string, string, FALSE)                                     \
  X(cptr_value, mrb, mrb)                                                      \
  X(class_get, mrb, "Array")                                                   \
  X(obj_classname, mrb, array)                                                 \
  X(obj_as_string, mrb, array)                                                 \
  X(inspect, mrb, array)                                                       \
  X(funcall, mrb, array, "dup", 0)                                             \
  X(yield, mrb, block, array)                                                  \
  X(define_method, mrb, mrb->object_class, "f", NULL, 0)                       \
  X(warn, mrb, "%v", array)                                                    \
  X(gc_register, mrb, array)                                                   \
  X(gc_protect, mrb, array)

static mrb_value array, hash, string, block;
static mrb_sym name;

#define DEFINE(function, ...)                                                  \
  void call_##function(mrb_state *mrb) { mrb_##function(__VA_ARGS__); }
CALLS(DEFINE)

int main(void) {
  mrb_state *mrb = mrb_open();
  mrb_gc_register(mrb, array = mrb_load_string(mrb, "%w[a b c d]"));
  mrb_gc_register(mrb, hash = mrb_load_string(mrb, "Hash.new { [] }"));
  mrb_gc_register(mrb, string = mrb_load_string(mrb, "'text'"));
  mrb_gc_register(mrb, block = mrb_load_string(mrb, "proc { [] }"));
  name = mrb_intern_lit(mrb, "@name");
#define OBSERVE(function, ...)                                                 \
  mrb_gc_arena_restore(mrb, 0);                                                \
  call_##function(mrb);                                                        \
  printf("call_" #function " %s\n", mrb_gc_arena_save(mrb) ? "yes" : "no");
  CALLS(OBSERVE)
  mrb_close(mrb);
  return 0;
}
