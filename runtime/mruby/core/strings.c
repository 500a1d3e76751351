/* Shortcuts for the methods that read and make Strings. */

#include "core/shortcuts.h"

DEFINE_SHORTCUT(integer_to_s) {
  if (!mrb_fixnum_p(self))
    return DECLINED;
  char digits[HF_DIGITS];
  const char *start = hf_format_integer(digits, mrb_fixnum(self));
  return made(holdfast_new_string(state->core_unit, start,
                                  digits + sizeof digits - start));
}

/* Whether it is the code of a character that is one byte in any String. */
static bool is_byte_code(mrb_value value) {
  return mrb_fixnum_p(value) && (uint64_t)mrb_fixnum(value) <=
                                    (HF_HAS_ENCODINGS ? INT8_MAX : UINT8_MAX);
}

DEFINE_SHORTCUT(integer_chr) {
  const char byte = (char)mrb_fixnum(self);
  return is_byte_code(self)
             ? made(holdfast_new_string(state->core_unit, &byte, 1))
             : DECLINED;
}

DEFINE_SHORTCUT(string_bytesize) { return mrb_fixnum_value(RSTRING_LEN(self)); }

DEFINE_SHORTCUT(string_size) {
  return HF_CHARACTERS_ARE_BYTES ? mrb_fixnum_value(RSTRING_LEN(self))
                                 : DECLINED;
}

DEFINE_SHORTCUT(string_empty) { return mrb_bool_value(!RSTRING_LEN(self)); }

bool holdfast_string_equals(mrb_value string, const char *bytes,
                            int64_t length) {
  return mrb_string_p(string) && RSTRING_LEN(string) == length &&
         (!length || (*RSTRING_PTR(string) == *bytes &&
                      !memcmp(RSTRING_PTR(string), bytes, length)));
}

bool holdfast_same_text(mrb_value string, mrb_value other) {
  return holdfast_string_equals(other, RSTRING_PTR(string),
                                RSTRING_LEN(string));
}

DEFINE_SHORTCUT(string_equal) {
  return mrb_bool_value(holdfast_same_text(self, a));
}

DEFINE_SHORTCUT(string_compare) {
  return mrb_string_p(a) ? mrb_fixnum_value(mrb_str_cmp(state->vm.mrb, self, a))
                         : DECLINED;
}

DEFINE_SHORTCUT(string_getbyte) {
  if (!mrb_fixnum_p(a))
    return DECLINED;
  const uint64_t index = from_start(mrb_fixnum(a), RSTRING_LEN(self));
  return index < (uint64_t)RSTRING_LEN(self)
             ? mrb_fixnum_value((uint8_t)RSTRING_PTR(self)[index])
             : mrb_nil_value();
}

DEFINE_SHORTCUT(string_bytes) {
  struct RArray *bytes = hf_new_array(&state->heap, RSTRING_LEN(self));
  for (mrb_int i = 0; bytes && i < RSTRING_LEN(self); ++i)
    ARY_PTR(bytes)[i] = mrb_fixnum_value((uint8_t)RSTRING_PTR(self)[i]);
  return made(bytes);
}

DEFINE_SHORTCUT(string_ord) {
  const mrb_value byte = hf_shortcut_string_getbyte(state, target, self,
                                                    mrb_fixnum_value(0), b, c);
  return is_byte_code(byte) ? byte : DECLINED;
}

DEFINE_SHORTCUT(string_append) {
  const char byte = (char)mrb_fixnum(a);
  const bool done = is_byte_code(a)
                        ? hf_append_bytes(state, mrb_str_ptr(self), &byte, 1)
                        : mrb_string_p(a) &&
                              holdfast_string_append(state->core_unit, self, a);
  return done ? self : DECLINED;
}

DEFINE_SHORTCUT(string_itself) {
  return mrb_basic_ptr(self)->c == state->vm.mrb->string_class ? self
                                                               : DECLINED;
}

static mrb_value has_affix(mrb_value string, mrb_value affix, bool at_end) {
  if (!mrb_string_p(affix))
    return DECLINED;
  const mrb_int rest = RSTRING_LEN(string) - RSTRING_LEN(affix);
  return mrb_bool_value(rest >= 0 &&
                        !memcmp(RSTRING_PTR(string) + (at_end ? rest : 0),
                                RSTRING_PTR(affix), RSTRING_LEN(affix)));
}

DEFINE_SHORTCUT(string_starts_with) { return has_affix(self, a, false); }
DEFINE_SHORTCUT(string_ends_with) { return has_affix(self, a, true); }

DEFINE_SHORTCUT(string_include) {
  return mrb_string_p(a)
             ? mrb_bool_value(mrb_str_index(state->vm.mrb, self, RSTRING_PTR(a),
                                            RSTRING_LEN(a), 0) >= 0)
             : DECLINED;
}

/* The symbol of that name, or 0. The library's own search is a long one. */
mrb_sym hf_find_symbol(hf_core_state *state, mrb_value string) {
  const char *name = RSTRING_PTR(string);
  const size_t length = RSTRING_LEN(string);
  if (HF_COLLECTS_SYMBOLS || length > sizeof state->known_names->name)
    return length > UINT8_MAX ? 0
                              : mrb_intern_check(state->vm.mrb, name, length);
  uint64_t hash = 0;
  for (size_t i = 0; i < length; ++i)
    hash = hash * 33 + (uint8_t)name[i];
  hf_known_name *known =
      &state->known_names[(hash * HF_GOLDEN_RATIO >> 40) % HF_KNOWN_NAMES];
  if (!known->symbol || known->length != length ||
      memcmp(known->name, name, length) != 0) {
    known->symbol = mrb_intern_check(state->vm.mrb, name, length);
    known->length = (uint8_t)length;
    memcpy(known->name, name, length);
  }
  return known->symbol;
}

DEFINE_SHORTCUT(string_to_sym) {
  const mrb_sym known = hf_find_symbol(state, self);
  return known ? mrb_symbol_value(known) : DECLINED;
}

/* Null if a collection is due. */
struct RString *hf_join_strings(hf_unit *unit, mrb_value left,
                                mrb_value right) {
  struct RString *sum =
      hf_new_buffer(hf_heap_of(unit), RSTRING_LEN(left) + RSTRING_LEN(right));
  if (sum) {
    memcpy(RSTR_PTR(sum), RSTRING_PTR(left), RSTRING_LEN(left));
    memcpy(RSTR_PTR(sum) + RSTRING_LEN(left), RSTRING_PTR(right),
           RSTRING_LEN(right));
  }
  return sum;
}

/* Longer results are rare, and may be errors. */
enum { SHORT_STRING = 1 << 10 };

DEFINE_SHORTCUT(string_times) {
  const mrb_int length = RSTRING_LEN(self), count = mrb_fixnum(a);
  if (!mrb_fixnum_p(a) || (uint64_t)count > SHORT_STRING ||
      length > SHORT_STRING ||
      mrb_basic_ptr(self)->c != state->vm.mrb->string_class)
    return DECLINED;
  struct RString *result = hf_new_buffer(&state->heap, length * count);
  for (mrb_int i = 0; result && i < count; ++i)
    memcpy(RSTR_PTR(result) + i * length, RSTRING_PTR(self), length);
  return made(result);
}

/* Joins an Array that holds only Strings. */
static mrb_value join_with(hf_core_state *state, mrb_value array,
                           const char *separator, mrb_int gap) {
  const mrb_value *parts = RARRAY_PTR(array);
  const mrb_int count = RARRAY_LEN(array);
  mrb_int length = count ? (count - 1) * gap : 0;
  for (mrb_int i = 0; i < count; ++i) {
    if (!mrb_string_p(parts[i]))
      return DECLINED;
    length += RSTRING_LEN(parts[i]);
  }
  struct RString *result = hf_new_buffer(&state->heap, length);
  char *end = result ? RSTR_PTR(result) : NULL;
  for (mrb_int i = 0; result && i < count; ++i) {
    if (i)
      end = (char *)memcpy(end, separator, gap) + gap;
    end = (char *)memcpy(end, RSTRING_PTR(parts[i]), RSTRING_LEN(parts[i])) +
          RSTRING_LEN(parts[i]);
  }
  return made(result);
}

DEFINE_SHORTCUT(array_join) { return join_with(state, self, "", 0); }

DEFINE_SHORTCUT(array_join_with) {
  return mrb_string_p(a)
             ? join_with(state, self, RSTRING_PTR(a), RSTRING_LEN(a))
             : DECLINED;
}

DEFINE_SHORTCUT(symbol_to_s) {
  mrb_int length;
  const char *name = mrb_sym_name_len(state->vm.mrb, mrb_symbol(self), &length);
  return made(holdfast_new_string(state->core_unit, name, length));
}

/* A start that is within the String, and a length. */
DEFINE_SHORTCUT(string_byteslice) {
  const uint64_t start = mrb_fixnum(a), size = RSTRING_LEN(self);
  if (!HF_CHARACTERS_ARE_BYTES || !mrb_fixnum_p(a) || !mrb_fixnum_p(b) ||
      start >= size || mrb_fixnum(b) < 0 ||
      mrb_basic_ptr(self)->c != state->vm.mrb->string_class)
    return DECLINED;
  const uint64_t wanted = mrb_fixnum(b),
                 length = wanted < size - start ? wanted : size - start;
  return length > SHORT_STRING
             ? DECLINED
             : made(holdfast_new_string(state->core_unit,
                                        RSTRING_PTR(self) + start,
                                        (int64_t)length));
}

__attribute__((noinline)) static mrb_value
slice_string(hf_core_state *state, mrb_value string, mrb_value index) {
  mrb_value length = mrb_fixnum_value(1);
  if (mrb_fixnum_p(index) && mrb_fixnum(index) < 0)
    index = mrb_fixnum_value(mrb_fixnum(index) + RSTRING_LEN(string));
  return mrb_fixnum_p(index) ||
                 covers(index, RSTRING_LEN(string), &index, &length)
             ? hf_shortcut_string_byteslice(state, NULL, string, index, length,
                                            length)
             : DECLINED;
}

/* String#[] with an Integer or a Range, or undef. */
mrb_value hf_index_string(hf_core_state *state, mrb_value string,
                          mrb_value index) {
  return HF_CHARACTERS_ARE_BYTES && mrb_fixnum_p(index) &&
                 (uint64_t)mrb_fixnum(index) < (uint64_t)RSTRING_LEN(string) &&
                 mrb_basic_ptr(string)->c == state->vm.mrb->string_class
             ? made(hf_new_byte(&state->heap,
                                RSTRING_PTR(string)[mrb_fixnum(index)]))
             : slice_string(state, string, index);
}

DEFINE_SHORTCUT(string_index) { return hf_index_string(state, self, a); }

DEFINE_SHORTCUT(string_setbyte) {
  struct RString *string = mrb_str_ptr(self);
  if (!mrb_fixnum_p(a) || !mrb_fixnum_p(b) || !hf_owns_bytes(string) ||
      (uint64_t)mrb_fixnum(a) >= (uint64_t)RSTR_LEN(string))
    return DECLINED;
  RSTR_PTR(string)[mrb_fixnum(a)] = (char)mrb_fixnum(b);
  HF_FORGET_CHARACTERS(string);
  return mrb_fixnum_value((uint8_t)mrb_fixnum(b));
}
