// Values that reach a function with nothing but the arena, or nothing at all,
// to keep them.
//
// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -DMRB_NO_BOXING
// RUN: %{verify} %s %{flags} -DMRB_NAN_BOXING
// RUN: %{verify} %s %{flags} -xc++

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/string.h>
#include <mruby/variable.h>

struct job {
  mrb_value result;
  int done;
};
typedef void (*runner)(mrb_state *, struct job *);

mrb_value from_a_struct(mrb_state *mrb, struct job *job, runner run) {
  int arena = mrb_gc_arena_save(mrb);
  run(mrb, job);
  mrb_value result = job->result;
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  return result;
}

mrb_value protected_again(mrb_state *mrb, struct job *job, runner run) {
  int arena = mrb_gc_arena_save(mrb);
  run(mrb, job);
  mrb_value result = job->result;
  mrb_gc_arena_restore(mrb, arena);
  mrb_gc_protect(mrb, result);
  return result;
}

static void make(mrb_state *mrb, struct job *job) {
  job->result = mrb_str_new_lit(mrb, "made");
}

mrb_value from_a_local_struct(mrb_state *mrb) {
  struct job job;
  int arena = mrb_gc_arena_save(mrb);
  make(mrb, &job);
  mrb_value result = job.result;
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  return mrb_assoc_new(mrb, result, result);
}

mrb_value read_after_the_restore(mrb_state *mrb) {
  struct job job;
  int arena = mrb_gc_arena_save(mrb);
  make(mrb, &job);
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  return mrb_assoc_new(mrb, job.result, job.result);
}

static void finish(mrb_state *mrb, struct job *job) {
  mrb_full_gc(mrb);
  job->done = 1;
}

mrb_value callee_leaves_it(mrb_state *mrb, struct job *job) {
  int arena = mrb_gc_arena_save(mrb);
  finish(mrb, job);
  mrb_value result = job->result;
  mrb_gc_arena_restore(mrb, arena);
  return result;
}

void pin(mrb_state *mrb, mrb_value value) {
  mrb_value pins = mrb_ary_new(mrb);
  mrb_ary_push(mrb, pins, value); // finds: unrooted-use
  mrb_gv_set(mrb, mrb_intern_lit(mrb, "$pins"), pins);
}

void pin_after_protecting(mrb_state *mrb, mrb_value value) {
  mrb_gc_protect(mrb, value);
  mrb_value pins = mrb_ary_new(mrb);
  mrb_ary_push(mrb, pins, value);
  mrb_gv_set(mrb, mrb_intern_lit(mrb, "$pins"), pins);
}

mrb_value wrap(mrb_state *mrb, mrb_value value) {
  mrb_value list = mrb_ary_new(mrb);
  mrb_ary_push(mrb, list, value);
  return list;
}

/// A number that is parsed may be a big integer.
void parsed(mrb_state *mrb, mrb_value text) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value number = mrb_str_to_integer(mrb, text, 10, FALSE);
  mrb_gc_arena_restore(mrb, arena); // finds: dropped-by-restore
  mrb_assoc_new(mrb, number, number);
}

/// From 3.4, `method_undefined` is a hook that may empty the Array.
mrb_value undefines(mrb_state *mrb, mrb_value list, struct RClass *owner) {
  mrb_value first = mrb_ary_entry(list, 0);
  mrb_undef_method(mrb, owner, "to_s");
  return first; // finds: unrooted-use
}
