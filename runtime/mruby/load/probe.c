/* Tells the compiler about one installation of mruby, by linking to it.
 *
 *   probe disagreement what the headers say of the library that is not so
 *   probe facts OUT    layouts, and the classes and methods of a new state
 *   probe core OUT     the library's Ruby methods, as one RITE binary
 *   probe names OUT F  the symbols that parsing F makes, in order */

#include "library/library.h"

#include <mruby/compile.h>
#include <mruby/gc.h>
#include <mruby/opcode.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  uint32_t hash;
  const mrb_irep *irep;
} core_method;

static hf_library_state survey;
static core_method methods[UINT16_MAX];
static size_t method_count;

/* Class#new and Proc#call are read-only, and the runtime does their work. */
static const mrb_irep *ruby_code(mrb_method_t method) {
  const struct RProc *proc = hf_describe_method(method, 0).proc;
  if (!proc || MRB_PROC_CFUNC_P(proc))
    return NULL;
  if (proc == survey.not_equal)
    return &hf_not_equal_code;
  const bool from_block = MRB_PROC_ENV_P(proc) && proc->e.env->stack;
  return proc->HF_COLOUR == MRB_GC_RED || from_block ? NULL : proc->body.irep;
}

static int by_hash(const void *left, const void *right) {
  const core_method *a = left, *b = right;
  return (a->hash > b->hash) - (a->hash < b->hash);
}

static const core_method *find(uint32_t hash) {
  for (size_t i = 0; i < method_count; ++i)
    if (methods[i].hash == hash)
      return &methods[i];
  return NULL;
}

static int collect_method(mrb_state *mrb, mrb_sym mid, mrb_method_t method,
                          void *data) {
  (void)mid, (void)data;
  const mrb_irep *irep = ruby_code(method);
  if (irep && method_count < UINT16_MAX && !find(hf_irep_hash(mrb, irep)))
    methods[method_count++] = (core_method){hf_irep_hash(mrb, irep), irep};
  return 0;
}

typedef struct {
  mrb_mt_foreach_func *visit;
  void *data;
} method_visitor;

static int visit_class(mrb_state *mrb, struct RBasic *object, void *data) {
  const method_visitor *visitor = data;
  if (hf_is_module_type(object->tt))
    mrb_mt_foreach(mrb, (struct RClass *)object, visitor->visit, visitor->data);
  return MRB_EACH_OBJ_OK;
}

static void each_method(mrb_state *mrb, mrb_mt_foreach_func *visit,
                        void *data) {
  mrb_objspace_each_objects(mrb, visit_class, &(method_visitor){visit, data});
}

static void collect_methods(mrb_state *mrb) {
  each_method(mrb, collect_method, NULL);
  qsort(methods, method_count, sizeof *methods, by_hash);
}

static int dump_core(mrb_state *mrb) {
  static const mrb_irep *children[UINT16_MAX];
  static const mrb_code stop[] = {OP_STOP};
  for (size_t i = 0; i < method_count; ++i)
    children[i] = methods[i].irep;
  const mrb_irep parent = {.nlocals = 1,
                           .nregs = 1,
                           .iseq = stop,
                           .ilen = sizeof stop,
                           .reps = children,
                           .rlen = method_count,
                           .debug_info = children[0]->debug_info};
  return mrb_dump_irep_binary(mrb, &parent, MRB_DUMP_DEBUG_INFO, stdout) !=
         MRB_DUMP_OK;
}

/* The C functions of mruby and of those gems that the runtime starts. */
static mrb_func_t own_functions[UINT16_MAX];
static size_t own_count;

static int note_function(mrb_state *scratch, mrb_sym mid, mrb_method_t method,
                         void *data) {
  (void)scratch, (void)data;
  own_functions[own_count++] = hf_describe_method(method, mid).function;
  return 0;
}

static bool is_foreign(mrb_func_t function) {
  for (size_t i = 0; i < own_count; ++i)
    if (own_functions[i] == function)
      return false;
  return function && hf_reach_of(&survey, function) == HF_ANYTHING;
}

static int print_method(mrb_state *mrb, mrb_sym mid, mrb_method_t method,
                        void *kind) {
  const mrb_irep *irep = ruby_code(method);
  const long index = irep ? find(hf_irep_hash(mrb, irep)) - methods : -1;
  printf("%s %s ", (const char *)kind, mrb_sym_name(mrb, mid));
  if (is_foreign(hf_describe_method(method, mid).function))
    puts("foreign");
  else
    printf("%ld\n", index);
  return 0;
}

static int print_class(mrb_state *mrb, mrb_sym name, mrb_value value,
                       void *data) {
  (void)data;
  if (!mrb_class_p(value) && !mrb_module_p(value))
    return 0;
  struct RClass *class_ = mrb_class_ptr(value);
  if (strcmp(mrb_class_name(mrb, class_), mrb_sym_name(mrb, name)) != 0)
    return 0;
  printf("%s %s", mrb_class_p(value) ? "class" : "module",
         mrb_sym_name(mrb, name));
  for (struct RClass *above = class_->super; above; above = above->super)
    printf(" %s",
           mrb_class_name(mrb, above->tt == MRB_TT_ICLASS ? above->c : above));
  printf("\n");
  mrb_mt_foreach(mrb, class_, print_method, "method");
  if (class_->c->tt == MRB_TT_SCLASS)
    mrb_mt_foreach(mrb, class_->c, print_method, "singleton");
  return 0;
}

static int print_facts(mrb_state *mrb) {
  mrb_state *scratch = hf_open_scratch();
  if (!scratch)
    return 1;
  each_method(scratch, note_function, NULL);
  mrb_close(scratch);

  const hf_configuration configuration = survey.configuration;
#define FACT(name, value)                                                      \
  printf("fact " #name " %lu\n", (unsigned long)(value));
#define TRAIT FACT
#include "abi/traits.def"
#define STRUCTURE FACT
#include "abi/structures.def"
  for (size_t i = 0; i < method_count; ++i)
    printf("hash %u\n", methods[i].hash);
  mrb_iv_foreach(mrb, mrb_obj_value(mrb->object_class), print_class, NULL);
  /* BasicObject is a constant of its own, and not of Object. */
  mrb_iv_foreach(mrb, mrb_obj_value(mrb_class_real(mrb->object_class->super)),
                 print_class, NULL);
  return 0;
}

/* Each name is written as in an hf_program. */
static int print_names(mrb_state *mrb, const char *path) {
#ifdef HF_NO_PARSER
  return !mrb || !path;
#else
  FILE *source = fopen(path, "rb");
  if (!source)
    return 1;
  const mrb_sym before = mrb_intern_lit(mrb, "a name before the file's");
  mrbc_context *context = mrbc_context_new(mrb);
  mrbc_filename(mrb, context, path);
  context->no_exec = context->capture_errors = true;
  mrb_load_file_cxt(mrb, source, context);
  fclose(source);
  mrbc_context_free(mrb, context);
  const mrb_sym after = mrb_intern_lit(mrb, "a name after the file's");
  for (mrb_sym index = before + 1; index < after; ++index) {
    mrb_int length;
    const char *name = mrb_sym_name_len(mrb, index, &length);
    putchar((int)(length & 0xff));
    putchar((int)(length >> 8));
    fwrite(name, 1, length, stdout);
  }
  return 0;
#endif
}

/* What the headers and flags say of the library that is not so, or null. */
static const char *find_disagreement(mrb_state *mrb) {
  if (!hf_is_same_release(mrb))
    return "its version, or how it boxes values";
  if (!hf_is_same_layout(mrb))
    return "the layout of its state, or how it raises errors";
  if (!hf_survey_library(&survey))
    return "how it starts";
  if (!survey.proc_call)
    return "how it calls a Proc";
  if (survey.configuration.characters_are_bytes != HF_CHARACTERS_ARE_BYTES)
    return "MRB_UTF8_STRING";
  return survey.configuration.has_big_integers == HF_HAS_BIG_INTEGERS
             ? NULL
             : "MRB_USE_BIGINT";
}

int main(int argc, char **argv) {
  mrb_state *mrb = mrb_open();
  if (!mrb || (argc > 2 && !freopen(argv[2], "wb", stdout)))
    return 1;
  const char *subject = argc > 3 ? NULL : find_disagreement(mrb);
  if (subject)
    return fputs(subject, stdout) < 0;
  if (argc == 3)
    collect_methods(mrb);
  const int failed = argc < 3                  ? 0
                     : argc > 3                ? print_names(mrb, argv[3])
                     : strcmp(argv[1], "core") ? print_facts(mrb)
                                               : dump_core(mrb);
  mrb_close(mrb);
  return failed || fflush(stdout);
}
