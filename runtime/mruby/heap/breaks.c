/* Making and reading the object that carries a result through ensure clauses.
 */

#include "vm/breaks.h"
#include "heap/cells.h"

/* A depth counts from the running callinfo, and so may be negative. */
static ptrdiff_t absolute_depth(const hf_unit *unit, int64_t depth) {
  return unit->mrb->c->ci - unit->mrb->c->cibase + depth;
}

/* Only for HF_BREAKS_BY_DEPTH. */
struct RBasic *holdfast_new_break(hf_unit *unit, mrb_value value,
                                  int64_t depth) {
  struct RBasic *made = hf_try_allocate(hf_heap_of(unit), MRB_TT_BREAK, NULL);
  if (made)
    hf_write_break(made, (hf_break){absolute_depth(unit, depth), value});
  return made;
}

/* Undef unless the value is a break that leaves the frame at that depth. */
mrb_value holdfast_break_result(hf_unit *unit, mrb_value value, int64_t depth) {
  const hf_break leaving = hf_read_break(value);
  return leaving.depth == absolute_depth(unit, depth) ? leaving.value
                                                      : mrb_undef_value();
}
