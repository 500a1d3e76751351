/* Finding the C functions of libmruby that the runtime treats specially. */

#include "runtime.h"

#include <mruby/gc.h>
#include <stdlib.h>

typedef struct {
  const char *owner, *name;
} method_name;

static const method_name builtin_names[] = {
#define BUILTIN(id, owner, name) {owner, name},
#include "builtins.def"
};

/* They look at their caller's frame, or switch fibers. */
static const method_name reflective_names[] = {
    {"Kernel", "eval"},         {"Kernel", "binding"},
    {"Kernel", "block_given?"}, {"Kernel", "local_variables"},
    {"Kernel", "__method__"},   {"Module.", "nesting"},
    {"Module.", "constants"},   {"UnboundMethod", "bind_call"},
    {"Fiber", "transfer"},      {"Fiber.", "yield"},
    {"Kernel", "__callee__"},   {"Kernel", "public_send"},
#if HF_HAS_VISIBILITY
    {"Module", "private"},      {"Module", "protected"},
    {"Module", "public"},
#endif
};

static const method_name evaluating_names[] = {
    {"BasicObject", "instance_eval"},
    {"Kernel", "instance_eval"},
    {"Module", "class_eval"},
};

/* They can define a constant or a method without calling Ruby. */
static const method_name defining_names[] = {
    {"Module", "const_set"},
    {"Module", "remove_const"},
    {"Module", "define_method"},
    {"Module", "alias_method"},
    {"Module", "undef_method"},
    {"Module", "remove_method"},
    {"Module", "module_function"},
    {"Module", "attr_reader"},
    {"Module", "attr_writer"},
    {"Module", "append_features"},
    {"Module", "prepend_features"},
    {"Module", "extend_object"},
    {"Module", "initialize"},
    {"Module", "include"},
    {"Module", "prepend"},
    {"Module", "attr_accessor"},
    {"Data.", "define"},
    {"Module", "initialize_copy"},
    {"Module", "dup"},
    {"Kernel", "singleton_class"},
    {"Class", "initialize"},
    {"Class.", "new"},
    {"Struct.", "new"},
    {"Kernel", "extend"},
    {"Kernel", "define_singleton_method"},
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Looks without interning, which would change later symbols' numbers. */
static hf_method find_method(mrb_state *mrb, method_name method) {
  const size_t length = strlen(method.owner);
  const bool singleton = method.owner[length - 1] == '.';
  const mrb_sym owner = mrb_intern_check(mrb, method.owner, length - singleton);
  const mrb_sym name = mrb_intern_check_cstr(mrb, method.name);
  const mrb_value object = mrb_obj_value(mrb->object_class);
  if (!name || !owner || !mrb_const_defined(mrb, object, owner))
    return (hf_method){0};
  const mrb_value module = mrb_const_get(mrb, object, owner);
  struct RClass *class_ =
      singleton ? mrb_basic_ptr(module)->c : mrb_class_ptr(module);
  return hf_describe_method(mrb_method_search_vm(mrb, &class_, name), name);
}

static mrb_func_t function_of(mrb_method_t method) {
  return hf_describe_method(method, 0).function;
}

static const struct RProc *find_proc(mrb_state *mrb, method_name name) {
  return find_method(mrb, name).proc;
}

/* Stands for a builtin that the library lacks, so that no method matches it. */
static mrb_value absent(mrb_state *mrb, mrb_value self) {
  (void)mrb;
  return self;
}

static void add_function(mrb_state *mrb, hf_function_set *set,
                         mrb_func_t function) {
  if (!function)
    return;
  if (!(set->count & (set->count - 1)))
    set->functions = (mrb_func_t *)mrb_realloc(
        mrb, (void *)set->functions, sizeof function * (set->count * 2 + 1));
  set->functions[set->count++] = function;
}

static void add_named(hf_state *state, mrb_state *fresh, hf_function_set *set,
                      const method_name *names, size_t count) {
  for (size_t i = 0; i < count; ++i)
    add_function(state->mrb, set, find_method(fresh, names[i]).function);
}

bool hf_set_contains(const hf_function_set *set, mrb_func_t function) {
  for (size_t i = 0; i < set->count; ++i)
    if (set->functions[i] == function)
      return true;
  return false;
}

static int note_method(mrb_state *fresh, mrb_sym mid, mrb_method_t method,
                       void *data) {
  (void)fresh, (void)mid;
  hf_state *state = data;
  add_function(state->mrb, &state->library, function_of(method));
  return 0;
}

static int note_class(mrb_state *fresh, struct RBasic *object, void *state) {
  if (object->tt == MRB_TT_CLASS || object->tt == MRB_TT_MODULE ||
      object->tt == MRB_TT_SCLASS)
    mrb_mt_foreach(fresh, (struct RClass *)object, note_method, state);
  return MRB_EACH_OBJ_OK;
}

static mrb_func_t instance_function(mrb_state *mrb, mrb_value class_,
                                    const char *name) {
  struct RClass *owner = mrb_class_ptr(class_);
  return function_of(
      mrb_method_search_vm(mrb, &owner, mrb_intern_check_cstr(mrb, name)));
}

/* Accessors' functions are reached only by making some, in a scratch state. */
static void find_accessors(hf_state *state, mrb_state *fresh) {
  const mrb_value name = mrb_symbol_value(mrb_intern_lit(fresh, "name"));
  const mrb_value plain =
      mrb_obj_value(mrb_class_new(fresh, fresh->object_class));
  mrb_funcall(fresh, plain, "attr_reader", 1, name);
  mrb_funcall(fresh, plain, "attr_writer", 1, name);
  state->attr_reader = instance_function(fresh, plain, "name");
  state->attr_writer = instance_function(fresh, plain, "name=");
  if (!mrb_class_defined(fresh, "Struct"))
    return;
  const mrb_value record = mrb_funcall(
      fresh, mrb_obj_value(mrb_class_get(fresh, "Struct")), "new", 1, name);
  state->member_reader = instance_function(fresh, record, "name");
  state->member_writer = instance_function(fresh, record, "name=");
}

/* Learns the functions from a state that no program or host has changed. */
void hf_survey_library(hf_state *state, mrb_state *fresh, bool hosted) {
  for (size_t i = 0; i < HF_BUILTIN_COUNT; ++i) {
    const mrb_func_t function = find_method(fresh, builtin_names[i]).function;
    state->builtins[i] = function ? function : absent;
  }
  state->attr_reader = state->attr_writer = state->member_reader =
      state->member_writer = absent;
  state->class_new = find_proc(fresh, (method_name){"Class", "new"});
  state->proc_call = find_proc(fresh, (method_name){"Proc", "call"});
  const struct RProc *equal =
      find_proc(fresh, (method_name){"Comparable", "=="});
  state->comparable_equal = hf_irep_hash(fresh, equal->body.irep);
  state->symbol_to_proc = hf_irep_hash(
      fresh, find_proc(fresh, (method_name){"Symbol", "to_proc"})->body.irep);
  add_named(state, fresh, &state->reflective, reflective_names,
            COUNT(reflective_names));
  add_named(state, fresh, &state->evaluating, evaluating_names,
            COUNT(evaluating_names));
  add_named(state, fresh, &state->defining, defining_names,
            COUNT(defining_names));
  find_accessors(state, fresh);
  if (hosted)
    mrb_objspace_each_objects(fresh, note_class, state);
}

void hf_forget_library(hf_state *state) {
  mrb_free(state->mrb, (void *)state->reflective.functions);
  mrb_free(state->mrb, (void *)state->evaluating.functions);
  mrb_free(state->mrb, (void *)state->defining.functions);
  mrb_free(state->mrb, (void *)state->library.functions);
}
