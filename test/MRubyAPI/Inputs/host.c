#include "host.h"
#include <mruby/data.h>
#include <mruby/proc.h>
#include <stdio.h>

static const char *case_name;
static mrb_value token;
static uintptr_t serial;
static mrb_bool is_freed;

static void note_free(mrb_state *mrb, void *number) {
  is_freed |= (uintptr_t)number == serial;
}

mrb_value new_token(mrb_state *mrb) {
  static const mrb_data_type type = {"Token", note_free};
  void *number = (void *)++serial;
  token = mrb_obj_value(
      mrb_data_object_alloc(mrb, mrb->object_class, number, &type));
  is_freed = FALSE;
  return token;
}

mrb_value key(void) { return mrb_fixnum_value(1); }
mrb_sym ivar(mrb_state *mrb) { return mrb_intern_lit(mrb, "@token"); }
mrb_sym global(mrb_state *mrb) { return mrb_intern_lit(mrb, "$token"); }

void report(mrb_value value) {
  printf("%s: %s\n", case_name,
         mrb_ptr(value) != mrb_ptr(token) ? "not the token"
         : is_freed                       ? "freed"
                                          : "alive");
}

void collect_and_report(mrb_state *mrb) {
  mrb_full_gc(mrb);
  report(token);
}

void by_name(mrb_state *mrb, mrb_value receiver, const char *method, int count,
             mrb_value first, mrb_value second) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_funcall(mrb, receiver, method, count, first, second);
  mrb_gc_arena_restore(mrb, arena);
}

/// Every case starts from an arena that holds only the owner.
static void run(mrb_state *mrb, const char *name, case_body body,
                mrb_value owner) {
  case_name = name;
  mrb_gc_arena_restore(mrb, 0);
  mrb_gc_protect(mrb, owner);
  body(mrb, owner);
  mrb_gc_arena_restore(mrb, 0);
}

void with_element(mrb_state *mrb, const char *name, case_body body) {
  mrb_value element = new_token(mrb);
  run(mrb, name, body, mrb_ary_new_from_values(mrb, 1, &element));
}

void with_long_array(mrb_state *mrb, const char *name, case_body body) {
  mrb_value array = mrb_ary_new(mrb);
  for (int i = 0; i < 999; i++)
    mrb_ary_push(mrb, array, mrb_ary_new(mrb));
  mrb_ary_push(mrb, array, new_token(mrb));
  run(mrb, name, body, array);
}

void with_hash_value(mrb_state *mrb, const char *name, case_body body) {
  mrb_value hash = mrb_hash_new(mrb);
  mrb_hash_set(mrb, hash, key(), new_token(mrb));
  run(mrb, name, body, hash);
}

void with_ivar(mrb_state *mrb, const char *name, case_body body) {
  mrb_value object = mrb_obj_new(mrb, mrb->object_class, 0, NULL);
  mrb_iv_set(mrb, object, ivar(mrb), new_token(mrb));
  run(mrb, name, body, object);
}

void with_global(mrb_state *mrb, const char *name, case_body body) {
  mrb_gv_set(mrb, global(mrb), new_token(mrb));
  run(mrb, name, body, mrb_nil_value());
}

static mrb_value identity(mrb_state *mrb, mrb_value self) { return self; }

void with_upvar(mrb_state *mrb, const char *name, case_body body) {
  mrb_value captured = new_token(mrb);
  run(mrb, name, body,
      mrb_obj_value(mrb_proc_new_cfunc_with_env(mrb, identity, 1, &captured)));
}

int main(void) {
  mrb_state *mrb = mrb_open();
  fixture(mrb);
  mrb_close(mrb);
  return 0;
}
