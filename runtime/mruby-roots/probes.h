/*===- probes.h - Show Holdfast the layout of the user's mruby ------------===*\
|*
|* IR has no field names, and mruby's layouts vary with its version and its
|* configuration. These functions are compiled after the user's mruby.h so that
|* the analysis can read the layouts off their bodies. Nothing calls them.
|*
\*===----------------------------------------------------------------------===*/

#if defined(MRUBY_H) && !defined(HOLDFAST_MRUBY_PROBES_H)
#define HOLDFAST_MRUBY_PROBES_H

#define HOLDFAST_HELPER static __attribute__((used))

HOLDFAST_HELPER void holdfast_mrb_probe_value(mrb_value value) { (void)value; }

#if !defined(MRUBY_RELEASE_MAJOR) || MRUBY_RELEASE_MAJOR < 3
HOLDFAST_HELPER void holdfast_mrb_probe_before_3(void) {}
#endif

HOLDFAST_HELPER int holdfast_mrb_probe_arena(mrb_state *mrb) {
  return mrb_gc_arena_save(mrb);
}

HOLDFAST_HELPER struct RObject *holdfast_mrb_probe_exception(mrb_state *mrb) {
  return mrb->exc;
}

#endif
