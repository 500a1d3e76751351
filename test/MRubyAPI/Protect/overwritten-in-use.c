// A value that the compiled code still needs survives the store that replaces
// it, wherever the code has put it meanwhile.
//
// RUN: %{host}
// RUN: mruby-roots cc -O0 -g %{flags} %s %{link}
// RUN: %t | FileCheck %s -DIS=alive
// RUN: mruby-roots cc -O2 %{flags} %s %{link} && %t | FileCheck %s -DIS=alive
// RUN: mruby-roots cc --no-read-roots %{flags} %s %{link}
// RUN: %t | FileCheck %s -DIS=freed

#include "host.h"
#include <mruby/class.h>
#include <mruby/proc.h>
#include <mruby/throw.h>
#include <stdlib.h>
#include <string.h>

#define NIL mrb_nil_value()
#define FIRST mrb_ary_ref(mrb, owner, 0)
#define LAST mrb_ary_ref(mrb, owner, -1)
#define UPVAR MRB_PROC_ENV(mrb_proc_ptr(owner))->stack[0]
#define CASE(name, read, store)                                                \
  static void name(mrb_state *mrb, mrb_value owner) {                          \
    mrb_value old = read;                                                      \
    store;                                                                     \
    mrb_full_gc(mrb);                                                          \
    report(old);                                                               \
  }

CASE(set_ivar, mrb_iv_get(mrb, owner, ivar(mrb)),
     mrb_iv_set(mrb, owner, ivar(mrb), NIL))
CASE(set_global, mrb_gv_get(mrb, global(mrb)),
     mrb_gv_set(mrb, global(mrb), NIL))
CASE(upvar, UPVAR, UPVAR = NIL)
CASE(element, FIRST, mrb_ary_set(mrb, owner, 0, NIL))
CASE(through_pointer, RARRAY_PTR(owner)[0], RARRAY_PTR(owner)[0] = NIL)
CASE(splice, LAST, mrb_ary_splice(mrb, owner, -2, 5, NIL))
CASE(replace, FIRST, mrb_ary_replace(mrb, owner, mrb_ary_new(mrb)))
CASE(resize, LAST, mrb_ary_resize(mrb, owner, 1))
CASE(hash_key, mrb_hash_get(mrb, owner, key()),
     mrb_hash_set(mrb, owner, key(), NIL))

static void clear(mrb_state *mrb, mrb_value owner) {
  mrb_ary_clear(mrb, owner);
  mrb_full_gc(mrb);
}

static mrb_value waiting;
static void report_waiting(void) { report(waiting); }

static void in_global(mrb_state *mrb, mrb_value owner) {
  waiting = FIRST;
  clear(mrb, owner);
  report_waiting();
}

struct job {
  int number;
  mrb_value item;
  struct job *next;
};

static void in_struct(mrb_state *mrb, mrb_value owner) {
  struct job *job = malloc(sizeof *job);
  job->item = FIRST;
  clear(mrb, owner);
  report(job->item);
  free(job);
}

static void take(mrb_state *mrb, mrb_value owner, struct job *job) {
  job->item = FIRST;
  clear(mrb, owner);
}

static void set_by_callee(mrb_state *mrb, mrb_value owner) {
  struct job job;
  take(mrb, owner, &job);
  mrb_full_gc(mrb);
  report(job.item);
}

struct pair {
  mrb_value key, value;
};

static struct pair take_pair(mrb_state *mrb, mrb_value owner) {
  struct pair pair = {key(), FIRST};
  clear(mrb, owner);
  return pair;
}

static void in_result(mrb_state *mrb, mrb_value owner) {
  struct pair pair = take_pair(mrb, owner);
  mrb_full_gc(mrb);
  report(pair.value);
}

static void in_list(mrb_state *mrb, mrb_value owner) {
  struct job *head = NULL, *first = NULL;
  for (int i = 999; i >= 0; i--) {
    struct job *job = malloc(sizeof *job);
    job->item = mrb_ary_ref(mrb, owner, i);
    job->next = head;
    head = job;
    first = first ? first : job;
  }
  clear(mrb, owner);
  report(first->item);
  for (; head; head = first) {
    first = head->next;
    free(head);
  }
}

static void in_heap_array(mrb_state *mrb, mrb_value owner) {
  mrb_value *items = malloc(1000 * sizeof *items);
  for (int i = 0; i < 1000; i++)
    items[i] = mrb_ary_ref(mrb, owner, 999 - i);
  clear(mrb, owner);
  report(items[0]);
  free(items);
}

static void in_long_local(mrb_state *mrb, mrb_value owner) {
  mrb_value items[1000];
  memcpy(items, RARRAY_PTR(owner), sizeof items);
  struct mrb_jmpbuf *outer = mrb->jmp, inner;
  MRB_TRY(&inner) {
    mrb->jmp = &inner;
    clear(mrb, owner);
    MRB_THROW(&inner);
  }
  MRB_CATCH(&inner) { report(items[RARRAY_LEN(owner) + 999]); }
  MRB_END_EXC(&inner);
  mrb->jmp = outer;
}

static void one_of_a_copy(mrb_state *mrb, mrb_value owner) {
  mrb_value items[1000];
  memcpy(items, RARRAY_PTR(owner), sizeof items);
  clear(mrb, owner);
  report(items[999]);
}

static mrb_value shorten(mrb_state *mrb, mrb_value self) {
  mrb_value *items;
  mrb_int count;
  mrb_get_args(mrb, "a", &items, &count);
  mrb_value first = items[0];
  clear(mrb, self);
  report(first);
  return self;
}

static void argument(mrb_state *mrb, mrb_value owner) {
  mrb_define_method(mrb, mrb->array_class, "shorten", shorten, 0);
  by_name(mrb, owner, "shorten", 1, owner, NIL);
}

// The class is all that keeps the token.
static void named_class(mrb_state *mrb, mrb_value owner) {
  mrb_value object = mrb_obj_value(mrb->object_class);
  mrb_sym name = mrb_intern_lit(mrb, "Old");
  int arena = mrb_gc_arena_save(mrb);
  mrb_const_set(mrb, object, name,
                mrb_obj_value(mrb_class_new(mrb, mrb->object_class)));
  mrb_gc_arena_restore(mrb, arena);
  struct RClass *old = mrb_class_get(mrb, "Old");
  mrb_iv_set(mrb, mrb_obj_value(old), ivar(mrb), mrb_ary_pop(mrb, owner));
  mrb_const_set(mrb, object, name, NIL);
  collect_and_report(mrb);
  mrb_obj_id(mrb_obj_value(old));
}

// CHECK-COUNT-19: : [[IS]]
void fixture(mrb_state *mrb) {
  with_ivar(mrb, "ivar", set_ivar);
  with_global(mrb, "global", set_global);
  with_upvar(mrb, "upvar", upvar);
  with_element(mrb, "element", element);
  with_element(mrb, "RARRAY_PTR", through_pointer);
  with_long_array(mrb, "splice", splice);
  with_element(mrb, "replace", replace);
  with_long_array(mrb, "resize", resize);
  with_hash_value(mrb, "Hash key", hash_key);
  with_element(mrb, "in a global", in_global);
  with_element(mrb, "in a struct", in_struct);
  with_element(mrb, "set by a callee", set_by_callee);
  with_element(mrb, "in a result", in_result);
  with_long_array(mrb, "in a list", in_list);
  with_long_array(mrb, "in a heap array", in_heap_array);
  with_long_array(mrb, "in a long local", in_long_local);
  with_long_array(mrb, "one of a copy", one_of_a_copy);
  with_element(mrb, "argument", argument);
  with_element(mrb, "class", named_class);
}
