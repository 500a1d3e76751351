// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -DMRB_NO_BOXING
// RUN: %{verify} %s %{flags} -DRESTORE_IS_A_MACRO

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/string.h>
#include <stdio.h>

// As in mruby 4.
#ifdef RESTORE_IS_A_MACRO
#define mrb_gc_arena_save(mrb) ((mrb)->gc.arena_idx)
#define mrb_gc_arena_restore(mrb, index) ((mrb)->gc.arena_idx = (index))
#endif

static mrb_value dropped(mrb_state *mrb, mrb_value self) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value text = mrb_str_new_lit(mrb, "text");
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  return mrb_assoc_new(mrb, self, text);
}

mrb_value protected_again(mrb_state *mrb, mrb_value self) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value text = mrb_str_new_lit(mrb, "text");
  mrb_gc_arena_restore(mrb, arena);
  mrb_gc_protect(mrb, text);
  return mrb_assoc_new(mrb, self, text);
}

mrb_value made_before_the_save(mrb_state *mrb, mrb_int count) {
  mrb_value list = mrb_ary_new(mrb);
  int arena = mrb_gc_arena_save(mrb);
  while (count--) {
    mrb_ary_push(mrb, list, mrb_ary_new(mrb));
    mrb_gc_arena_restore(mrb, arena);
  }
  return list;
}

mrb_value made_after_the_save(mrb_state *mrb, mrb_int count) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value list = mrb_ary_new(mrb);
  while (count--) {
    mrb_ary_push(mrb, list, mrb_ary_new(mrb));
    mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  }
  return list;
}

mrb_value stored_first(mrb_state *mrb, mrb_value list) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value item = mrb_ary_new(mrb);
  mrb_ary_push(mrb, list, item);
  mrb_gc_arena_restore(mrb, arena);
  return mrb_assoc_new(mrb, item, item);
}

mrb_value element_of_dropped(mrb_state *mrb, mrb_value self) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value pair = mrb_assoc_new(mrb, mrb_ary_new(mrb), self);
  mrb_value first = mrb_ary_ref(mrb, pair, 0);
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  return mrb_assoc_new(mrb, first, self);
}

mrb_value stored_in_dropped(mrb_state *mrb, mrb_value self) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value list = mrb_ary_new(mrb), item = mrb_ary_new(mrb);
  mrb_ary_push(mrb, list, item);
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  return mrb_assoc_new(mrb, item, self);
}

void c_string(mrb_state *mrb, mrb_value string) {
  int arena = mrb_gc_arena_save(mrb);
  const char *text = mrb_str_to_cstr(mrb, string);
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  mrb_ary_new(mrb);
  puts(text);
}

// The VM roots a method's result at once. Other callers expect a root.
mrb_value method(mrb_state *mrb, mrb_value self) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value result = dropped(mrb, self);
  mrb_gc_arena_restore(mrb, arena);
  return result;
}

mrb_value exported(mrb_state *mrb, const char *text) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value result = mrb_str_new_cstr(mrb, text);
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  return result;
}

static mrb_value helper(mrb_state *mrb) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value result = mrb_ary_new(mrb);
  mrb_gc_arena_restore(mrb, arena);
  return result;
}

mrb_value caller_of_helper(mrb_state *mrb, mrb_value self) {
  mrb_value list = helper(mrb);
  return mrb_assoc_new(mrb, list, self); // finds: unrooted-use
}

// This has a method's type, but no VM is there to root its result.
mrb_value not_a_method(mrb_state *mrb, mrb_value item) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value pair = mrb_assoc_new(mrb, item, item);
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  return pair;
}
