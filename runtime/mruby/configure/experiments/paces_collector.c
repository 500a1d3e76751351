/* The collector takes its next step when vm/pages.h says that it will. */

#include "configure/experiment.h"
#include "vm/pages.h"

static void experiment(mrb_state *mrb) {
  mrb_gc *gc = &mrb->gc;
  for (ptrdiff_t room = 5; room < 50; room += 20) {
    mrb_full_gc(mrb);
    EXPECT(hf_library_room(gc) > 0 && gc->HF_OLD_THRESHOLD > 0);
    hf_set_library_room(gc, room);
    for (ptrdiff_t left = room; left > 0; --left) {
      EXPECT(hf_library_room(gc) == left);
      new_object(mrb);
    }
    new_object(mrb);
    new_object(mrb);
    EXPECT(hf_library_room(gc) > 0);
  }
  struct RObject *old = new_object(mrb);
  mrb_full_gc(mrb);
  gc->generational = gc->full = false;
  hf_restart_sweep(gc);
  mrb_full_gc(mrb);
  EXPECT(old->tt == MRB_TT_OBJECT && (old->HF_COLOUR & HF_WHITE));
}
