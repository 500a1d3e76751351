// The strings of an environment are kept by the arena alone, through pointers
// to their bytes. A restore on every turn would free them.
//
// RUN: not mruby-roots check %s -- %{flags} 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=fix:

#include <mruby.h>
#include <mruby/string.h>

void fill(mrb_state *mrb, const char **envp, int n) {
  // CHECK: :[[@LINE+3]]:3: warning: this loop can fill the arena
  // CHECK: :[[@LINE+3]]:13: note: an object, or a pointer into one, may be kept
  // CHECK: :[[@LINE+1]]:3: note: fix: a restore alone may free objects
  for (int i = 0; i < n; i++)
    envp[i] = mrb_str_to_cstr(mrb, mrb_format(mrb, "VARIABLE_%d=1", i));
}

// The restore that the loop has is only safe on its last turn.
void last_turn(mrb_state *mrb, int n) {
  int arena = mrb_gc_arena_save(mrb);
  const char *text = mrb_str_to_cstr(mrb, mrb_format(mrb, "%d", n));
  // CHECK: :[[@LINE+1]]:3: note: fix: a restore alone may free objects
  while (n--) {
    mrb_str_new_cstr(mrb, text);
    if (n == 0)
      mrb_gc_arena_restore(mrb, arena); // mruby-roots: ignore
  }
}

static const char *take(mrb_state *mrb) {
  int arena = mrb_gc_arena_save(mrb);
  const char *text = mrb_str_to_cstr(mrb, mrb_format(mrb, "HOME=%d", 1));
  mrb_gc_arena_restore(mrb, arena);
  return text;
}

// A pointer to bytes cannot be passed to mrb_gc_protect.
char first(mrb_state *mrb) {
  // CHECK: :[[@LINE+1]]:22: note: fix: copy what it points to straight after
  const char *text = take(mrb);
  mrb_full_gc(mrb);
  return *text;
}
