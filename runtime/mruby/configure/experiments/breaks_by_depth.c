/* A return through an ensure clause makes the object that vm/breaks.h has. */

#include "configure/experiment.h"
#include "vm/breaks.h"

#include <mruby/opcode.h>

/* It returns self, and its ensure clause returns what it is given instead. */
/* clang-format off */
static const mrb_code code[] = {
    OP_RETURN, 0,
    OP_EXCEPT, 1,
    OP_RETURN, 1,
    MRB_CATCH_ENSURE, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 2};
/* clang-format on */

static const mrb_irep irep = {.nlocals = 1,
                              .nregs = 2,
                              .clen = 1,
                              .flags = MRB_IREP_STATIC,
                              .iseq = code,
                              .ilen = 6};

static void experiment(mrb_state *mrb) {
  struct RProc proc = {.tt = MRB_TT_PROC,
                       .HF_COLOUR = MRB_GC_RED,
                       .flags = MRB_PROC_STRICT | MRB_PROC_SCOPE,
                       .body.irep = &irep,
                       .e.target_class = mrb->object_class};
  const mrb_value self = mrb_fixnum_value(7);
  const hf_break seen = hf_read_break(mrb_yield_with_class(
      mrb, mrb_obj_value(&proc), 0, NULL, self, mrb->object_class));
  EXPECT(seen.depth == 1 && hf_same(seen.value, self));
}
