// A length, across Ruby code that may shorten what it measured.
//
// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -DMRB_NO_BOXING
// RUN: %{verify} %s %{flags} -DMRB_NAN_BOXING
// RUN: %{verify} %s %{flags} -xc++

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/string.h>
#include <string.h>

void hoisted(mrb_state *mrb, mrb_value list, mrb_value block) {
  mrb_int length = RARRAY_LEN(list);
  for (mrb_int i = 0; i < length; i++)
    mrb_yield(mrb, block, RARRAY_PTR(list)[i]); // finds: stale-length
}

void read_each_turn(mrb_state *mrb, mrb_value list, mrb_value block) {
  for (mrb_int i = 0; i < RARRAY_LEN(list); i++)
    mrb_yield(mrb, block, RARRAY_PTR(list)[i]);
}

void both_lengths(mrb_state *mrb, mrb_value list, mrb_value block) {
  mrb_int length = RARRAY_LEN(list);
  for (mrb_int i = 0; i < length && i < RARRAY_LEN(list); i++)
    mrb_yield(mrb, block, RARRAY_PTR(list)[i]);
}

void checked_access(mrb_state *mrb, mrb_value list, mrb_value block) {
  for (mrb_int i = 0, length = RARRAY_LEN(list); i < length; i++)
    mrb_yield(mrb, block, mrb_ary_entry(list, i));
}

void own_array(mrb_state *mrb, mrb_value list, mrb_value block) {
  list = mrb_ary_new_from_values(mrb, RARRAY_LEN(list), RARRAY_PTR(list));
  for (mrb_int i = 0, length = RARRAY_LEN(list); i < length; i++)
    mrb_yield(mrb, block, RARRAY_PTR(list)[i]);
}

void twice_in_a_turn(mrb_state *mrb, mrb_value list, mrb_value block) {
  for (mrb_int i = 0; i < RARRAY_LEN(list); i++) {
    mrb_yield(mrb, block, RARRAY_PTR(list)[i]);
    RARRAY_PTR(list)[i] = mrb_nil_value(); // finds: stale-length
  }
}

void backwards(mrb_state *mrb, mrb_value list, mrb_value block) {
  for (mrb_int i = RARRAY_LEN(list) - 1; i >= 0; i--)
    mrb_yield(mrb, block, RARRAY_PTR(list)[i]); // finds: stale-length
}

mrb_value constant_index(mrb_state *mrb, mrb_value pair, mrb_value block) {
  if (RARRAY_LEN(pair) != 2)
    return mrb_nil_value();
  mrb_yield(mrb, block, RARRAY_PTR(pair)[0]);
  return RARRAY_PTR(pair)[1]; // finds: stale-length
}

void size_of_a_copy(mrb_state *mrb, mrb_value text, char *to) {
  mrb_int length = RSTRING_LEN(text);
  mrb_inspect(mrb, text);
  memcpy(to, RSTRING_PTR(text), length); // finds: stale-length
}

void new_size(mrb_state *mrb, mrb_value text, char *to) {
  if (RSTRING_LEN(text) == 0)
    return;
  mrb_inspect(mrb, text);
  memcpy(to, RSTRING_PTR(text), RSTRING_LEN(text));
}

void length_is_set(mrb_state *mrb, struct RArray *array, mrb_value block) {
  mrb_int length = ARY_LEN(array);
  mrb_yield(mrb, block, block);
  ARY_SET_LEN(array, length - 1); // finds: stale-length
}

mrb_value unchecked_slice(mrb_state *mrb, mrb_value list, mrb_value block) {
  mrb_int length = RARRAY_LEN(list);
  mrb_yield(mrb, block, block);
  return mrb_ary_subseq(mrb, list, 0, length); // finds: stale-length
}

static void visit(mrb_state *mrb, mrb_value list, mrb_int count,
                  mrb_value block) {
  for (mrb_int i = 0; i < count; i++)
    mrb_yield(mrb, block, RARRAY_PTR(list)[i]);
}

void passes_the_length(mrb_state *mrb, mrb_value list, mrb_value block) {
  visit(mrb, list, RARRAY_LEN(list), block); // finds: stale-length
}
