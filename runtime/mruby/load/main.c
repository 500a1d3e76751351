/* The entry point of an executable, which behaves like `mruby FILE ARG...`. */

#include "load/load.h"

#include <mruby/presym.h>
#include <stdio.h>
#include <stdlib.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

static void define_arguments(mrb_state *mrb, const char *script, int argc,
                             char **argv) {
  const mrb_value arguments = mrb_ary_new_capa(mrb, argc);
  for (int i = 1; i < argc; ++i) {
    char *text = mrb_utf8_from_locale(argv[i], -1);
    if (text)
      mrb_ary_push(mrb, arguments, mrb_str_new_cstr(mrb, text));
    mrb_utf8_free(text);
  }
  mrb_define_global_const(mrb, "ARGV", arguments);
  mrb_gv_set(mrb, mrb_intern_lit(mrb, "$DEBUG"), mrb_false_value());
  mrb_gv_set(mrb, mrb_intern_lit(mrb, "$0"), mrb_str_new_cstr(mrb, script));
}

/* Unlike a host's, the stack that an executable runs on has a known size. */
static size_t stack_budget(void) {
  enum { SHARE = 8, MOST = 1 << 20 };
#ifdef _WIN32
  const size_t share = MOST / SHARE; /* No linker's default is less. */
#else
  struct rlimit stack;
  const size_t share =
      getrlimit(RLIMIT_STACK, &stack) ? 0 : stack.rlim_cur / SHARE;
#endif
  return share < HF_SMALL_STACK_BUDGET ? HF_SMALL_STACK_BUDGET
         : share < MOST                ? share
                                       : MOST;
}

typedef struct {
  const hf_program *program;
  holdfast_pool *pool;
} start;

/* Kernel#exit may end the process without closing the state. */
static hf_state *recording_state;

static void write_profile_at_exit(void) {
  if (recording_state)
    hf_write_profiles(recording_state);
}

static mrb_value run_program(mrb_state *mrb, void *data) {
  const start *plan = data;
  hf_image *image = hf_new_image(mrb, plan->program);
  hf_watch_pool(&image->state->heap, plan->pool);
  image->state->dispatch.stack_budget = stack_budget();
  if (plan->program->profile && !atexit(write_profile_at_exit))
    recording_state = image->state;
  return hf_run_files(image);
}

int holdfast_main(int argc, char **argv, const hf_program *program) {
  start plan = {program, NULL};
  mrb_state *mrb = hf_open_pooled(&plan.pool);
  if (!mrb || !hf_is_same_release(mrb) || !hf_is_same_layout(mrb) || mrb->exc) {
    fprintf(stderr, "%s: Invalid mrb_state, exiting mruby\n", argv[0]);
    return EXIT_FAILURE;
  }
  const int arena = mrb_gc_arena_save(mrb);
  define_arguments(mrb, program->script, argc, argv);
  mrb_gc_arena_restore(mrb, arena);
  hf_protect(mrb, run_program, &plan);
  mrb_gc_arena_restore(mrb, arena);
  const int status = mrb->exc ? EXIT_FAILURE : EXIT_SUCCESS;
  if (mrb->exc) {
#ifdef MRB_EXC_CHECK_EXIT
    MRB_EXC_CHECK_EXIT(mrb, mrb->exc);
#endif
    mrb_print_error(mrb);
  }
  hf_watch_pool(NULL, plan.pool);
  mrb_close(mrb);
  recording_state = NULL;
  return status;
}
