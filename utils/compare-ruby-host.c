/* The C host of compare-ruby. Linked with a compiled program, it loads that.
 * Otherwise it interprets the file that it is given. Its module Host does what
 * the functions of hosts and gems do, and the runtime knows none of them. */

/* Debian's mruby ships no table of symbols. */
#ifndef MRB_NO_PRESYM
#define MRB_NO_PRESYM
#endif

#include <mruby.h>
#include <mruby/class.h>
#include <mruby/compile.h>
#include <mruby/data.h>
#include <mruby/error.h>
#include <mruby/irep.h>
#include <mruby/proc.h>
#include <mruby/variable.h>
#include <stdio.h>
#include <stdlib.h>

mrb_value load_program(mrb_state *) __attribute__((weak));

/* Host.same(value) */
static mrb_value same(mrb_state *mrb, mrb_value self) {
  return mrb_get_arg1(mrb);
}

/* Host.call(receiver, name, *arguments, &block) */
static mrb_value call(mrb_state *mrb, mrb_value self) {
  mrb_value receiver, block;
  const mrb_value *arguments;
  mrb_sym name;
  mrb_int count;
  mrb_get_args(mrb, "on*&", &receiver, &name, &arguments, &count, &block);
  return mrb_funcall_with_block(mrb, receiver, name, count, arguments, block);
}

/* Host.pass(value) { |value| } */
static mrb_value pass(mrb_state *mrb, mrb_value self) {
  mrb_value value, block;
  mrb_get_args(mrb, "o&!", &value, &block);
  return mrb_yield(mrb, block, value);
}

static mrb_value answer(mrb_state *mrb, mrb_value self) {
  return mrb_proc_cfunc_env_get(mrb, 0);
}

/* Host.define(class, name, answer) */
static mrb_value define(mrb_state *mrb, mrb_value self) {
  struct RClass *owner;
  mrb_sym name;
  mrb_value value;
  mrb_get_args(mrb, "cno", &owner, &name, &value);
  mrb_method_t method;
  MRB_METHOD_FROM_PROC(method,
                       mrb_proc_new_cfunc_with_env(mrb, answer, 1, &value));
  mrb_define_method_raw(mrb, owner, name, method);
  return mrb_nil_value();
}

/* Host.set(class, name, constant) */
static mrb_value set(mrb_state *mrb, mrb_value self) {
  mrb_value owner, value;
  mrb_sym name;
  mrb_get_args(mrb, "Cno", &owner, &name, &value);
  mrb_const_set(mrb, owner, name, value);
  return mrb_nil_value();
}

/* Host.running?(name, receiver): whether that call is under way. */
static mrb_value is_running(mrb_state *mrb, mrb_value self) {
  mrb_sym name;
  mrb_value receiver;
  mrb_get_args(mrb, "no", &name, &receiver);
  for (const mrb_callinfo *ci = mrb->c->cibase; ci < mrb->c->ci; ++ci)
    if (ci->mid == name && mrb_obj_eq(mrb, ci->stack[0], receiver))
      return mrb_true_value();
  return mrb_false_value();
}

/* Finds a variable as the caller would. `holder` gets its environment. */
static mrb_value *find_variable(mrb_state *mrb, mrb_sym name,
                                struct REnv **holder) {
  const mrb_callinfo *caller = mrb->c->ci - 1;
  mrb_value *registers = caller->stack;
  *holder = NULL;
  for (const struct RProc *proc = caller->proc; proc && !MRB_PROC_CFUNC_P(proc);
       proc = proc->upper) {
    const mrb_irep *irep = proc->body.irep;
    for (int i = 1; irep->lv && i < irep->nlocals; ++i)
      if (irep->lv[i - 1] == name)
        return registers + i;
    if (!MRB_PROC_ENV_P(proc) || !proc->e.env->stack)
      break;
    *holder = proc->e.env;
    registers = proc->e.env->stack;
  }
  mrb_raisef(mrb, E_NAME_ERROR, "no variable %n", name);
}

/* Host.variable(name), or Host.variable(name, value) to assign it. */
static mrb_value variable(mrb_state *mrb, mrb_value self) {
  mrb_sym name;
  mrb_value value;
  struct REnv *holder;
  const mrb_int count = mrb_get_args(mrb, "n|o", &name, &value);
  mrb_value *place = find_variable(mrb, name, &holder);
  if (count > 1)
    *place = value;
  if (count > 1 && holder)
    mrb_write_barrier(mrb, (struct RBasic *)holder);
  return *place;
}

static int resources, most_resources;

static void release(mrb_state *mrb, void *data) { --resources; }

/* Host.resource makes an object that stands for memory outside mruby. */
static mrb_value resource(mrb_state *mrb, mrb_value self) {
  static const mrb_data_type type = {"Resource", release};
  if (++resources > most_resources)
    most_resources = resources;
  return mrb_obj_value(
      mrb_data_object_alloc(mrb, mrb->object_class, &resources, &type));
}

/* Host.most_resources is how many there have been at once. */
static mrb_value peak(mrb_state *mrb, mrb_value self) {
  return mrb_fixnum_value(most_resources);
}

static void define_host(mrb_state *mrb) {
  static const struct {
    const char *name;
    mrb_func_t function;
  } functions[] = {
      {"same", same},         {"call", call},         {"pass", pass},
      {"define", define},     {"set", set},           {"running?", is_running},
      {"variable", variable}, {"resource", resource}, {"most_resources", peak}};
  struct RClass *host = mrb_define_module(mrb, "Host");
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i)
    mrb_define_module_function(mrb, host, functions[i].name,
                               functions[i].function, MRB_ARGS_ANY());
}

static void interpret(mrb_state *mrb, const char *path) {
  FILE *source = fopen(path, "rb");
  if (!source) {
    perror(path);
    exit(EXIT_FAILURE);
  }
  mrbc_context *context = mrbc_context_new(mrb);
  mrbc_filename(mrb, context, path);
  mrb_load_file_cxt(mrb, source, context);
  mrbc_context_free(mrb, context);
  fclose(source);
}

int main(int argc, char **argv) {
  mrb_state *mrb = mrb_open();
  define_host(mrb);
  if (load_program)
    load_program(mrb);
  else
    interpret(mrb, argv[argc - 1]);
  const int status = mrb->exc ? EXIT_FAILURE : EXIT_SUCCESS;
  if (mrb->exc)
    mrb_print_error(mrb);
  mrb_close(mrb);
  return status;
}
