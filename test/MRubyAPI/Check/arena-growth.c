// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -xc++

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/error.h>
#include <mruby/hash.h>
#include <mruby/string.h>

void no_restore(mrb_state *mrb, mrb_value list, int count) {
  while (count--) // finds: arena-growth
    mrb_ary_push(mrb, list, mrb_ary_new(mrb));
}

void restore_after_the_loop(mrb_state *mrb, mrb_value block, int count) {
  int arena = mrb_gc_arena_save(mrb);
  while (count--) // finds: arena-growth
    mrb_funcall(mrb, block, "call", 0);
  mrb_gc_arena_restore(mrb, arena);
}

void restore_skipped(mrb_state *mrb, mrb_value list, int count) {
  int arena = mrb_gc_arena_save(mrb);
  while (count--) { // finds: arena-growth
    mrb_ary_push(mrb, list, mrb_ary_new(mrb));
    if (count % 2)
      continue;
    mrb_gc_arena_restore(mrb, arena);
  }
}

void save_too_late(mrb_state *mrb, int count) {
  while (count--) { // finds: arena-growth
    mrb_ary_new(mrb);
    int arena = mrb_gc_arena_save(mrb);
    mrb_gc_arena_restore(mrb, arena);
  }
}

void restored(mrb_state *mrb, mrb_value list, int count) {
  while (count--) {
    int arena = mrb_gc_arena_save(mrb);
    mrb_ary_push(mrb, list, mrb_ary_new(mrb));
    mrb_gc_arena_restore(mrb, arena);
  }
}

// A true result may be an object, and so leaves an entry. A false one is not.
int all_equal(mrb_state *mrb, mrb_value *values, int count) {
  while (count--) // finds: arena-growth
    if (!mrb_equal(mrb, values[0], values[count]))
      return 0;
  return 1;
}

int any_equal(mrb_state *mrb, mrb_value *values, int count) {
  while (count--)
    if (mrb_equal(mrb, values[0], values[count]))
      return 1;
  return 0;
}

int any_true(mrb_state *mrb, mrb_value block, int count) {
  while (count--)
    if (mrb_test(mrb_funcall(mrb, block, "call", 0)))
      return 1;
  return 0;
}

mrb_value made_once(mrb_state *mrb, int count) {
  mrb_value list = mrb_nil_value();
  while (count--) {
    if (mrb_nil_p(list))
      list = mrb_ary_new(mrb);
    mrb_ary_push(mrb, list, mrb_fixnum_value(count));
  }
  return list;
}

void few_turns(mrb_state *mrb, mrb_value list) {
  for (int i = 0; i < 4; i++)
    mrb_ary_push(mrb, list, mrb_ary_new(mrb));
}

void few_turns_many_times(mrb_state *mrb, mrb_value list) {
  for (int n = 0; n < 1000; n++) // finds: arena-growth
    for (int i = 0; i < 4; i++)
      mrb_ary_push(mrb, list, mrb_ary_new(mrb));
}

void one_turn(mrb_state *mrb, mrb_func_t body, mrb_value data) {
  for (mrb_bool done = FALSE; !done; done = TRUE)
    mrb_protect(mrb, body, data, &done);
}

void roots_of_a_c_array(mrb_state *mrb, mrb_value *arguments, int count) {
  for (int i = 0; i < count; i++)
    arguments[i] = mrb_ary_new(mrb);
}

static void append(mrb_state *mrb, mrb_value list) {
  mrb_ary_push(mrb, list, mrb_ary_new(mrb));
}

static void append_cleanly(mrb_state *mrb, mrb_value list) {
  int arena = mrb_gc_arena_save(mrb);
  append(mrb, list);
  mrb_gc_arena_restore(mrb, arena);
}

void through_helpers(mrb_state *mrb, mrb_value list, int count) {
  for (int i = 0; i < count; i++) // finds: arena-growth
    append(mrb, list);
  for (int i = 0; i < count; i++)
    append_cleanly(mrb, list);
}

void protects(mrb_state *mrb, mrb_value list) {
  while (RARRAY_LEN(list) > 0) // finds: arena-growth
    mrb_gc_protect(mrb, mrb_ary_pop(mrb, list));
}

void default_proc(mrb_state *mrb, mrb_value hash, int count) {
  while (count--) // finds: arena-growth
    mrb_hash_get(mrb, hash, mrb_fixnum_value(count));
}

static int pair_up(mrb_state *mrb, mrb_value key, mrb_value value, void *list) {
  mrb_ary_push(mrb, *(mrb_value *)list, mrb_assoc_new(mrb, key, value));
  return 0;
}

void callback(mrb_state *mrb, struct RHash *hash, mrb_value list) {
  mrb_hash_foreach(mrb, hash, pair_up, &list); // finds: arena-growth
}

void last_turn(mrb_state *mrb, mrb_value text, mrb_value padding, int width) {
  while (width > 0) {
    if (width >= 4) {
      mrb_str_cat_str(mrb, text, padding);
      width -= 4;
    } else {
      mrb_str_cat_str(mrb, text, mrb_str_substr(mrb, padding, 0, width));
      width = 0;
    }
  }
}

void not_the_last_turn(mrb_state *mrb, int width) {
  while (width > 0) { // finds: arena-growth
    if (width >= 4) {
      width -= 4;
    } else {
      mrb_ary_new(mrb);
      width = 1;
    }
  }
}

void present_key(mrb_state *mrb, mrb_value hash, int count) {
  while (count--)
    if (mrb_hash_key_p(mrb, hash, mrb_fixnum_value(count)))
      mrb_hash_get(mrb, hash, mrb_fixnum_value(count));
}

static void fail(mrb_state *mrb) {
  mrb_exc_raise(mrb, mrb_exc_new_lit(mrb, E_RUNTIME_ERROR, "failed"));
}

void helper_never_returns(mrb_state *mrb, const char *text) {
  while (*text)
    if (*text++ == '?')
      fail(mrb);
}

void fills_through_a_cursor(mrb_state *mrb, mrb_value list, mrb_value *to,
                            int count) {
  for (; count--; to++) {
    *to = mrb_ary_pop(mrb, list);
    mrb_gc_protect(mrb, *to);
  }
}
