/* Making Ranges. */

#include "heap/cells.h"

/* Both ends must be integers. */
struct RRange *holdfast_new_range(hf_unit *unit, mrb_value begin, mrb_value end,
                                  int64_t exclusive) {
  enum { INITIALIZED = 1 };
  if (!hf_can_allocate(hf_heap_of(unit)))
    return NULL;
#ifndef MRB_RANGE_EMBED
  mrb_range_edges *edges =
      hf_try_reallocate(hf_heap_of(unit), NULL, sizeof *edges);
  if (!edges)
    return NULL;
#endif
  struct RRange *range = hf_take_cell(hf_heap_of(unit), MRB_TT_RANGE,
                                      unit->mrb->range_class, INITIALIZED);
#ifndef MRB_RANGE_EMBED
  range->edges = edges;
#endif
  RANGE_BEG(range) = begin;
  RANGE_END(range) = end;
  range->excl = exclusive;
  return range;
}
