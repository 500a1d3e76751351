/* The entry point of a library made with -B. */

#include "load/load.h"

static mrb_value run_files(mrb_state *mrb, void *program) {
  return hf_run_files(hf_new_image(mrb, program));
}

static void refuse_plainly(mrb_state *mrb, void *program) {
  hf_refuse(mrb, program);
}

/* Every release's state starts with its handler. The library sets the error,
 * wherever it keeps that. */
static mrb_value refuse_release(mrb_state *mrb, const hf_program *program) {
  if (mrb->jmp)
    hf_refuse(mrb, program);
  hf_try(mrb, refuse_plainly, (void *)program);
  return mrb_nil_value();
}

static mrb_value refuse(mrb_state *mrb, void *program) {
  hf_refuse(mrb, program);
}

/* Like mrb_load_irep, this leaves an error in mrb->exc, and one object in the
 * arena. */
mrb_value holdfast_load(mrb_state *mrb, const hf_program *program) {
  if (!hf_is_same_release(mrb))
    return refuse_release(mrb, program);
  /* No option moves the state's error, but one may move its arena. */
  if (!hf_is_same_layout(mrb))
    return hf_protect(mrb, refuse, (void *)program);
  const int arena = mrb_gc_arena_save(mrb);
  const mrb_value result = mrb->jmp
                               ? run_files(mrb, (void *)program)
                               : hf_protect(mrb, run_files, (void *)program);
  mrb_gc_arena_restore(mrb, arena);
  mrb_gc_protect(mrb, result);
  return result;
}
