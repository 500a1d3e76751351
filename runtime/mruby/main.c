/* The entry point of an executable, which behaves like `mruby FILE ARG...`. */

#include "runtime.h"

#include <mruby/presym.h>
#include <stdio.h>
#include <stdlib.h>

static void define_arguments(mrb_state *mrb, const char *script, int argc,
                             char **argv) {
  const mrb_value arguments = mrb_ary_new_capa(mrb, argc);
  for (int i = 1; i < argc; ++i)
    mrb_ary_push(mrb, arguments, mrb_str_new_cstr(mrb, argv[i]));
  mrb_define_global_const(mrb, "ARGV", arguments);
  mrb_gv_set(mrb, mrb_intern_lit(mrb, "$DEBUG"), mrb_false_value());
  mrb_gv_set(mrb, mrb_intern_lit(mrb, "$0"), mrb_str_new_cstr(mrb, script));
}

int holdfast_main(int argc, char **argv, const hf_program *program) {
  mrb_state *mrb = hf_open_pooled();
  if (!mrb || mrb->exc) {
    fprintf(stderr, "%s: Invalid mrb_state, exiting mruby\n", argv[0]);
    return EXIT_FAILURE;
  }
  const int arena = mrb_gc_arena_save(mrb);
  define_arguments(mrb, program->script, argc, argv);
  hf_unit *unit = hf_new_unit(mrb, program, false);
  for (uint32_t i = 0; i < program->file_count && !mrb->exc; ++i) {
    mrb_gc_arena_restore(mrb, arena);
    if (i)
      hf_leave_top_level(mrb);
    hf_run_file(unit, i);
  }
  mrb_gc_arena_restore(mrb, arena);
  const int status = mrb->exc ? EXIT_FAILURE : EXIT_SUCCESS;
  if (mrb->exc) {
#ifdef MRB_EXC_CHECK_EXIT
    MRB_EXC_CHECK_EXIT(mrb, mrb->exc);
#endif
    mrb_print_error(mrb);
  }
  mrb_close(mrb);
  return status;
}
