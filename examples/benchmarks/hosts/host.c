/* A host like a game's or a server's, for the scenes in this folder.
 *
 *   host            runs the scene that was compiled with -B load_scene
 *   host SCENE.rb   has the VM run one
 *
 * A scene calls Host.start, and is then sent `update` once for each frame. The
 * host prints the sum of all that it was told.
 */

/* Debian's mruby ships no table of symbols. */
#ifndef MRB_NO_PRESYM
#define MRB_NO_PRESYM
#endif

#include <mruby.h>
#include <mruby/class.h>
#include <mruby/compile.h>
#include <mruby/data.h>
#include <mruby/string.h>
#include <stdio.h>
#include <stdlib.h>

mrb_value load_scene(mrb_state *mrb);

typedef struct {
  mrb_value scene, patch;
  mrb_int frames;
  double sum;
} session;

static session *session_of(mrb_state *mrb) { return mrb->ud; }

/* Host.start(scene, frames, patch = nil). The patch is Ruby, which is loaded as
 * source before the first frame. */
static mrb_value start(mrb_state *mrb, mrb_value self) {
  session *own = session_of(mrb);
  mrb_get_args(mrb, "oi|S", &own->scene, &own->frames, &own->patch);
  mrb_gc_register(mrb, own->scene);
  mrb_gc_register(mrb, own->patch);
  return self;
}

/* Host.draw(x, y, sprite) */
static mrb_value draw(mrb_state *mrb, mrb_value self) {
  mrb_float x, y;
  mrb_int sprite;
  mrb_get_args(mrb, "ffi", &x, &y, &sprite);
  session_of(mrb)->sum += x + y + (double)sprite;
  return self;
}

/* Host.serve(handler, count) asks the handler for the status of each request.
 */
static mrb_value serve(mrb_state *mrb, mrb_value self) {
  mrb_value handler;
  mrb_int count;
  mrb_get_args(mrb, "oi", &handler, &count);
  const mrb_sym name = mrb_intern_cstr(mrb, "status");
  for (mrb_int client = 0; client < count; ++client) {
    const mrb_value argument = mrb_fixnum_value(client);
    const mrb_value status = mrb_funcall_argv(mrb, handler, name, 1, &argument);
    session_of(mrb)->sum += (double)mrb_as_int(mrb, status);
  }
  return self;
}

typedef struct {
  mrb_float x, y;
} vector;

static const mrb_data_type vector_type = {"Vector", mrb_free};

static mrb_value wrap(mrb_state *mrb, struct RClass *klass, vector value) {
  struct RData *made = mrb_data_object_alloc(mrb, klass, NULL, &vector_type);
  made->data = mrb_malloc(mrb, sizeof value);
  *(vector *)made->data = value;
  return mrb_obj_value(made);
}

static const vector *unwrap(mrb_value self) { return DATA_PTR(self); }

/* Vector[x, y] */
static mrb_value vector_new(mrb_state *mrb, mrb_value self) {
  vector value;
  mrb_get_args(mrb, "ff", &value.x, &value.y);
  return wrap(mrb, mrb_class_ptr(self), value);
}

static mrb_value vector_x(mrb_state *mrb, mrb_value self) {
  return mrb_float_value(mrb, unwrap(self)->x);
}

static mrb_value vector_y(mrb_state *mrb, mrb_value self) {
  return mrb_float_value(mrb, unwrap(self)->y);
}

/* Vector#step(velocity, time) */
static mrb_value vector_step(mrb_state *mrb, mrb_value self) {
  const vector *from = unwrap(self), *velocity;
  mrb_float time;
  mrb_get_args(mrb, "df", &velocity, &vector_type, &time);
  const vector to = {from->x + velocity->x * time,
                     from->y + velocity->y * time};
  return wrap(mrb, mrb_obj_class(mrb, self), to);
}

static void define_api(mrb_state *mrb) {
  struct RClass *host = mrb_define_module(mrb, "Host");
  mrb_define_module_function(mrb, host, "start", start, MRB_ARGS_ARG(2, 1));
  mrb_define_module_function(mrb, host, "draw", draw, MRB_ARGS_REQ(3));
  mrb_define_module_function(mrb, host, "serve", serve, MRB_ARGS_REQ(2));

  struct RClass *klass = mrb_define_class(mrb, "Vector", mrb->object_class);
  MRB_SET_INSTANCE_TT(klass, MRB_TT_DATA);
  mrb_undef_class_method(mrb, klass, "new");
  mrb_define_class_method(mrb, klass, "[]", vector_new, MRB_ARGS_REQ(2));
  mrb_define_method(mrb, klass, "x", vector_x, MRB_ARGS_NONE());
  mrb_define_method(mrb, klass, "y", vector_y, MRB_ARGS_NONE());
  mrb_define_method(mrb, klass, "step", vector_step, MRB_ARGS_REQ(2));
}

static void run_frames(mrb_state *mrb, const session *own) {
  if (!mrb->exc && !mrb_nil_p(own->patch))
    mrb_load_string(mrb, mrb_string_cstr(mrb, own->patch));
  const int arena = mrb_gc_arena_save(mrb);
  for (mrb_int frame = 0; frame < own->frames && !mrb->exc; ++frame) {
    mrb_funcall(mrb, own->scene, "update", 1, mrb_float_value(mrb, 1.0 / 64));
    mrb_gc_arena_restore(mrb, arena);
  }
}

int main(int argc, char **argv) {
  mrb_state *mrb = mrb_open();
  if (!mrb)
    return EXIT_FAILURE;
  session own = {.scene = mrb_nil_value(), .patch = mrb_nil_value()};
  mrb->ud = &own;
  define_api(mrb);

  if (argc > 1) {
    FILE *source = fopen(argv[1], "r");
    if (!source) {
      perror(argv[1]);
      return EXIT_FAILURE;
    }
    mrb_load_file(mrb, source);
    fclose(source);
  } else {
    load_scene(mrb);
  }
  run_frames(mrb, &own);

  const int status = mrb->exc ? EXIT_FAILURE : EXIT_SUCCESS;
  if (mrb->exc)
    mrb_print_error(mrb);
  else
    printf("%.12g\n", own.sum);
  mrb_close(mrb);
  return status;
}
