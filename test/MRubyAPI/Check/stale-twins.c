// What is reported does go wrong, and is right once the advised fix is made.
// The allocator moves every block that it resizes, and spoils what it frees.
//
// RUN: %{verify} %s %{flags}
// RUN: clang %{flags} %s -lmruby -lm -o %t && %t | FileCheck %s -DIS=wrong
// RUN: mruby-roots check %s -- %{flags} -DFIXED
// RUN: clang %{flags} -DFIXED %s -lmruby -lm -o %t
// RUN: %t | FileCheck %s -DIS=right

#include <malloc.h>
#include <mruby.h>
#include <mruby/array.h>
#include <mruby/compile.h>
#include <mruby/gc.h>
#include <mruby/string.h>
#include <stdio.h>
#include <string.h>

/// A spoilt word is a fixnum under word boxing, so it is safe to look at.
enum { SPOILT = 0x55 };

static void *move_and_spoil(mrb_state *mrb, void *old, size_t size,
                            void *data) {
  size_t had = malloc_usable_size(old);
  void *moved = size ? memset(malloc(size + 999), SPOILT, size + 999) : NULL;
  if (old && moved)
    memcpy(moved, old, had < size ? had : size);
  if (old)
    memset(old, SPOILT, had);
  return moved;
}

static mrb_value is_seven(mrb_value value) {
  return mrb_bool_value(mrb_fixnum_p(value) && mrb_fixnum(value) == 7);
}

// CHECK: buffer: [[IS]]
static mrb_value buffer(mrb_state *mrb, mrb_value self) {
  mrb_value list, block;
  mrb_get_args(mrb, "A&", &list, &block);
  const mrb_value *items = RARRAY_PTR(list);
  mrb_yield(mrb, block, list);
#ifdef FIXED
  items = RARRAY_PTR(list);
  if (RARRAY_LEN(list) == 0)
    return mrb_true_value();
#endif
  return is_seven(items[0]); // finds: stale-buffer
}

// CHECK: unshared: [[IS]]
static mrb_value unshared(mrb_state *mrb, mrb_value self) {
  mrb_value text = mrb_get_arg1(mrb);
  char *bytes = RSTRING_PTR(text);
  mrb_str_modify(mrb, mrb_str_ptr(text));
#ifdef FIXED
  bytes = RSTRING_PTR(text);
#endif
  bytes[0] = '*'; // finds: stale-buffer
  return mrb_bool_value(RSTRING_PTR(text)[0] == '*');
}

// CHECK: length: [[IS]]
static mrb_value length(mrb_state *mrb, mrb_value self) {
  mrb_value list, block;
  mrb_get_args(mrb, "A&", &list, &block);
  mrb_int count = RARRAY_LEN(list);
  mrb_yield(mrb, block, list);
#ifdef FIXED
  count = RARRAY_LEN(list);
  if (count == 0)
    return mrb_true_value();
#endif
  return is_seven(RARRAY_PTR(list)[count - 1]); // finds: stale-length
}

// CHECK: stack: [[IS]]
static mrb_value stack(mrb_state *mrb, mrb_value self) {
  const mrb_value *argv = mrb_get_argv(mrb);
  mrb_funcall(mrb, argv[0], "call", 0); // finds: stale-stack
#ifdef FIXED
  argv = mrb_get_argv(mrb);
#endif
  return is_seven(argv[1]);
}

// CHECK: barrier: [[IS]]
static mrb_value barrier(mrb_state *mrb, mrb_value self) {
  mrb_value list = mrb_get_arg1(mrb);
  mrb_full_gc(mrb);
  int arena = mrb_gc_arena_save(mrb);
  mrb_value young = mrb_str_new_lit(mrb, "young");
  RARRAY_PTR(list)[0] = young; // finds: missing-barrier
#ifdef FIXED
  mrb_write_barrier(mrb, mrb_basic_ptr(list));
#endif
  mrb_gc_arena_restore(mrb, arena);
  mrb_incremental_gc(mrb);
  mrb_bool is_alive = mrb_string_p(RARRAY_PTR(list)[0]);
  RARRAY_PTR(list)[0] = mrb_nil_value();
  return mrb_bool_value(is_alive);
}

static void run(const char *name, mrb_func_t method, const char *program) {
  mrb_state *mrb = mrb_open_allocf(move_and_spoil, NULL);
  mrb_define_method(mrb, mrb->kernel_module, "check", method, MRB_ARGS_ANY());
  mrb_value is_right = mrb_load_string(mrb, program);
  printf("%s: %s\n", name,
         mrb->exc             ? "raised"
         : mrb_test(is_right) ? "right"
                              : "wrong");
}

int main(void) {
  run("buffer", buffer, "check([7] * 9) { |list| 99.times { list << 7 } }");
  run("unshared", unshared, "text = 'a' * 99; copy = text.dup; check(text)");
  run("length", length, "check([7] * 99) { |list| list.replace([7] * 30) }");
  run("stack", stack,
      "def deep(n) = n > 0 && deep(n - 1); check(-> { deep(99) }, 7)");
  run("barrier", barrier, "check([nil])");
}
