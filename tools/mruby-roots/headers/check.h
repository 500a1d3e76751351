/*===- check.h - The probes that `mruby-roots check` compiles -------------===*\
|*
|* This follows each file that is checked. To the probes that `cc` also needs,
|* it adds those that say which numbers the user's mruby puts on the heap.
|*
\*===----------------------------------------------------------------------===*/

#ifdef MRUBY_H

#include "probes.h"

#if defined(MRB_FIXNUM_MAX) && !defined(MRB_NO_BOXING)
HOLDFAST_HELPER mrb_int holdfast_mrb_probe_largest_fixnum(void) {
  return MRB_FIXNUM_MAX;
}
#endif

#if defined(MRB_WORD_BOXING) && (defined(MRB_WORDBOX_NO_FLOAT_TRUNCATE) ||     \
                                 defined(MRB_WORDBOX_NO_INLINE_FLOAT))
HOLDFAST_HELPER void holdfast_mrb_probe_boxes_floats(void) {}
#endif

#endif
