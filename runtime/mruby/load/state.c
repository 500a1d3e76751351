/* Putting the runtime into an mrb_state, at the first load. If that fails, all
 * that it made is garbage, and the next load starts again. */

#include "load/load.h"

#include <mruby/gc.h>

void hf_write_profiles(hf_state *state) {
  for (const hf_image *image = state->images; image; image = image->next)
    hf_write_profile(image->program, image->ireps);
}

static void free_state(mrb_state *mrb, void *data) {
  hf_state *state = data;
  hf_report_statistics(&state->dispatch);
  hf_write_profiles(state);
  hf_stop_recording(&state->dispatch);
  hf_free_targets(&state->lookup);
  hf_spend_reserve(&state->heap);
  while (state->images)
    hf_free_image(state->images);
  mrb_free(mrb, state);
}

/* The stubs' names are short enough to need no entry in the symbol table. */
static mrb_sym stub_name(mrb_state *mrb, bool at_loop) {
  return mrb_intern_cstr(mrb, at_loop ? HF_LOOP_STUB : HF_FUNCTION_STUB);
}

static struct RData *owner_of_state(mrb_state *mrb) {
  const mrb_value object = mrb_gv_get(mrb, stub_name(mrb, false));
  return mrb_nil_p(object) ? NULL : RDATA(object);
}

hf_state *hf_state_of(mrb_state *mrb) {
  const struct RData *owner = owner_of_state(mrb);
  return owner ? owner->data : NULL;
}

static void prepare_interpreter(hf_dispatch_state *state) {
  static const char *const operators[] = {[HF_OP_ADD] = "+",
                                          [HF_OP_SUBTRACT] = "-",
                                          [HF_OP_MULTIPLY] = "*",
                                          [HF_OP_DIVIDE] = "/",
                                          [HF_OP_EQUAL] = "==",
                                          [HF_OP_LESS] = "<",
                                          [HF_OP_LESS_EQUAL] = "<=",
                                          [HF_OP_GREATER] = ">",
                                          [HF_OP_GREATER_EQUAL] = ">=",
                                          [HF_OP_ARRAY_GET] = "[]",
                                          [HF_OP_ARRAY_SET] = "[]="};
  for (size_t i = HF_OP_ADD; i < HF_COUNT(operators); ++i)
    state->operators[i] = mrb_intern_cstr(state->vm.mrb, operators[i]);
  state->function_stub = stub_name(state->vm.mrb, false);
  state->loop_stub = stub_name(state->vm.mrb, true);
  for (unsigned opcode = 0; opcode < HF_COUNT(state->steps); ++opcode)
    state->steps[opcode] = hf_find_step(opcode);
}

/* Makes the object that the stubs send to. It owns the state. */
static struct RData *new_state(mrb_state *mrb, const char *runtime) {
  struct RClass *class_ = mrb_module_new(mrb);
  mrb_define_method_id(mrb, class_, stub_name(mrb, false), hf_enter_function,
                       MRB_ARGS_ANY());
  mrb_define_method_id(mrb, class_, stub_name(mrb, true), hf_enter_loop,
                       MRB_ARGS_ANY());
  MRB_SET_INSTANCE_TT(class_, MRB_TT_DATA);
  /* ObjectSpace may yield the object, which must then act like any other. */
  class_->super = mrb->object_class;
  struct RData *object = mrb_data_object_alloc(mrb, class_, NULL, NULL);
  hf_state *state = mrb_calloc(mrb, 1, sizeof *state);
  state->dispatch.interrupter =
      (holdfast_interrupter){{runtime, free_state}, hf_set_interrupt};
  object->data = state;
  object->type = &state->dispatch.interrupter.type;

  state->vm.mrb = mrb;
  state->lookup.round = 1;
  state->lookup.prepare = hf_prepare_target;
  state->dispatch.stack_budget = HF_SMALL_STACK_BUDGET;
  state->dispatch.allocate = mrb_intern_lit(mrb, "allocate");
  state->lookup.attached = mrb_intern_lit(mrb, "__attached__");
  state->dispatch.method_body = mrb_intern_lit(mrb, "_proc");
  state->dispatch.initialize = mrb_intern_lit(mrb, "initialize");
  state->core.initialize_copy = mrb_intern_lit(mrb, "initialize_copy");
  state->dispatch.method_missing = mrb_intern_lit(mrb, "method_missing");
  state->core.equal = mrb_intern_lit(mrb, "==");
  state->core.eql = mrb_intern_lit(mrb, "eql?");
  state->core.respond_to_missing = mrb_intern_lit(mrb, "respond_to_missing?");
  state->dispatch.receiver = mrb_obj_value(object);
  state->core.compare = mrb_intern_lit(mrb, "<=>");
  state->core.hash_default = mrb_intern_lit(mrb, "default");
  state->core.default_value = mrb_intern_lit(mrb, "ifnone");
  state->core.key_names = (hf_key_names){
      .hash = mrb_intern_lit(mrb, "hash"),
      .each = mrb_intern_lit(mrb, "each"),
      .length = mrb_intern_lit(mrb, "length"),
      .index = mrb_intern_lit(mrb, "[]"),
      .update = mrb_intern_check_cstr(mrb, "__update_hash"),
      .is_recursive = mrb_intern_check_cstr(mrb, "__method_recursive?"),
      .call = mrb_intern_lit(mrb, "call")};
  state->dispatch.members = mrb_intern_check_cstr(mrb, "__members__");
  state->dispatch.keyword_init =
      mrb_intern_check_cstr(mrb, "@__keyword_init__");
  state->dispatch.send = mrb_intern_lit(mrb, "__send__");
  prepare_interpreter(&state->dispatch);
  return object;
}

static void load_core(hf_state *state, const hf_program *core) {
  hf_image *image = hf_add_image(state, core);
  state->core.core_unit = image->units[0];
  const mrb_irep *methods = hf_read_file(image, 0);
  for (int i = 0; i < methods->rlen; ++i) {
    hf_irep *method = (hf_irep *)methods->reps[i];
    if (method->code->hash == state->library.symbol_to_proc)
      state->dispatch.symbol_lambda = (const hf_irep *)method->irep.reps[0];
    if (method->code->hash == state->library.not_equal_hash) {
      method->placeholder.flags = MRB_PROC_STRICT | MRB_PROC_SCOPE;
      state->lookup.native_not_equal = &method->placeholder;
    }
  }
  state->dispatch.yield = (hf_target){.owner = state->vm.mrb->proc_class,
                                      .proc = state->library.proc_call};
  hf_prepare_target(&state->lookup, &state->dispatch.yield, true);
}

static hf_state *open_state(mrb_state *mrb, const hf_program *program) {
  struct RData *object = new_state(mrb, program->core->runtime);
  hf_state *state = object->data;
  if (!hf_survey_library(&state->library))
    hf_raise_no_memory(mrb);
  if (state->library.configuration.hash != program->core->configuration)
    hf_refuse(mrb, program);
  load_core(state, program->core);
  mrb_gv_set(mrb, stub_name(mrb, false), mrb_obj_value(object));
  hf_start_statistics(&state->dispatch);
  return state;
}

/* Unlike a definition, this leaves the VM's cache as it is. */
static mrb_value remove_method(mrb_state *mrb, mrb_value self) {
  hf_state *state = hf_state_of(mrb);
  hf_forget_methods(&state->lookup);
  const mrb_value result =
      state->library.builtins[HF_BUILTIN_REMOVE_METHOD](mrb, self);
  hf_forget_methods(&state->lookup);
  return result;
}

/* Leaves out the one that the stubs read. */
static mrb_value global_variables(mrb_state *mrb, mrb_value self) {
  const mrb_value all =
      hf_state_of(mrb)->library.builtins[HF_BUILTIN_GLOBAL_VARIABLES](mrb,
                                                                      self);
  const mrb_value listed = mrb_ary_new(mrb);
  for (mrb_int i = 0; i < RARRAY_LEN(all); ++i)
    if (mrb_symbol(RARRAY_PTR(all)[i]) != stub_name(mrb, false))
      mrb_ary_push(mrb, listed, RARRAY_PTR(all)[i]);
  return listed;
}

/* Puts a function in the place of a builtin, if the class still has that. */
static void wrap(hf_state *state, struct RClass *owner, const char *text,
                 enum hf_builtin builtin, mrb_func_t wrapper) {
  mrb_state *mrb = state->vm.mrb;
  const mrb_sym name = mrb_intern_check_cstr(mrb, text);
  struct RClass *found_in = owner;
  const mrb_method_t method = mrb_method_search_vm(mrb, &found_in, name);
  if (found_in == owner && !mrb_frozen_p(owner) &&
      hf_describe_method(method, name).function ==
          state->library.builtins[builtin])
    mrb_define_method_raw(mrb, owner, name, hf_with_function(method, wrapper));
}

/* Changes what the state had. Each step can be done again. */
static void take_over(hf_state *state) {
  mrb_state *mrb = state->vm.mrb;
  if (HF_CLEARS_WHOLE_CACHE)
    wrap(state, mrb->module_class, "remove_method", HF_BUILTIN_REMOVE_METHOD,
         remove_method);
  wrap(state, mrb->kernel_module, "global_variables",
       HF_BUILTIN_GLOBAL_VARIABLES, global_variables);
  wrap(state, mrb->kernel_module->c, "global_variables",
       HF_BUILTIN_GLOBAL_VARIABLES, global_variables);
  /* Native code leaves dead registers as it finds them, and they are marked. */
  for (mrb_value *unused = mrb->c->ci->stack + mrb_ci_nregs(mrb->c->ci);
       unused < mrb->c->stend; ++unused)
    *unused = mrb_nil_value();
  hf_adopt_core_methods(mrb, &state->core.core_unit->ireps[0][0]->irep);
  state->is_ready = true;
}

/* Each shared object has a copy of the runtime. Equal copies can work on one
 * state, since none has a variable of its own. */
static void check_runtime(mrb_state *mrb, const hf_program *program) {
  const struct RData *owner = owner_of_state(mrb);
  if (strcmp(program->runtime, program->core->runtime) != 0 ||
      (owner && strcmp(program->runtime, owner->type->struct_name) != 0))
    mrb_raisef(mrb, E_SCRIPT_ERROR,
               "%s needs another runtime than the other compiled code here; "
               "compile all of it with one mruby-aot, for one build of mruby",
               program->script);
}

hf_image *hf_new_image(mrb_state *mrb, const hf_program *program) {
  const int arena = mrb_gc_arena_save(mrb);
  /* Loading collects, which would clear the messages of these. */
  mrb_gc_protect(mrb, mrb_obj_value(mrb->stack_err));
  mrb_gc_protect(mrb, mrb_obj_value(mrb->nomem_err));
  check_runtime(mrb, program);
  hf_state *state = hf_state_of(mrb);
  if (!state)
    state = open_state(mrb, program);
  if (!state->is_ready)
    take_over(state);
  mrb_gc_arena_restore(mrb, arena);
  hf_keep_reserve(&state->heap);
  hf_start_stress(&state->heap, program->stress);
  if (program->profile)
    hf_start_recording(&state->dispatch);
  return hf_add_image(state, program);
}
