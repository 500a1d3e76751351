// A correct program does the same, in the same space, as when built plainly.
//
// DEFINE: %{same} = %t | FileCheck %s
// RUN: clang %{flags} %s -lmruby -lm -o %t && %{same}
// RUN: mruby-roots cc -O0 %{flags} %s -lmruby -lm -o %t && %{same}
// RUN: mruby-roots cc -O2 %{flags} %s -lmruby -lm -o %t && %{same}

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/compile.h>
#include <mruby/data.h>
#include <mruby/hash.h>
#include <mruby/variable.h>
#include <stdio.h>

#define NIL mrb_nil_value()

static int closed;
static void close_handle(mrb_state *mrb, void *data) { closed++; }

/// An Array that has the only reference to an object with a finaliser.
static mrb_value list_of_handle(mrb_state *mrb) {
  static const mrb_data_type type = {"Handle", close_handle};
  mrb_value list = mrb_ary_new(mrb);
  int arena = mrb_gc_arena_save(mrb);
  mrb_ary_push(mrb, list,
               mrb_obj_value(mrb_data_object_alloc(mrb, mrb->object_class,
                                                   &closed, &type)));
  mrb_gc_arena_restore(mrb, arena);
  mrb_full_gc(mrb);
  closed = 0;
  return list;
}

static void count_closed(mrb_state *mrb, const char *name) {
  mrb_full_gc(mrb);
  printf("%s: %d closed\n", name, closed);
}

static void count_entries(mrb_state *mrb, const char *name, int since) {
  printf("%s: %d entries\n", name, mrb_gc_arena_save(mrb) - since);
}

// CHECK: hash ran 1 time
static void key_calls(mrb_state *mrb) {
  mrb_load_string(mrb, "$n = 0; class K; def hash; $n += 1; 1 end end");
  mrb_value hash = mrb_load_string(mrb, "$h = (1..40).to_h { [_1, 0] }");
  mrb_hash_set(mrb, hash, mrb_load_string(mrb, "$k = K.new"), NIL);
  printf("hash ran %d time\n", (int)mrb_fixnum(mrb_load_string(mrb, "$n")));
}

static mrb_value set_in_frozen(mrb_state *mrb, mrb_value self) {
  mrb_value hash = mrb_load_string(mrb, "$h = (1..40).to_h { [_1, 0] }.freeze");
  mrb_hash_set(mrb, hash, mrb_load_string(mrb, "$k = Bad.new"), NIL);
  return self;
}

// CHECK: FrozenError
static void first_error(mrb_state *mrb) {
  mrb_load_string(mrb, "class Bad; def hash = raise(IndexError) end");
  mrb_define_method(mrb, mrb->object_class, "go", set_in_frozen, 0);
  mrb_p(mrb, mrb_load_string(mrb, "begin; go; rescue => e; e.class; end"));
}

// CHECK: overwritten: 1 closed
static void overwritten(mrb_state *mrb) {
  mrb_sym name = mrb_intern_lit(mrb, "$handle");
  mrb_gv_set(mrb, name, mrb_ary_pop(mrb, list_of_handle(mrb)));
  mrb_gv_set(mrb, name, NIL);
  count_closed(mrb, __func__);
}

mrb_value exported_take(mrb_state *mrb, mrb_value list) {
  return mrb_ary_pop(mrb, list);
}

// CHECK: returned: 1 closed
static void returned(mrb_state *mrb) {
  exported_take(mrb, list_of_handle(mrb));
  count_closed(mrb, __func__);
}

// CHECK: let_go: 1 closed
static void let_go(mrb_state *mrb, mrb_value handle) {
  mrb_gc_unregister(mrb, handle);
  count_closed(mrb, __func__);
}

static void passed(mrb_state *mrb) {
  mrb_value list = list_of_handle(mrb);
  mrb_gc_register(mrb, mrb_ary_ref(mrb, list, 0));
  let_go(mrb, mrb_ary_pop(mrb, list));
}

// CHECK: replaced_in_memory: 1 closed
static void replaced_in_memory(mrb_state *mrb) {
  static mrb_value current;
  mrb_value list = list_of_handle(mrb);
  current = mrb_ary_ref(mrb, list, 0);
  mrb_ary_clear(mrb, list);
  count_closed(mrb, __func__);
  current = list;
  mrb_ary_push(mrb, current, NIL);
}

// CHECK: frames: 0 entries
static void frames(mrb_state *mrb) {
  mrb_value out =
      mrb_load_string(mrb, "def tick = $out << 'x' * 99; $out = []");
  int arena = mrb_gc_arena_save(mrb);
  for (int i = 0; i < 1000; i++) {
    int turn = mrb_gc_arena_save(mrb);
    mrb_funcall(mrb, mrb_top_self(mrb), "tick", 0);
    mrb_gc_arena_restore(mrb, turn);
    mrb_ary_clear(mrb, out);
  }
  count_entries(mrb, __func__, arena);
}

// A merge does not copy its target.
// CHECK: merge: 0 entries
static void merge(mrb_state *mrb) {
  mrb_value all = mrb_load_string(mrb, "$all = {1 => 'a'}");
  mrb_value one = mrb_load_string(mrb, "$one = {2 => 'b'}");
  int arena = mrb_gc_arena_save(mrb);
  mrb_hash_merge(mrb, all, one);
  count_entries(mrb, __func__, arena);
}

static int highest;
static void visit(mrb_state *mrb, mrb_value value) {
  if (mrb_gc_arena_save(mrb) > highest)
    highest = mrb_gc_arena_save(mrb);
  mrb_obj_id(value);
}

// A call does not cost an entry for each element of a C array.
// CHECK: long_c_array: a few entries
static void long_c_array(mrb_state *mrb) {
  void (*volatile unknown)(mrb_state *, mrb_value) = visit;
  mrb_value list = mrb_load_string(mrb, "$list = Array.new(5000) { '' }");
  int arena = mrb_gc_arena_save(mrb);
  mrb_value values[5000];
  for (int i = 0; i < 5000; i++)
    values[i] = mrb_ary_ref(mrb, list, i);
  for (int i = 0; i < 5000; i++)
    unknown(mrb, values[i]);
  printf("%s: %s entries\n", __func__, highest < arena + 5 ? "a few" : "many");
}

static void start_over(mrb_state *mrb, int arena, mrb_value value) {
  mrb_gc_arena_restore(mrb, arena);
  mrb_gc_protect(mrb, value);
}

// The callee's entry has taken the place of the caller's.
// CHECK: restored_by_unknown: 0 closed
static void restored_by_unknown(mrb_state *mrb) {
  void (*volatile unknown)(mrb_state *, int, mrb_value) = start_over;
  mrb_value list = list_of_handle(mrb);
  unknown(mrb, mrb_gc_arena_save(mrb), mrb_ary_pop(mrb, list));
  count_closed(mrb, __func__);
}

static void scoped(mrb_state *mrb, int *arena) {
  *arena = mrb_gc_arena_save(mrb);
  mrb_ary_new(mrb);
  mrb_gc_arena_restore(mrb, *arena);
}

// CHECK: index_in_memory: 0 entries
static void index_in_memory(mrb_state *mrb) {
  mrb_value handle = mrb_ary_ref(mrb, list_of_handle(mrb), 0);
  int arena = mrb_gc_arena_save(mrb), inner;
  for (int i = 0; i < 1000; i++)
    scoped(mrb, &inner);
  count_entries(mrb, __func__, arena);
  mrb_obj_id(handle);
}

int main(void) {
  mrb_state *mrb = mrb_open();
  key_calls(mrb);
  first_error(mrb);
  overwritten(mrb);
  returned(mrb);
  passed(mrb);
  replaced_in_memory(mrb);
  frames(mrb);
  merge(mrb);
  long_c_array(mrb);
  restored_by_unknown(mrb);
  index_in_memory(mrb);
  mrb_close(mrb);
}
