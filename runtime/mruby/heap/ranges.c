/* Making Ranges. */

#include "heap/cells.h"

/* Both ends must be integers. */
struct RRange *holdfast_new_range(hf_unit *unit, mrb_value begin, mrb_value end,
                                  int64_t exclusive) {
  enum { INITIALIZED = 1 };
  if (!hf_can_allocate(hf_heap_of(unit)))
    return NULL;
  struct RRange *range = hf_take_cell(hf_heap_of(unit), MRB_TT_RANGE,
                                      unit->mrb->range_class, INITIALIZED);
  range->beg = begin;
  range->end = end;
  range->excl = exclusive;
  return range;
}
