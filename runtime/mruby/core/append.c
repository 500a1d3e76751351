/* Appending to a String, as interpolation does. */

#include "core/core.h"

/* Appends to a String that owns its bytes, which `bytes` must not be among. */
bool hf_append_bytes(hf_core_state *state, struct RString *string,
                     const char *bytes, size_t length) {
  if (!hf_owns_bytes(string))
    return false;
  const size_t used = RSTR_LEN(string), total = used + length;
  size_t capacity = RSTR_CAPA(string);
  if (total >= capacity && length) {
    const bool embedded = RSTR_EMBED_P(string);
    for (capacity += !capacity; capacity <= total;)
      capacity *= 2;
    if (capacity > state->library.configuration.longest_string)
      return false;
    char *buffer = hf_try_reallocate(
        &state->heap, embedded ? NULL : string->as.heap.ptr, capacity + 1);
    if (!buffer)
      return false;
    if (embedded)
      memcpy(buffer, RSTR_EMBED_PTR(string), used);
    string->flags &= ~(MRB_STR_EMBED | MRB_STR_EMBED_LEN_MASK);
    string->as.heap.ptr = buffer;
    string->as.heap.aux.capa = (mrb_ssize)capacity;
  }
  char *end = RSTR_PTR(string) + used;
  if (length == 1)
    *end = *bytes;
  else
    memcpy(end, bytes, length);
  end[length] = '\0';
  RSTR_SET_LEN(string, (mrb_ssize)total);
  HF_FORGET_CHARACTERS(string);
  return true;
}

bool holdfast_append_literal(hf_unit *unit, mrb_value string, const char *bytes,
                             int64_t length) {
  return mrb_string_p(string) &&
         hf_append_bytes(hf_core_of(unit), mrb_str_ptr(string), bytes, length);
}

/* Interpolates a String, Symbol or Integer. Returns false for anything else. */
bool holdfast_string_append(hf_unit *unit, mrb_value string, mrb_value part) {
  char digits[HF_DIGITS];
  const char *bytes;
  mrb_int length;
  if (mrb_fixnum_p(part)) {
    bytes = hf_format_integer(digits, mrb_fixnum(part));
    length = digits + sizeof digits - bytes;
  } else if (mrb_symbol_p(part)) {
    bytes = mrb_sym_name_len(unit->mrb, mrb_symbol(part), &length);
  } else if (mrb_string_p(part) && !hf_same(part, string)) {
    bytes = RSTRING_PTR(part);
    length = RSTRING_LEN(part);
  } else {
    return false;
  }
  return holdfast_append_literal(unit, string, bytes, length);
}

/* Writes a decimal at the end of HF_DIGITS bytes, and returns its start. */
char *hf_format_integer(char *buffer, mrb_int value) {
  char *digit = buffer + HF_DIGITS;
  uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
  do
    *--digit = (char)('0' + magnitude % 10);
  while (magnitude /= 10);
  if (value < 0)
    *--digit = '-';
  return digit;
}
