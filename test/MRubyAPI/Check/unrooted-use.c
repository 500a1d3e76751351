// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -DMRB_NO_BOXING
// RUN: %{verify} %s %{flags} -DMRB_NAN_BOXING
// RUN: %{verify} %s %{flags} -xc++

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/hash.h>
#include <mruby/string.h>
#include <mruby/variable.h>
#include <stdio.h>

void unknown(mrb_state *mrb);

mrb_value popped(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_pop(mrb, array);
  mrb_value list = mrb_ary_new(mrb);
  mrb_ary_push(mrb, list, value); // finds: unrooted-use
  return list;
}

mrb_value popped_and_protected(mrb_state *mrb, mrb_value array) {
  mrb_value first = mrb_ary_pop(mrb, array), second = mrb_ary_pop(mrb, array);
  mrb_gc_protect(mrb, first);
  mrb_gc_protect(mrb, second);
  return mrb_assoc_new(mrb, first, second);
}

mrb_value protected_on_one_path(mrb_state *mrb, mrb_value array, int flag) {
  mrb_value value = mrb_ary_shift(mrb, array);
  if (flag)
    mrb_gc_protect(mrb, value);
  return mrb_assoc_new(mrb, value, array); // finds: unrooted-use
}

mrb_value moved(mrb_state *mrb, mrb_value from, mrb_value to) {
  mrb_value value = mrb_ary_pop(mrb, from);
  mrb_ary_push(mrb, to, value);
  mrb_full_gc(mrb);
  return value;
}

mrb_value deleted(mrb_state *mrb, mrb_value hash, mrb_value key) {
  mrb_value value = mrb_hash_delete_key(mrb, hash, key);
  mrb_str_new_lit(mrb, "garbage");
  return value; // finds: unrooted-use
}

mrb_value read_then_overwritten(mrb_state *mrb, mrb_value self) {
  mrb_value old = mrb_iv_get(mrb, self, mrb_intern_lit(mrb, "@a"));
  mrb_iv_set(mrb, self, mrb_intern_lit(mrb, "@a"), mrb_nil_value());
  mrb_ary_new(mrb);
  return old; // finds: unrooted-use
}

mrb_value another_overwritten(mrb_state *mrb, mrb_value self) {
  mrb_value old = mrb_iv_get(mrb, self, mrb_intern_lit(mrb, "@a"));
  mrb_iv_set(mrb, self, mrb_intern_lit(mrb, "@b"), mrb_nil_value());
  mrb_ary_new(mrb);
  return old;
}

mrb_value global_overwritten(mrb_state *mrb, mrb_sym name) {
  mrb_value old = mrb_gv_get(mrb, name);
  mrb_gv_set(mrb, name, mrb_nil_value());
  mrb_ary_new(mrb);
  return old; // finds: unrooted-use
}

mrb_value still_linked(mrb_state *mrb, mrb_value array) {
  mrb_value value = RARRAY_PTR(array)[0];
  mrb_ary_new(mrb);
  puts("the C library runs no Ruby");
  return value;
}

mrb_value overwritten_in_place(mrb_state *mrb, mrb_value array) {
  mrb_value value = RARRAY_PTR(array)[0];
  RARRAY_PTR(array)[0] = mrb_nil_value();
  return mrb_assoc_new(mrb, value, array); // finds: unrooted-use
}

mrb_value across_ruby(mrb_state *mrb, mrb_value array, mrb_value block) {
  mrb_value value = mrb_ary_ref(mrb, array, 0);
  mrb_yield(mrb, block, array);
  return value; // finds: unrooted-use
}

// Unlike mrb_funcall, mrb_yield does not root its result.
mrb_value yielded(mrb_state *mrb, mrb_value block) {
  mrb_value first = mrb_yield(mrb, block, block);
  mrb_value second = mrb_funcall(mrb, block, "call", 0);
  mrb_gc_protect(mrb, first); // finds: unrooted-use
  return mrb_assoc_new(mrb, first, second);
}

mrb_value across_unknown(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_ref(mrb, array, 0);
  unknown(mrb);
  return value; // finds: unrooted-use
}

// The VM's stack keeps a receiver.
mrb_value as_receiver(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_ref(mrb, array, 0);
  mrb_funcall(mrb, value, "touch", 0);
  return value;
}

mrb_value in_private_array(mrb_state *mrb, mrb_value hash) {
  mrb_value key = mrb_ary_ref(mrb, mrb_hash_keys(mrb, hash), 0);
  unknown(mrb);
  return key;
}

mrb_value in_hidden_ivar(mrb_state *mrb, mrb_value self) {
  mrb_value value = mrb_iv_get(mrb, self, mrb_intern_lit(mrb, "hidden"));
  mrb_funcall(mrb, self, "touch", 0);
  return value;
}

mrb_value method_arguments(mrb_state *mrb, mrb_value self) {
  mrb_value first, *rest;
  mrb_int count;
  mrb_get_args(mrb, "o*", &first, &rest, &count);
  mrb_value second = rest[0];
  unknown(mrb);
  return mrb_assoc_new(mrb, first, second);
}

mrb_value immediate(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_pop(mrb, array);
  if (mrb_nil_p(value)) {
    unknown(mrb);
    return array;
  }
  mrb_int number = mrb_fixnum(value);
  unknown(mrb);
  return mrb_fixnum_value(number + 1);
}

void buffer(mrb_state *mrb, mrb_value array) {
  mrb_value string = mrb_ary_pop(mrb, array);
  const char *text = RSTRING_PTR(string);
  mrb_ary_new(mrb);
  puts(text); // finds: unrooted-use
}

static mrb_value late(mrb_state *mrb, mrb_value array, mrb_value value) {
  mrb_funcall(mrb, array, "clear", 0);
  return mrb_inspect(mrb, value);
}

void passed_to_helper(mrb_state *mrb, mrb_value array) {
  late(mrb, array, mrb_ary_ref(mrb, array, 0)); // finds: unrooted-use
}

static void take(mrb_value array, mrb_value *result) {
  *result = RARRAY_PTR(array)[0];
  RARRAY_PTR(array)[0] = mrb_nil_value();
}

mrb_value out_parameter(mrb_state *mrb, mrb_value array) {
  mrb_value value;
  take(array, &value);
  return mrb_ary_new_from_values(mrb, 1, &value); // finds: unrooted-use
}

mrb_value exception(mrb_state *mrb) {
  struct RObject *error = mrb->exc;
  mrb->exc = NULL;
  mrb_ary_new(mrb);
  return mrb_obj_value(error); // finds: unrooted-use
}

mrb_value last_match(mrb_state *mrb, mrb_value array, mrb_value wanted) {
  mrb_value found = mrb_nil_value();
  int arena = mrb_gc_arena_save(mrb);
  for (mrb_int i = 0; i < RARRAY_LEN(array); i++) {
    mrb_value element = RARRAY_PTR(array)[i];
    if (mrb_equal(mrb, element, wanted))
      found = element;
    mrb_gc_arena_restore(mrb, arena);
  }
  return found; // finds: unrooted-use
}

mrb_value unregistered(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_pop(mrb, array);
  mrb_gc_register(mrb, value);
  mrb_ary_new(mrb);
  mrb_p(mrb, value);
  mrb_gc_unregister(mrb, value);
  mrb_ary_new(mrb);
  return value; // finds: unrooted-use
}

mrb_value stored_then_cleared(mrb_state *mrb, mrb_value list) {
  int arena = mrb_gc_arena_save(mrb);
  mrb_value value = mrb_ary_new(mrb);
  mrb_ary_push(mrb, list, value);
  mrb_gc_arena_restore(mrb, arena);
  mrb_ary_clear(mrb, list);
  mrb_ary_new(mrb);
  return value; // finds: unrooted-use
}

mrb_value nested(mrb_state *mrb, mrb_value rows) {
  mrb_value cell = mrb_ary_ref(mrb, mrb_ary_ref(mrb, rows, 0), 0);
  mrb_ary_clear(mrb, rows);
  mrb_ary_new(mrb);
  return cell; // finds: unrooted-use
}

mrb_value raw_pointer(mrb_state *mrb, mrb_value self) {
  mrb_value array;
  mrb_get_args(mrb, "A", &array);
  struct RString *string = mrb_str_ptr(RARRAY_PTR(array)[0]);
  mrb_ary_clear(mrb, array);
  mrb_ary_new(mrb);
  return mrb_fixnum_value(RSTR_LEN(string)); // finds: unrooted-use
}

void compared_then_stored(mrb_state *mrb, mrb_value array, mrb_value out) {
  mrb_value element = mrb_ary_ref(mrb, array, 0);
  if (mrb_equal(mrb, element, out))
    mrb_ary_push(mrb, out, element); // finds: unrooted-use
}

mrb_value switch_on_type(mrb_state *mrb, mrb_value array) {
  mrb_value value = mrb_ary_pop(mrb, array);
  switch (mrb_type(value)) {
  case MRB_TT_SYMBOL:
    return mrb_assoc_new(mrb, value, array);
  case MRB_TT_STRING:
    return mrb_assoc_new(mrb, array, value); // finds: unrooted-use
  default:
    return array;
  }
}

static int twice(int n) { return 2 * n; }
static int thrice(int n) { return 3 * n; }

mrb_value known_callees(mrb_state *mrb, mrb_value array, int n) {
  mrb_value element = mrb_ary_ref(mrb, array, 0);
  return mrb_assoc_new(mrb, element, mrb_fixnum_value((n ? twice : thrice)(n)));
}

static int visit(mrb_state *mrb, mrb_value key, mrb_value value, void *data) {
  mrb_p(mrb, key);
  mrb_p(mrb, value); // finds: unrooted-use
  return 0;
}

void callback(mrb_state *mrb, struct RHash *hash) {
  mrb_hash_foreach(mrb, hash, visit, NULL); // finds: arena-growth
}

mrb_value protected_by_second_reading(mrb_state *mrb,
                                      const struct RArray *array) {
  const mrb_value *items = ARY_PTR(array);
  mrb_value first = items[0];
  mrb_gc_protect(mrb, items[0]);
  unknown(mrb);
  return first;
}

static struct RClass *class_in(mrb_state *mrb, mrb_value owner, mrb_sym name) {
  return (struct RClass *)mrb_ptr(mrb_cv_get(mrb, owner, name));
}

mrb_value class_keeps_its_name(mrb_state *mrb, mrb_value owner, mrb_sym name) {
  struct RClass *found = class_in(mrb, owner, name);
  unknown(mrb);
  return mrb_obj_value(found);
}

static mrb_sym hidden_name;

void intern_names(mrb_state *mrb) { hidden_name = mrb_intern_lit(mrb, "data"); }

mrb_value name_in_a_variable(mrb_state *mrb, mrb_value self) {
  mrb_value data = mrb_iv_get(mrb, self, hidden_name);
  unknown(mrb);
  return data;
}
