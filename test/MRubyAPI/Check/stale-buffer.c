// A pointer into an object's storage, across a call that may move it.
//
// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -DMRB_NO_BOXING
// RUN: %{verify} %s %{flags} -DMRB_NAN_BOXING
// RUN: %{verify} %s %{flags} -xc++

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/string.h>
#include <mruby/variable.h>
#include <string.h>

//===-- Ruby code ---------------------------------------------------------===//

mrb_int hoisted(mrb_state *mrb, mrb_value list, mrb_value other) {
  const mrb_value *items = RARRAY_PTR(list);
  mrb_int sum = 0;
  for (mrb_int i = 0; i < RARRAY_LEN(list); i++)
    sum += mrb_cmp(mrb, other, items[i]); // finds: stale-buffer
  return sum;
}

mrb_int read_each_turn(mrb_state *mrb, mrb_value list, mrb_value other) {
  mrb_int sum = 0;
  for (mrb_int i = 0; i < RARRAY_LEN(list); i++)
    sum += mrb_cmp(mrb, other, RARRAY_PTR(list)[i]);
  return sum;
}

void cursor(mrb_state *mrb, mrb_value text, mrb_value block) {
  const char *end = RSTRING_END(text);
  for (const char *at = RSTRING_PTR(text); at < end; at++)
    mrb_yield(mrb, block, mrb_fixnum_value(*at)); // finds: stale-buffer
}

void cursor_in_copy(mrb_state *mrb, mrb_value text, mrb_value block) {
  text = mrb_str_dup(mrb, text);
  const char *end = RSTRING_END(text);
  for (const char *at = RSTRING_PTR(text); at < end; at++)
    mrb_yield(mrb, block, mrb_fixnum_value(*at));
}

char copy_is_handed_out(mrb_state *mrb, mrb_value text, mrb_value block) {
  text = mrb_str_dup(mrb, text);
  const char *bytes = RSTRING_PTR(text);
  mrb_yield(mrb, block, text);
  return *bytes; // finds: stale-buffer
}

void copy_is_handed_out_later(mrb_state *mrb, mrb_value text, mrb_value block) {
  text = mrb_str_new_lit(mrb, "?");
  char *bytes = RSTRING_PTR(text);
  mrb_yield(mrb, block, block);
  *bytes = '!';
  mrb_yield(mrb, block, text);
}

ptrdiff_t only_subtracted(mrb_state *mrb, mrb_value text, mrb_value block) {
  const char *start = RSTRING_PTR(text), *space = strchr(start, ' ');
  mrb_yield(mrb, block, text);
  return space - start;
}

char found_by_library(mrb_state *mrb, mrb_value text, mrb_value block) {
  const char *space = strchr(RSTRING_PTR(text), ' ');
  mrb_yield(mrb, block, text);
  return space[1]; // finds: stale-buffer
}

size_t c_string(mrb_state *mrb, mrb_value text, mrb_value other) {
  const char *bytes = RSTRING_CSTR(mrb, text);
  mrb_obj_as_string(mrb, other);
  return strlen(bytes); // finds: stale-buffer
}

char formats_no_value(mrb_state *mrb, mrb_value text) {
  const char *bytes = RSTRING_PTR(text);
  mrb_format(mrb, "%d %s", 1, "one");
  return *bytes;
}

char formats_a_value(mrb_state *mrb, mrb_value text, mrb_value other) {
  const char *bytes = RSTRING_PTR(text);
  mrb_format(mrb, "%d %v", 1, other);
  return *bytes; // finds: stale-buffer
}

//===-- mrb_get_args ------------------------------------------------------===//

mrb_value string_argument(mrb_state *mrb, mrb_value self) {
  const char *bytes;
  mrb_int count, length;
  mrb_value block;
  mrb_get_args(mrb, "i|s&", &count, &bytes, &length, &block);
  mrb_yield(mrb, block, self);
  return mrb_str_new(mrb, bytes, length); // finds: stale-buffer
}

mrb_value array_argument(mrb_state *mrb, mrb_value self) {
  const mrb_value *items;
  mrb_int length;
  mrb_get_args(mrb, "a", &items, &length);
  mrb_inspect(mrb, self);
  return items[0]; // finds: stale-buffer
}

//===-- Calls that move a buffer themselves -------------------------------===//

void unshared_too_late(mrb_state *mrb, mrb_value text) {
  char *bytes = RSTRING_PTR(text);
  mrb_str_modify(mrb, mrb_str_ptr(text));
  *bytes = '*'; // finds: stale-buffer
}

void unshared_first(mrb_state *mrb, mrb_value text) {
  mrb_str_modify(mrb, mrb_str_ptr(text));
  *RSTRING_PTR(text) = '*';
}

void pushes_elsewhere(mrb_state *mrb, mrb_value list) {
  mrb_value copy = mrb_ary_new(mrb);
  const mrb_value *items = RARRAY_PTR(list);
  for (mrb_int i = 0; i < RARRAY_LEN(list); i++)
    mrb_ary_push(mrb, copy, items[i]);
}

static void grow(mrb_state *mrb, mrb_value text, mrb_int length) {
  mrb_str_resize(mrb, text, RSTRING_LEN(text) + length);
}

mrb_value argument_may_be_receiver(mrb_state *mrb, mrb_value self) {
  mrb_value other;
  mrb_get_args(mrb, "S", &other);
  const char *bytes = RSTRING_PTR(other);
  grow(mrb, self, 1);
  RSTRING_END(self)[-1] = *bytes; // finds: stale-buffer
  return self;
}

mrb_value argument_is_not_receiver(mrb_state *mrb, mrb_value self) {
  mrb_value other;
  mrb_get_args(mrb, "S", &other);
  if (mrb_obj_equal(mrb, self, other))
    return self;
  const char *bytes = RSTRING_PTR(other);
  grow(mrb, self, 1);
  RSTRING_END(self)[-1] = *bytes;
  return self;
}

//===-- Helpers -----------------------------------------------------------===//

static char after_yield(mrb_state *mrb, const char *bytes, mrb_value block) {
  mrb_yield(mrb, block, block);
  return *bytes;
}

void passes_a_buffer(mrb_state *mrb, mrb_value text, mrb_value block) {
  after_yield(mrb, "a literal", block);
  after_yield(mrb, RSTRING_PTR(text), block); // finds: stale-buffer
}

static char *bytes_of(mrb_state *mrb, mrb_value text) {
  mrb_str_modify(mrb, mrb_str_ptr(text));
  return RSTRING_PTR(text);
}

void is_returned_a_buffer(mrb_state *mrb, mrb_value text, mrb_value block) {
  char *bytes = bytes_of(mrb, text);
  mrb_yield(mrb, block, block);
  *bytes = '*'; // finds: stale-buffer
}

static void yield_unchanged(mrb_state *mrb, mrb_value list, mrb_value block) {
  const mrb_value *items = RARRAY_PTR(list);
  mrb_int length = RARRAY_LEN(list);
  mrb_yield(mrb, block, block);
  if (RARRAY_PTR(list) != items || RARRAY_LEN(list) != length)
    mrb_raise(mrb, E_RUNTIME_ERROR, "array modified");
}

void callee_checks(mrb_state *mrb, mrb_value list, mrb_value block) {
  mrb_value *items = RARRAY_PTR(list);
  for (mrb_int i = 0, length = RARRAY_LEN(list); i < length; i++) {
    yield_unchanged(mrb, list, block);
    items[i] = mrb_nil_value();
  }
}

static void twice(mrb_state *mrb, void (*step)(mrb_state *)) {
  step(mrb);
  step(mrb);
}
static void collect(mrb_state *mrb) { mrb_full_gc(mrb); }
static void inspect(mrb_state *mrb) { mrb_inspect(mrb, mrb_nil_value()); }

void callback_decides(mrb_state *mrb, mrb_value text) {
  char *bytes = RSTRING_PTR(text);
  twice(mrb, collect);
  bytes[0] = '*';
  twice(mrb, inspect);
  bytes[0] = '*'; // finds: stale-buffer
}

//===-- Tables that the file reallocates ----------------------------------===//

struct table {
  int *numbers;
  int size;
};

void add(mrb_state *mrb, struct table *table) {
  table->numbers =
      (int *)mrb_realloc(mrb, table->numbers, ++table->size * sizeof(int));
}

static int *numbers_of(struct table *table) { return table->numbers; }

void each_number(mrb_state *mrb, struct table *table, mrb_value block) {
  int *numbers = numbers_of(table);
  for (int i = 0; i < table->size; i++)
    mrb_yield(mrb, block, mrb_fixnum_value(numbers[i])); // finds: stale-buffer
}

void each_in_own_table(mrb_state *mrb, mrb_value block) {
  struct table table = {NULL, 0};
  add(mrb, &table);
  int *numbers = table.numbers;
  mrb_yield(mrb, block, block);
  *numbers = 1;
}

//===-- A Hash's entries, as mruby's own hash.c sees them -----------------===//

#include <mruby/hash.h>

struct hash_entry {
  mrb_value key, val;
};

void entries(mrb_state *mrb, struct RHash *hash, mrb_value block) {
  struct hash_entry *entry = hash->hsh.ea;
  mrb_yield(mrb, block, block);
  entry->val = mrb_nil_value(); // finds: stale-buffer
}

void entries_checked(mrb_state *mrb, struct RHash *hash, mrb_value block) {
  struct hash_entry *entry = hash->hsh.ea;
  mrb_yield(mrb, block, block);
  if (hash->hsh.ea == entry)
    entry->val = mrb_nil_value();
}
