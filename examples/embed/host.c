/* A host whose frame loop is scripted in Ruby. Build it with CMake, or by hand:
 *
 *   mruby-aot game.rb -B load_game -o game.a
 *   cc host.c game.a -lmruby -lm -o bounce
 */

/* Debian's mruby ships no table of symbols. */
#ifndef MRB_NO_PRESYM
#define MRB_NO_PRESYM
#endif

#include <mruby.h>
#include <stdio.h>
#include <stdlib.h>

/* Runs game.rb as mrb_load_irep would, and returns its last value. */
mrb_value load_game(mrb_state *mrb);

/* Host.play(sound, volume) */
static mrb_value play(mrb_state *mrb, mrb_value self) {
  const int *frame = mrb->ud;
  const char *sound;
  mrb_float volume;
  mrb_get_args(mrb, "zf", &sound, &volume);
  printf("frame %3d: %s at volume %.1f\n", *frame, sound, volume);
  return self;
}

int main(void) {
  mrb_state *mrb = mrb_open();
  if (!mrb)
    return EXIT_FAILURE;
  int frame = 0;
  mrb->ud = &frame;
  struct RClass *host = mrb_define_module(mrb, "Host");
  mrb_define_module_function(mrb, host, "play", play, MRB_ARGS_REQ(2));

  const mrb_value game = load_game(mrb);
  const int arena = mrb_gc_arena_save(mrb);
  for (mrb_bool moving = TRUE; moving && !mrb->exc; ++frame) {
    const mrb_value dt = mrb_float_value(mrb, 1.0 / 60);
    moving = mrb_test(mrb_funcall(mrb, game, "update", 1, dt));
    mrb_gc_arena_restore(mrb, arena);
  }

  const int status = mrb->exc ? EXIT_FAILURE : EXIT_SUCCESS;
  if (mrb->exc)
    mrb_print_error(mrb);
  else
    printf("at rest after %d frames\n", frame);
  mrb_close(mrb);
  return status;
}
