/* Finding the C functions of libmruby that the runtime knows. */

#include "library/library.h"

#include <stdlib.h>

typedef struct {
  const char *owner, *names;
} method_names;

static const method_names builtin_names[] = {
#define BUILTIN(id, owner, names, clauses) {owner, names},
#include "abi/core_methods.def"
};

static const struct {
  method_names methods;
  enum hf_reach reach;
} reaches[] = {
#define METHODS(owner, names, clauses) {.methods = {owner, names}, clauses},
#define BUILTIN(id, owner, names, clauses) METHODS(owner, names, clauses)
#define HARMLESS .reach = HF_HARMLESS
#define YIELDING .reach = HF_YIELDING
#define DEFINING .reach = HF_DEFINING
#include "abi/core_methods.def"
};

/* Null if the library lacks it. */
static struct RClass *find_owner(mrb_state *scratch, const char *owner) {
  const size_t length = strlen(owner);
  const bool singleton = owner[length - 1] == '.';
  const mrb_sym name = mrb_intern(scratch, owner, length - singleton);
  const mrb_value object = mrb_obj_value(scratch->object_class);
  if (!mrb_const_defined(scratch, object, name))
    return NULL;
  const mrb_value module = mrb_const_get(scratch, object, name);
  return singleton ? mrb_basic_ptr(module)->c : mrb_class_ptr(module);
}

static hf_method search(mrb_state *scratch, struct RClass *owner,
                        const char *name, size_t length) {
  const mrb_sym mid = mrb_intern_check(scratch, name, length);
  return owner && mid ? hf_describe_method(
                            mrb_method_search_vm(scratch, &owner, mid), mid)
                      : (hf_method){0};
}

/* By the first of the names. */
static hf_method find_method(mrb_state *scratch, const char *owner,
                             const char *names) {
  return search(scratch, find_owner(scratch, owner), names,
                strcspn(names, " "));
}

/* Stands for a function that the library lacks, so that no method matches. */
static mrb_value absent(mrb_state *mrb, mrb_value self) {
  (void)mrb;
  return self;
}

static mrb_func_t function_or_absent(hf_method method) {
  return method.function ? method.function : absent;
}

/* The function's place in the table, or the empty one where it would go. */
static size_t place_of(const hf_library_state *state, mrb_func_t function) {
  size_t place = (uintptr_t)function * HF_GOLDEN_RATIO >> 40;
  for (;; ++place) {
    const mrb_func_t held = state->known[place %= HF_KNOWN_PLACES];
    if (!held || held == function)
      return place;
  }
}

static void know(hf_library_state *state, mrb_func_t function,
                 enum hf_reach reach) {
  if (!function)
    return;
  const size_t place = place_of(state, function);
  state->known[place] = function;
  state->reaches[place] = reach;
}

enum hf_reach hf_reach_of(const hf_library_state *state, mrb_func_t function) {
  return state->reaches[place_of(state, function)];
}

static void find_known_methods(hf_library_state *state, mrb_state *scratch) {
  for (size_t i = 0; i < HF_COUNT(reaches); ++i) {
    if (reaches[i].reach == HF_ANYTHING)
      continue;
    struct RClass *owner = find_owner(scratch, reaches[i].methods.owner);
    for (const char *name = reaches[i].methods.names; owner && *name;) {
      const size_t length = strcspn(name, " ");
      know(state, search(scratch, owner, name, length).function,
           reaches[i].reach);
      name += length + (name[length] == ' ');
    }
  }
}

static int know_generated(mrb_state *scratch, mrb_sym mid, mrb_method_t method,
                          void *state) {
  (void)scratch;
  know(state, hf_describe_method(method, mid).function, HF_HARMLESS);
  return 0;
}

/* Makes a Struct or a Data, and knows the methods that it is given. The first
 * few members may have a function each. */
static struct RClass *sample_record(hf_library_state *state, mrb_state *scratch,
                                    const char *base, const char *maker) {
  static const char names[] = "abcdefghijkl";
  struct RClass *owner = find_owner(scratch, base);
  if (!owner)
    return NULL;
  mrb_value members[sizeof names - 1];
  for (size_t i = 0; i < HF_COUNT(members); ++i)
    members[i] = mrb_symbol_value(mrb_intern(scratch, names + i, 1));
  struct RClass *record = mrb_class_ptr(mrb_funcall_argv(
      scratch, mrb_obj_value(owner), mrb_intern_cstr(scratch, maker),
      HF_COUNT(members), members));
  mrb_mt_foreach(scratch, record, know_generated, state);
  mrb_mt_foreach(scratch, record->c, know_generated, state);
  return record;
}

/* Accessors' functions are reached only by making some. */
static void find_accessors(hf_library_state *state, mrb_state *scratch) {
  struct RClass *plain = mrb_class_new(scratch, scratch->object_class);
  const mrb_value name = mrb_symbol_value(mrb_intern_lit(scratch, "a"));
  mrb_funcall(scratch, mrb_obj_value(plain), "attr_reader", 1, name);
  mrb_funcall(scratch, mrb_obj_value(plain), "attr_writer", 1, name);
  mrb_mt_foreach(scratch, plain, know_generated, state);
  state->attr_reader = function_or_absent(search(scratch, plain, "a", 1));
  state->attr_writer = function_or_absent(search(scratch, plain, "a=", 2));

  struct RClass *record = sample_record(state, scratch, "Struct", "new");
  state->member_reader = function_or_absent(search(scratch, record, "a", 1));
  state->member_writer = function_or_absent(search(scratch, record, "a=", 2));
  sample_record(state, scratch, "Data", "define");
}

static const struct RProc *find_idiom(mrb_state *scratch, const char *owner,
                                      const char *name, hf_idiom *is_usual) {
  const hf_method method = find_method(scratch, owner, name);
  return method.proc && !method.function &&
                 is_usual(scratch, method.proc->body.irep)
             ? method.proc
             : NULL;
}

/* One that is in read-only memory is the same in every state. */
static const struct RProc *if_shared(const struct RProc *proc) {
  return proc && proc->HF_COLOUR == MRB_GC_RED ? proc : NULL;
}

static uint32_t hash_of(mrb_state *scratch, const struct RProc *proc) {
  return proc ? hf_irep_hash(scratch, proc->body.irep) : 0;
}

static void find_idioms(hf_library_state *state, mrb_state *scratch) {
  state->class_new =
      if_shared(find_idiom(scratch, "Class", "new", hf_is_usual_new));
  state->proc_call =
      if_shared(find_idiom(scratch, "Proc", "call", hf_is_usual_call));
  state->not_equal = if_shared(
      find_idiom(scratch, "BasicObject", "!=", hf_is_usual_not_equal));
  state->not_equal_hash = hf_irep_hash(scratch, &hf_not_equal_code);
  state->comparable_equal = hash_of(
      scratch, find_idiom(scratch, "Comparable", "==", hf_is_usual_equal));
  state->symbol_to_proc = hash_of(
      scratch, find_idiom(scratch, "Symbol", "to_proc", hf_is_usual_to_proc));
  state->enumerable_hash =
      hash_of(scratch, find_idiom(scratch, "Array", "hash", hf_is_usual_hash));
  state->array_each =
      hash_of(scratch, find_idiom(scratch, "Array", "each", hf_is_usual_each));
}

static mrb_value survey_scratch(mrb_state *scratch, void *data) {
  hf_library_state *state = data;
  state->configuration = hf_measure_configuration(scratch);
  for (size_t i = 0; i < HF_BUILTIN_COUNT; ++i)
    state->builtins[i] = function_or_absent(
        find_method(scratch, builtin_names[i].owner, builtin_names[i].names));
  find_idioms(state, scratch);
  find_known_methods(state, scratch);
  find_accessors(state, scratch);
  return mrb_nil_value();
}

/* Returns false if memory is short. */
bool hf_survey_library(hf_library_state *state) {
  mrb_state *scratch = hf_open_scratch();
  if (!scratch)
    return false;
  mrb_bool failed;
  mrb_protect_error(scratch, survey_scratch, state, &failed);
  mrb_close(scratch);
  return !failed;
}
