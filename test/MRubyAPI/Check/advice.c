// Code that has had the advised fixes made in it uses no freed object. Each
// token is made after a full collection.
//
// DEFINE: %{run} = clang %{flags} %t.c -lmruby -lm -o %t && %t
// RUN: cp %s %t.c && %{run} | FileCheck %s -DLOST=freed -DKEPT=alive \
// RUN:   --check-prefixes=CHECK,PILED
// RUN: %{follow} %s %{flags} > %t.c
// RUN: %{run} | FileCheck %s -DLOST=alive -DKEPT=alive \
// RUN:   --check-prefixes=CHECK,LEVEL
//
// Where a restore alone is advised against, it would indeed free something.
// RUN: %{follow} %s --keep-nothing %{flags} > %t.c
// RUN: %{run} | FileCheck %s -DLOST=alive -DKEPT=freed \
// RUN:   --check-prefixes=CHECK,LEVEL
//
// Elsewhere it is advised, under every boxing.
// RUN: not sh -c 'for boxing in WORD NO NAN; do \
// RUN:   mruby-roots check %s -- %{flags} -DMRB_${boxing}_BOXING; done' 2>&1 \
// RUN:   | grep 'fix: a restore alone' | count 39

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/data.h>
#include <mruby/hash.h>
#include <mruby/string.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TURNS = 40 };

// A token's data is a flag that says whether it has been freed.
static char flags[4096];
static int made;
/// The Array that a fix makes, to keep the objects that are `needed`.
mrb_value kept;

static void note_free(mrb_state *mrb, void *flag) { *(char *)flag = 1; }

static mrb_value token(mrb_state *mrb) {
  static const mrb_data_type type = {"Token", note_free};
  mrb_full_gc(mrb);
  return mrb_obj_value(
      mrb_data_object_alloc(mrb, mrb->object_class, &flags[made++], &type));
}

static void report(mrb_state *mrb, const char *name, const char *flag) {
  mrb_full_gc(mrb);
  printf("%s: %s\n", name, *flag ? "freed" : "alive");
}

static void report_value(mrb_state *mrb, const char *name, mrb_value value) {
  report(mrb, name, DATA_PTR(value));
}

//===-- Values that are lost ----------------------------------------------===//

// CHECK: popped: [[LOST]]
static void popped(mrb_state *mrb, mrb_value list) {
  mrb_value value = mrb_ary_pop(mrb, list);
  report_value(mrb, __func__, value);
}

// A root at the source would not outlast the restore.
// CHECK: read_in_scope: [[LOST]]
static void read_in_scope(mrb_state *mrb, mrb_value list) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value value = mrb_ary_ref(mrb, list, 0);
  mrb_gc_arena_restore(mrb, arena);
  mrb_ary_clear(mrb, list);
  report_value(mrb, __func__, value);
}

// CHECK: two_restores: [[LOST]]
static void two_restores(mrb_state *mrb, mrb_value list) {
  int outer = mrb_gc_arena_save(mrb);
  int inner = mrb_gc_arena_save(mrb);
  mrb_value value = token(mrb);
  mrb_gc_arena_restore(mrb, inner);
  mrb_full_gc(mrb);
  mrb_gc_arena_restore(mrb, outer);
  report_value(mrb, __func__, value);
}

// CHECK: renamed: [[LOST]]
static void renamed(mrb_state *mrb, mrb_value list) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value value = token(mrb);
  mrb_value first = value;
  value = list; // NOLINT: only its name matters.
  mrb_gc_arena_restore(mrb, arena);
  report_value(mrb, __func__, first);
}

// No variable has the object of the first turn.
// CHECK: only_a_pointer: [[LOST]]
static void only_a_pointer(mrb_state *mrb, mrb_value list) {
  const char *first = flags;
  int arena = mrb_gc_arena_save(mrb);
  for (int i = 0; i < 3; i++) {
    mrb_value value = token(mrb);
    if (i == 0)
      first = DATA_PTR(value);
    mrb_gc_arena_restore(mrb, arena);
  }
  report(mrb, __func__, first);
}

static void start_over(mrb_state *mrb, int arena) {
  mrb_gc_arena_restore(mrb, arena);
  mrb_full_gc(mrb);
}

// After this restore it is too late to protect the value.
// CHECK: collected_at_once: [[LOST]]
static void collected_at_once(mrb_state *mrb, mrb_value list) {
  int arena = mrb_gc_arena_save(mrb);
  const char *flag = &flags[made];
  mrb_value value = token(mrb);
  start_over(mrb, arena);
  report(mrb, __func__, flag);
  mrb_obj_id(value);
}

static int clear_first(mrb_state *mrb, mrb_value key, mrb_value item, void *h) {
  mrb_hash_set(mrb, *(mrb_value *)h, key, key);
  mrb_funcall(mrb, key, "succ", 0);
  report_value(mrb, __func__, item);
  return 1;
}

// CHECK: clear_first: [[LOST]]
static void parameter(mrb_state *mrb, mrb_value list) {
  mrb_value hash = mrb_hash_new(mrb);
  mrb_hash_set(mrb, hash, mrb_fixnum_value(0), mrb_ary_pop(mrb, list));
  mrb_hash_foreach(mrb, mrb_hash_ptr(hash), clear_first, &hash);
}

// The first registration allocates, and so may free its own argument.
// CHECK: in_a_global: [[LOST]]
static void in_a_global(mrb_state *mrb, mrb_value list) {
  static mrb_value cache;
  mrb->gc.threshold = 0;
  mrb_value value = mrb_ary_pop(mrb, list);
  cache = value;
  report(mrb, __func__, &flags[made - 1]);
  mrb_obj_id(cache);
}

//===-- Loops whose objects are needed later ------------------------------===//

// CHECK: array_of_pointers: [[KEPT]]
static void array_of_pointers(mrb_state *mrb, mrb_value list) {
  const char *all[TURNS];
  for (int i = 0; i < TURNS; i++) {
    mrb_value value = token(mrb); // needed
    all[i] = DATA_PTR(value);
    token(mrb);
  }
  report(mrb, __func__, all[0]);
}

// The loop is reported for other objects than those that it keeps.
// CHECK: array_of_values: [[KEPT]]
static void array_of_values(mrb_state *mrb, mrb_value list) {
  mrb_value all[TURNS];
  for (int i = 0; i < TURNS; i++) {
    mrb_value value = token(mrb); // needed
    all[i] = value;
    token(mrb);
  }
  report_value(mrb, __func__, all[0]);
}

// CHECK: best_so_far: [[KEPT]]
static void best_so_far(mrb_state *mrb, mrb_value list) {
  mrb_value best = list;
  for (int i = 0; i < TURNS; i++) {
    mrb_value value = token(mrb); // needed
    if (i == TURNS - 1)
      best = value;
  }
  report_value(mrb, __func__, best);
}

// CHECK: element_of_new: [[KEPT]]
static void element_of_new(mrb_state *mrb, mrb_value list) {
  const char *last = flags;
  for (int i = 0; i < TURNS; i++) {
    mrb_value pair = mrb_assoc_new(mrb, token(mrb), list); // needed
    last = DATA_PTR(mrb_ary_ref(mrb, pair, 0));
  }
  report(mrb, __func__, last);
}

static const char *remembered;
static void remember(const char *flag) { remembered = flag; }

// CHECK: kept_by_callee: [[KEPT]]
static void kept_by_callee(mrb_state *mrb, mrb_value list) {
  for (int i = 0; i < TURNS; i++) {
    mrb_value value = token(mrb); // needed
    remember(DATA_PTR(value));
  }
  report(mrb, __func__, remembered);
}

static void make_and_remember(mrb_state *mrb) {
  mrb_value value = token(mrb); // needed
  remembered = DATA_PTR(value);
}

// CHECK: made_by_callee: [[KEPT]]
static void made_by_callee(mrb_state *mrb, mrb_value list) {
  for (int i = 0; i < TURNS; i++) {
    make_and_remember(mrb);
  }
  report(mrb, __func__, remembered);
}

// CHECK: made_by_unknown: [[KEPT]]
static void made_by_unknown(mrb_state *mrb, mrb_value list) {
  void (*volatile unknown)(mrb_state *) = make_and_remember;
  for (int i = 0; i < TURNS; i++) {
    token(mrb);
    unknown(mrb);
  }
  report(mrb, __func__, remembered);
}

// CHECK: copied_struct: [[KEPT]]
static void copied_struct(mrb_state *mrb, mrb_value list) {
  struct {
    const char *flag;
    char name[40];
  } all[TURNS], one = {0};
  for (int i = 0; i < TURNS; i++) {
    mrb_value value = token(mrb); // needed
    one.flag = DATA_PTR(value);
    all[i] = one;
    token(mrb);
  }
  report(mrb, __func__, all[0].flag);
}

// CHECK: borrowed_by_string: [[KEPT]]
static void borrowed_by_string(mrb_state *mrb, mrb_value list) {
  for (int i = 0; i < TURNS; i++) {
    mrb_value value = token(mrb); // needed
    mrb_ary_push(mrb, list, mrb_str_new_static(mrb, DATA_PTR(value), 99));
  }
  report(mrb, __func__, RSTRING_PTR(mrb_ary_ref(mrb, list, 1)));
}

// The C library remembers where it was.
// CHECK: kept_by_library: [[KEPT]]
static void kept_by_library(mrb_state *mrb, mrb_value list) {
  for (int i = 0; i < TURNS; i++) {
    mrb_value value = token(mrb); // needed
    strtok(DATA_PTR(value), " ");
  }
  report(mrb, __func__, &flags[made - 1]);
}

// CHECK: tested_last: [[KEPT]]
static void tested_last(mrb_state *mrb, mrb_value list) {
  mrb_value value;
  int turns = TURNS;
  do {
    value = token(mrb); // needed
  } while (--turns);
  report_value(mrb, __func__, value);
}

static const char *new_flag(mrb_state *mrb) {
  mrb_value value = token(mrb); // needed
  return DATA_PTR(value);
}

// CHECK: first_clause: [[KEPT]]
static void first_clause(mrb_state *mrb, mrb_value list) {
  int last = made + TURNS;
  for (const char *first = new_flag(mrb); made <= last;) {
    token(mrb);
    if (made > last)
      report(mrb, __func__, first);
  }
}

static int pick(mrb_state *mrb, mrb_value key, mrb_value item, void *result) {
  mrb_value value = token(mrb); // needed
  *(const char **)result = DATA_PTR(value);
  return 0;
}

// CHECK: kept_by_callback: [[KEPT]]
static void kept_by_callback(mrb_state *mrb, mrb_value list) {
  mrb_value hash = mrb_hash_new(mrb);
  mrb_hash_set(mrb, hash, mrb_fixnum_value(0), list);
  const char *flag;
  mrb_hash_foreach(mrb, mrb_hash_ptr(hash), pick, (void *)&flag);
  report(mrb, __func__, flag);
}

//===-- Loops that only need a restore ------------------------------------===//

static void report_arena(mrb_state *mrb, const char *name) {
  printf("%s: %s\n", name, mrb_gc_arena_save(mrb) < 5 ? "level" : "piled");
}

// PILED: used_in_turn: piled
// LEVEL: used_in_turn: level
static void used_in_turn(mrb_state *mrb, mrb_value list) {
  char text[8], *copy = NULL;
  mrb_int length = 0;
  for (int i = 0; i < TURNS; i++) {
    mrb_value pair[] = {token(mrb), mrb_str_new_lit(mrb, "text")};
    mrb_ary_push(mrb, list, mrb_ary_new_from_values(mrb, 2, pair));
    mrb_value name = mrb_inspect(mrb, mrb_fixnum_value(i));
    length += RSTRING_LEN(name) + strlen(RSTRING_PTR(name));
    snprintf(text, sizeof text, "%s", RSTRING_PTR(name));
    free(copy);
    copy = strdup(RSTRING_PTR(name));
    memcpy(text, RSTRING_PTR(name), 1);
  }
  mrb_ary_push(mrb, list, mrb_fixnum_value(length));
  free(copy);
  report_arena(mrb, __func__);
}

// PILED: restored_at_times: piled
// LEVEL: restored_at_times: level
static void restored_at_times(mrb_state *mrb, mrb_value list) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_ary_push(mrb, list, token(mrb));
  for (int i = 0; i < TURNS; i++) {
    mrb_ary_push(mrb, list, token(mrb));
    if (i == 9)
      mrb_gc_arena_restore(mrb, arena);
  }
  report_arena(mrb, __func__);
}

static int append(mrb_state *mrb, mrb_value key, mrb_value list, void *data) {
  mrb_ary_push(mrb, list, token(mrb));
  return 0;
}

// PILED: callback: piled
// LEVEL: callback: level
static void callback(mrb_state *mrb, mrb_value list) {
  mrb_value hash = mrb_hash_new(mrb);
  for (int i = 0; i < TURNS; i++)
    mrb_hash_set(mrb, hash, mrb_fixnum_value(i), list);
  mrb_hash_foreach(mrb, mrb_hash_ptr(hash), append, NULL);
  report_arena(mrb, __func__);
}

int main(void) {
  static void (*const cases[])(mrb_state *, mrb_value) = {
      popped,          read_in_scope,      two_restores,
      renamed,         only_a_pointer,     collected_at_once,
      parameter,       in_a_global,        array_of_pointers,
      array_of_values, best_so_far,        element_of_new,
      kept_by_callee,  made_by_callee,     made_by_unknown,
      copied_struct,   borrowed_by_string, kept_by_library,
      tested_last,     first_clause,       kept_by_callback,
      used_in_turn,    restored_at_times,  callback};
  mrb_state *mrb = mrb_open();
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    mrb_gc_arena_restore(mrb, 0);
    mrb_value list = mrb_ary_new(mrb);
    int arena = mrb_gc_arena_save(mrb);
    mrb_ary_push(mrb, list, token(mrb));
    mrb_gc_arena_restore(mrb, arena);
    cases[i](mrb, list);
  }
  mrb_close(mrb);
}
