/* `require` and `require_relative`, for the files that were compiled in. They
 * are methods of Object, and so come before a gem's, which get any other name.
 */

#include "load/load.h"

#include <mruby/debug.h>

typedef struct {
  hf_image *image;
  uint32_t file;
} required_file;

static bool spells(const hf_program *program, uint32_t offset, const char *text,
                   size_t length) {
  size_t own_length;
  const char *own = hf_name_at(program, offset, &own_length);
  return own_length == length && !memcmp(own, text, length);
}

static bool are_same_names(const hf_program *a, uint32_t in_a,
                           const hf_program *b, uint32_t in_b) {
  size_t length;
  const char *text = hf_name_at(a, in_a, &length);
  return spells(b, in_b, text, length);
}

/* `caller` is the file that a relative name is written in, or else null. */
static bool find_in(hf_image *image, mrb_value name, const char *caller,
                    required_file *found) {
  const hf_program *program = image->program;
  const hf_feature *all =
      (const hf_feature *)(program->table + program->features);
  for (uint32_t i = 0; i < program->feature_count; ++i)
    if (all[i].is_relative == (caller != NULL) &&
        spells(program, all[i].name, RSTRING_PTR(name), RSTRING_LEN(name)) &&
        (!caller || spells(program, all[i].caller, caller, strlen(caller)))) {
      *found = (required_file){image, all[i].file};
      return true;
    }
  return false;
}

/* Looks in the caller's own program, and then in the others, the latest first.
 */
static bool find_feature(mrb_state *mrb, mrb_value name, bool is_relative,
                         required_file *found) {
  const mrb_callinfo *ci = mrb->c->ci - (mrb->c->ci > mrb->c->cibase);
  const bool is_ruby = ci->proc && !MRB_PROC_CFUNC_P(ci->proc) && ci->pc;
  const mrb_irep *irep = is_ruby ? ci->proc->body.irep : NULL;
  const char *file =
      irep ? mrb_debug_get_filename(mrb, irep, ci->pc - 1 - irep->iseq) : NULL;
  const char *caller = !is_relative ? NULL : file ? file : "";
  const hf_irep *native = irep ? hf_native_irep(ci->proc) : NULL;
  hf_state *state = hf_state_of(mrb);
  if (native && native->unit->state == state &&
      find_in(native->unit->image, name, caller, found))
    return true;
  for (hf_image *image = state->images; image; image = image->next)
    if (find_in(image, name, caller, found))
      return true;
  return false;
}

/* Whether another library has run the same file. One that is loaded by a
 * function of the same name is an earlier build of this one, and does not
 * count.
 */
static bool has_run_elsewhere(required_file wanted) {
  const hf_program *own = wanted.image->program;
  const uint32_t identity = hf_file_at(own, wanted.file)->identity;
  for (const hf_image *image = wanted.image->state->images; image;
       image = image->next) {
    const hf_program *other = image->program;
    if (are_same_names(own, own->entry, other, other->entry))
      continue;
    for (uint32_t i = 0; i < other->file_count; ++i)
      if (image->files[i] == HF_STARTED &&
          are_same_names(own, identity, other, hf_file_at(other, i)->identity))
        return true;
  }
  return false;
}

/* Native code counts on a file's top level running once. So one that has failed
 * runs again as plain bytecode. */
static mrb_value run_required(mrb_state *mrb, void *data) {
  const required_file *wanted = data;
  hf_image *image = wanted->image;
  if (image->files[wanted->file] == HF_UNREAD)
    return hf_run_irep(mrb, hf_read_file(image, wanted->file), true);
  image->files[wanted->file] = HF_STARTED;
  mrb_irep *irep = mrb_read_irep(
      mrb, image->program->bytecode +
               hf_file_at(image->program, wanted->file)->bytecode);
  if (!irep)
    mrb_raise(mrb, E_SCRIPT_ERROR, "irep load error");
  /* The proc is in the arena, and owns the irep from here on. */
  mrb_proc_new(mrb, irep);
  mrb_irep_decref(mrb, irep);
  return hf_run_irep(mrb, irep, true);
}

/* Returns nil if there is no such method. */
static mrb_value find_method_as_proc(mrb_state *mrb, struct RClass **owner,
                                     mrb_sym name) {
  const mrb_method_t method = mrb_method_search_vm(mrb, owner, name);
  if (MRB_METHOD_UNDEF_P(method))
    return mrb_nil_value();
  return mrb_obj_value(MRB_METHOD_PROC_P(method)
                           ? (void *)MRB_METHOD_PROC(method)
                           : mrb_proc_new_cfunc(mrb, MRB_METHOD_FUNC(method)));
}

static const char *const require_names[] = {"require", "require_relative"};

/* Goes on in the method that Object had, or else in the one that it inherits.
 */
static mrb_value pass_to_gem(mrb_state *mrb, mrb_value self, mrb_value name,
                             bool is_relative) {
  mrb_value method = mrb_proc_cfunc_env_get(mrb, 0);
  struct RClass *above = mrb->object_class;
  MRB_CLASS_ORIGIN(above);
  above = above->super;
  if (mrb_nil_p(method))
    method = find_method_as_proc(
        mrb, &above, mrb_intern_cstr(mrb, require_names[is_relative]));
  if (mrb_nil_p(method))
    mrb_raisef(mrb, mrb_class_get(mrb, "LoadError"),
               "cannot load such file -- %v", name);
  return mrb_exec_irep(mrb, self, mrb_proc_ptr(method));
}

static mrb_value require_file(mrb_state *mrb, mrb_value self,
                              bool is_relative) {
  const mrb_value name = mrb_get_arg1(mrb);
  required_file wanted;
  if (!mrb_string_p(name) || !find_feature(mrb, name, is_relative, &wanted))
    return pass_to_gem(mrb, self, name, is_relative);
  if (wanted.image->files[wanted.file] == HF_STARTED ||
      has_run_elsewhere(wanted))
    return mrb_false_value();
  hf_protect(mrb, run_required, &wanted);
  if (!mrb->exc)
    return mrb_true_value();
  wanted.image->files[wanted.file] = HF_FAILED;
  mrb_exc_raise(mrb, mrb_obj_value(mrb->exc));
}

static mrb_value require(mrb_state *mrb, mrb_value self) {
  return require_file(mrb, self, false);
}

static mrb_value require_relative(mrb_state *mrb, mrb_value self) {
  return require_file(mrb, self, true);
}

void hf_define_require(hf_state *state) {
  mrb_state *mrb = state->vm.mrb;
  if (state->has_require)
    return;
  if (!mrb_class_defined(mrb, "LoadError"))
    mrb_define_class(mrb, "LoadError", E_SCRIPT_ERROR);
  for (size_t i = 0; i < HF_COUNT(require_names); ++i) {
    const mrb_sym name = mrb_intern_cstr(mrb, require_names[i]);
    struct RClass *owner = mrb->object_class;
    mrb_value replaced = find_method_as_proc(mrb, &owner, name);
    if (owner != mrb->object_class)
      replaced = mrb_nil_value();
    struct RProc *proc = mrb_proc_new_cfunc_with_env(
        mrb, i ? require_relative : require, 1, &replaced);
    mrb_method_t method;
    MRB_METHOD_FROM_PROC(method, proc);
#ifdef MRB_METHOD_SET_VISIBILITY
    MRB_METHOD_SET_VISIBILITY(method, MRB_METHOD_PRIVATE_FL);
#endif
    mrb_define_method_raw(mrb, mrb->object_class, name, method);
  }
  state->has_require = true;
}
