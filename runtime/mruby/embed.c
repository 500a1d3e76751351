/* The entry point of a library made with -B. */

#include "runtime.h"

static mrb_value run_files(mrb_state *mrb, void *program) {
  hf_unit *unit = hf_new_unit(mrb, program, true);
  const int arena = mrb_gc_arena_save(mrb);
  mrb_value result = mrb_nil_value();
  for (uint32_t i = 0; i < unit->program->file_count && !mrb->exc; ++i) {
    mrb_gc_arena_restore(mrb, arena);
    if (i)
      hf_leave_top_level(mrb);
    result = hf_run_file(unit, i);
  }
  return result;
}

/* Like mrb_load_irep, this leaves an error in mrb->exc, and one object in the
 * arena. */
mrb_value holdfast_load(mrb_state *mrb, const hf_program *program) {
  const int arena = mrb_gc_arena_save(mrb);
  mrb_value result;
  if (mrb->jmp) {
    result = run_files(mrb, (void *)program);
  } else {
    mrb_bool failed;
    result = mrb_protect_error(mrb, run_files, (void *)program, &failed);
    if (failed)
      mrb->exc = mrb_obj_ptr(result);
  }
  mrb_gc_arena_restore(mrb, arena);
  mrb_gc_protect(mrb, result);
  return result;
}
