/* Shortcuts for pack and unpack, with a few numbers. */

#include "core/shortcuts.h"

enum { MOST_VALUES = 16, WIDEST_FIELD = 8, ALL = -1 };

typedef struct {
  uint8_t size; /* 0 for a directive that is left to the library. */
  enum { UNSIGNED, SIGNED, FLOATING } kind : 8;
  /* Every target's own order is the little one. */
  enum { LITTLE, BIG, BY_SUFFIX } order : 8;
} packed_field;

static const packed_field directives[UINT8_MAX + 1] = {
    ['C'] = {1, UNSIGNED, LITTLE},    ['c'] = {1, SIGNED, LITTLE},
    ['n'] = {2, UNSIGNED, BIG},       ['v'] = {2, UNSIGNED, LITTLE},
    ['N'] = {4, UNSIGNED, BIG},       ['V'] = {4, UNSIGNED, LITTLE},
    ['S'] = {2, UNSIGNED, BY_SUFFIX}, ['s'] = {2, SIGNED, BY_SUFFIX},
    ['L'] = {4, UNSIGNED, BY_SUFFIX}, ['l'] = {4, SIGNED, BY_SUFFIX},
    ['Q'] = {8, UNSIGNED, BY_SUFFIX}, ['q'] = {8, SIGNED, BY_SUFFIX},
    ['g'] = {4, FLOATING, BIG},       ['e'] = {4, FLOATING, LITTLE},
    ['G'] = {8, FLOATING, BIG},       ['E'] = {8, FLOATING, LITTLE}};

typedef struct {
  const char *next, *end;
} template_reader;

static template_reader start_template(mrb_value text) {
  return (template_reader){RSTRING_PTR(text), RSTRING_END(text)};
}

static bool takes(template_reader *template, char first, char last) {
  const bool is_there = template->next != template->end &&
                        *template->next >= first && *template->next <= last;
  template->next += is_there;
  return is_there;
}

/* A second digit of a count is taken for a directive, and so for none. */
static inline packed_field read_field(template_reader *template,
                                      mrb_int *count) {
  packed_field field = directives[(uint8_t)*template->next++];
  if (field.order == BY_SUFFIX)
    field.order =
        !takes(template, '<', '<') && takes(template, '>', '>') ? BIG : LITTLE;
  *count = takes(template, '1', '9')   ? template->next[-1] - '0'
           : takes(template, '*', '*') ? ALL
                                       : 1;
  return field;
}

/* Turns a field's value into its bytes as a little-endian word, or back. */
static uint64_t in_order(packed_field field, uint64_t bits) {
  return field.order == BIG
             ? __builtin_bswap64(bits) >> 8 * (WIDEST_FIELD - field.size)
             : bits;
}

typedef union {
  uint64_t bits;
  double wide;
  float narrow;
} float_bits;

static bool bits_of_field(packed_field field, mrb_value value, uint64_t *bits) {
  if (field.kind != FLOATING) {
    *bits = (uint64_t)mrb_fixnum(value);
    return field.size && mrb_fixnum_p(value);
  }
  if (!mrb_float_p(value))
    return false;
  float_bits number = {.wide = hf_float(value)};
  if (field.size == sizeof number.narrow)
    number.narrow = (float)number.wide;
  *bits = number.bits;
  return true;
}

static mrb_value value_of_field(hf_core_state *state, packed_field field,
                                uint64_t bits) {
  const float_bits number = {bits};
  if (field.kind == FLOATING)
    return hf_make_float(state->core_unit, field.size == sizeof number.narrow
                                               ? number.narrow
                                               : number.wide);
  const int unused = 8 * (WIDEST_FIELD - field.size);
  const mrb_int value = field.kind == SIGNED
                            ? (mrb_int)(bits << unused) >> unused
                            : (mrb_int)bits;
  return FIXABLE(value) && (value >= 0 || field.kind == SIGNED)
             ? mrb_fixnum_value(value)
             : DECLINED;
}

DEFINE_SHORTCUT(array_pack) {
  if (HF_HAS_ENCODINGS || !mrb_string_p(a) || RARRAY_LEN(self) > MOST_VALUES)
    return DECLINED;
  char bytes[MOST_VALUES * WIDEST_FIELD], *end = bytes;
  const mrb_value *next = RARRAY_PTR(self), *last = next + RARRAY_LEN(self);
  for (template_reader template = start_template(a);
       template.next != template.end;) {
    mrb_int count;
    const packed_field field = read_field(&template, &count);
    if (count == ALL)
      count = last - next;
    if (!count || count > last - next)
      return DECLINED;
    for (mrb_int i = 0; i < count; ++i, end += field.size) {
      uint64_t bits;
      if (!bits_of_field(field, *next++, &bits))
        return DECLINED;
      bits = in_order(field, bits);
      memcpy(end, &bits, sizeof bits);
    }
  }
  return made(holdfast_new_string(state->core_unit, bytes, end - bytes));
}

static uint64_t load_field(const uint8_t *bytes, size_t size) {
  uint32_t half;
  if (size <= 2)
    return size == 1 ? bytes[0] : bytes[0] | bytes[1] << 8;
  memcpy(&half, bytes, sizeof half);
  return size == sizeof half ? half : hf_word_at(bytes);
}

/* Returns how many values it has read, or 0. */
static mrb_int read_values(hf_core_state *state, mrb_value string,
                           mrb_value text, mrb_value *values) {
  if (!mrb_string_p(text))
    return 0;
  const uint8_t *next = (const uint8_t *)RSTRING_PTR(string),
                *end = next + RSTRING_LEN(string);
  mrb_int total = 0;
  for (template_reader template = start_template(text);
       template.next != template.end;) {
    mrb_int count;
    const packed_field field = read_field(&template, &count);
    if (!field.size)
      return 0;
    if (count == ALL)
      count = (end - next) / field.size;
    if (count > MOST_VALUES - total || count * field.size > end - next)
      return 0;
    for (mrb_int i = 0; i < count; ++i, next += field.size) {
      const uint64_t bits = load_field(next, field.size);
      values[total] = value_of_field(state, field, in_order(field, bits));
      if (mrb_undef_p(values[total++]))
        return 0;
    }
  }
  return total;
}

DEFINE_SHORTCUT(string_unpack) {
  mrb_value values[MOST_VALUES];
  const mrb_int count = read_values(state, self, a, values);
  return count ? made(hf_copy_values(&state->heap, values, count)) : DECLINED;
}

DEFINE_SHORTCUT(string_unpack_one) {
  mrb_value values[MOST_VALUES];
  return read_values(state, self, a, values) ? values[0] : DECLINED;
}
