/* Collecting on behalf of native code, whose inlined frames the collector must
 * see. */

#include "dispatch/dispatch.h"

static mrb_value collect(hf_dispatch_state *state, const void *tries,
                         const mrb_value *none) {
  (void)none;
  hf_collect(&state->heap, *(const uint32_t *)tries);
  return mrb_nil_value();
}

/* Runs hf_collect. The inlined frames get their callinfos, which keep their
 * methods alive. Returns false if the site is protected, and an error is on its
 * way. */
HF_RARE bool holdfast_collect(hf_unit *unit, const hf_allocation_site *site,
                              uint32_t tries) {
  struct mrb_context *context = unit->mrb->c;
  holdfast_write_frames(unit, &site->at, context->ci, 0);
  context->ci += site->at.depth;
  if (!site->is_protected)
    collect(hf_dispatch_of(unit), &tries, NULL);
  else if (mrb_undef_p(hf_run_protected(hf_dispatch_of(unit),
                                        context->ci - context->cibase + 1,
                                        collect, &tries, NULL)))
    return false;
  context->ci -= site->at.depth;
  unit->written_frame = site->at.frame;
  return true;
}
