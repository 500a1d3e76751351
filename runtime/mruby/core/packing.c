/* Shortcuts for pack and unpack, with a few unsigned Integers and no counts. */

#include "core/shortcuts.h"

enum { MOST_FIELDS = 8, WIDEST_FIELD = 4 };

typedef struct {
  int size; /* 0 for a directive that is left to the library. */
  bool is_big_endian;
} packed_field;

static packed_field field_for(char directive) {
  switch (directive) {
  case 'C':
    return (packed_field){1, false};
  case 'n':
  case 'v':
    return (packed_field){2, directive == 'n'};
  case 'N':
  case 'V':
    return (packed_field){4, directive == 'N'};
  default:
    return (packed_field){0, false};
  }
}

static int shift_of_byte(packed_field field, int index) {
  return 8 * (field.is_big_endian ? field.size - 1 - index : index);
}

static mrb_int count_fields(mrb_value template) {
  return mrb_string_p(template) && RSTRING_LEN(template) <= MOST_FIELDS
             ? RSTRING_LEN(template)
             : 0;
}

DEFINE_SHORTCUT(array_pack) {
  const mrb_int count = count_fields(a);
  if (HF_HAS_ENCODINGS || !count || count != RARRAY_LEN(self))
    return DECLINED;
  char bytes[MOST_FIELDS * WIDEST_FIELD], *end = bytes;
  for (mrb_int i = 0; i < count; ++i) {
    const packed_field field = field_for(RSTRING_PTR(a)[i]);
    const mrb_value value = RARRAY_PTR(self)[i];
    if (!field.size || !mrb_fixnum_p(value))
      return DECLINED;
    for (int j = 0; j < field.size; ++j)
      *end++ = (char)(mrb_fixnum(value) >> shift_of_byte(field, j));
  }
  return made(holdfast_new_string(state->core_unit, bytes, end - bytes));
}

/* Returns how many values it has read, or 0. */
static mrb_int read_fields(mrb_value string, mrb_value template,
                           mrb_value *values) {
  const mrb_int count = count_fields(template);
  const uint8_t *next = (const uint8_t *)RSTRING_PTR(string),
                *end = next + RSTRING_LEN(string);
  for (mrb_int i = 0; i < count; ++i) {
    const packed_field field = field_for(RSTRING_PTR(template)[i]);
    if (!field.size || end - next < field.size)
      return 0;
    mrb_int value = 0;
    for (int j = 0; j < field.size; ++j)
      value |= (mrb_int)*next++ << shift_of_byte(field, j);
    values[i] = mrb_fixnum_value(value);
  }
  return count;
}

DEFINE_SHORTCUT(string_unpack) {
  mrb_value values[MOST_FIELDS];
  const mrb_int count = read_fields(self, a, values);
  return count ? made(hf_copy_values(&state->heap, values, count)) : DECLINED;
}

DEFINE_SHORTCUT(string_unpack_one) {
  mrb_value values[MOST_FIELDS];
  return read_fields(self, a, values) ? values[0] : DECLINED;
}
