/* The symbols of a unit's names. */

#include "vm/native.h"

/* A name that the program has not interned yet gives 0. Interning it early
 * would change later symbols' numbers. */
mrb_sym hf_symbol(hf_unit *unit, uint32_t index) {
  mrb_value *known = &hf_symbols(unit)[index];
  if (!mrb_symbol(*known)) {
    size_t length;
    const char *name = hf_name_at(
        unit->program, unit->table[unit->part->symbols + index], &length);
    *known = mrb_symbol_value(mrb_intern_check(unit->mrb, name, length));
  }
  return mrb_symbol(*known);
}
