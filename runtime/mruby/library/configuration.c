/* Whether the library that is linked is the one that was compiled for. Headers
 * and flags cannot say, so the library is asked. */

#include "library/library.h"

#include <setjmp.h>

/* This passes the library nothing but pointers and symbols, so it works
 * whatever its version, and however it boxes values. */
bool hf_is_same_release(mrb_state *mrb) {
  struct RObject *object = (struct RObject *)mrb_class_get(mrb, "Object");
  return hf_bits(mrb_obj_iv_get(mrb, object,
                                mrb_intern_cstr(mrb, "MRUBY_RELEASE_NO"))) ==
         hf_bits(mrb_fixnum_value(MRUBY_RELEASE_NO));
}

/* So does this. */
void hf_refuse(mrb_state *mrb, const hf_program *program) {
  mrb_raisef(mrb, mrb_class_get(mrb, "ScriptError"),
             "%s was compiled for another version or configuration of mruby",
             program->script);
}

static mrb_value distance_to(mrb_state *mrb, void *outer) {
  return mrb_fixnum_value((char *)outer - (char *)mrb->jmp);
}

static mrb_value measure_handler(mrb_state *mrb, void *unused) {
  (void)unused;
  mrb_bool failed;
  return mrb_protect_error(mrb, distance_to, mrb->jmp, &failed);
}

/* Most options add to the state or take from it, ahead of its exceptions. And
 * where errors are C++ exceptions, a handler has no room for a jmp_buf. */
bool hf_is_same_layout(mrb_state *mrb) {
  mrb_bool failed;
  const mrb_int handler =
      mrb_fixnum(mrb_protect_error(mrb, measure_handler, NULL, &failed));
  return mrb->eStandardError_class == mrb_class_get(mrb, "StandardError") &&
         (HF_RAISES_BY_UNWINDING || llabs(handler) >= (mrb_int)sizeof(jmp_buf));
}

static bool succeeds(mrb_state *scratch, mrb_protect_error_func *experiment,
                     mrb_int size) {
  mrb_bool failed;
  mrb_protect_error(scratch, experiment, &size, &failed);
  mrb_gc_arena_restore(scratch, 0);
  return !failed;
}

static mrb_value shift_left(mrb_state *scratch, void *count) {
  return mrb_funcall(scratch, mrb_fixnum_value(1), "<<", 1,
                     mrb_fixnum_value(*(mrb_int *)count));
}

static mrb_value make_array(mrb_state *scratch, void *length) {
  return mrb_ary_new_capa(scratch, *(mrb_int *)length);
}

static mrb_value resize_frozen(mrb_state *scratch, void *length) {
  const mrb_value frozen =
      mrb_obj_freeze(scratch, mrb_str_new_lit(scratch, ""));
  return mrb_str_resize(scratch, frozen, *(mrb_int *)length);
}

/* This needs no memory, since the length is checked before the String is. */
static mrb_value allow_string(mrb_state *scratch, void *length) {
  mrb_bool failed;
  const mrb_value error =
      mrb_protect_error(scratch, resize_frozen, length, &failed);
  if (mrb_obj_class(scratch, error) != mrb_class_get(scratch, "FrozenError"))
    mrb_exc_raise(scratch, error);
  return error;
}

/* The largest size up to `most` for which the experiment succeeds. */
static uint32_t find_limit(mrb_state *scratch,
                           mrb_protect_error_func *experiment, uint32_t most) {
  uint32_t good = 0;
  for (uint32_t size = most; good != most; size = good + (most - good + 1) / 2)
    if (succeeds(scratch, experiment, size))
      good = size;
    else
      most = size - 1;
  return good;
}

static uint32_t mix_in(uint32_t hash, uint64_t fact) {
  return (uint32_t)((hash ^ fact) * HF_GOLDEN_RATIO >> 32);
}

static uint32_t hash_layouts(mrb_state *scratch) {
  const mrb_value tenth = mrb_float_value(scratch, 0.1);
  const uint64_t facts[] = {
      MRUBY_RELEASE_NO,
      sizeof(mrb_state),
      sizeof(mrb_callinfo),
      sizeof(mrb_irep),
      mrb_immediate_p(tenth) ? hf_bits(tenth) : 0,
      succeeds(scratch, shift_left, 40),
      mrb_basic_ptr(mrb_assoc_new(scratch, tenth, tenth))->flags};
  uint32_t hash = 0;
  for (size_t i = 0; i < HF_COUNT(facts); ++i)
    hash = mix_in(hash, facts[i]);
  return hash;
}

/* Finds by experiment the options that change what compiled code does. */
hf_configuration hf_measure_configuration(mrb_state *scratch) {
  enum { LONG_ARRAY = 1 << 10, LONG_STRING = 1 << 30 };
  const mrb_value accented = mrb_str_new_lit(scratch, "\xc3\xa9");
  hf_configuration found = {
      .characters_are_bytes =
          mrb_fixnum(mrb_funcall(scratch, accented, "size", 0)) == 2,
      .has_big_integers = succeeds(scratch, shift_left, 70),
      .longest_array = find_limit(scratch, make_array, LONG_ARRAY),
      .longest_string = find_limit(scratch, allow_string, LONG_STRING)};
  const uint32_t answers[] = {found.characters_are_bytes,
                              found.has_big_integers, found.longest_array,
                              found.longest_string};
  found.hash = hash_layouts(scratch);
  for (size_t i = 0; i < HF_COUNT(answers); ++i)
    found.hash = mix_in(found.hash, answers[i]);
  return found;
}
