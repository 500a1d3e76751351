/* Loading a compiled program into an mrb_state. */

#include "runtime.h"

#include <mruby/data.h>
#include <mruby/gc.h>
#include <stdlib.h>

static const char *name_at(const hf_program *program, uint32_t offset,
                           size_t *length) {
  const uint8_t *name = (const uint8_t *)program->names + offset;
  *length = name[0] | name[1] << 8;
  return (const char *)name + 2;
}

/* A name that the program has not interned yet gives 0. Interning it early
 * would change later symbols' numbers. */
mrb_sym hf_symbol(hf_unit *unit, uint32_t index) {
  mrb_value *known = &hf_symbols(unit)[index];
  if (!mrb_symbol(*known)) {
    size_t length;
    const char *name = name_at(
        unit->program, unit->table[unit->program->symbols + index], &length);
    *known = mrb_symbol_value(mrb_intern_check(unit->mrb, name, length));
  }
  return mrb_symbol(*known);
}

static int plain_argc(uint32_t signature) {
  const int required = MRB_ASPEC_REQ(signature);
  const uint32_t plain = MRB_ARGS_REQ(required) | MRB_ARGS_BLOCK();
  return !(signature & ~plain) && required < HF_PACKED ? required : -1;
}

#if HF_CONSOLIDATES_IREPS
static void *copy_of(mrb_state *mrb, const void *table, size_t size) {
  return size ? memcpy(mrb_malloc(mrb, size), table, size) : NULL;
}
#endif

static hf_irep *enlarge(mrb_state *mrb, mrb_irep *irep) {
#if HF_CONSOLIDATES_IREPS
  if (irep->flags & MRB_IREP_CONSOLIDATED) {
    irep->flags &= ~MRB_IREP_CONSOLIDATED;
    irep->pool = copy_of(mrb, irep->pool, sizeof *irep->pool * irep->plen);
    irep->syms = copy_of(mrb, irep->syms, sizeof *irep->syms * irep->slen);
    irep->reps = copy_of(mrb, irep->reps, sizeof *irep->reps * irep->rlen);
  }
#endif
  return mrb_realloc(mrb, irep, sizeof(hf_irep));
}

/* Moves a freshly read irep and its children into hf_ireps, which the unit
 * keeps a reference to. Codes are numbered in the order of the file. */
static mrb_irep *attach_code(hf_unit *unit, mrb_irep *read) {
  mrb_state *mrb = unit->mrb;
  const hf_program *program = unit->program;
  hf_irep *native = enlarge(mrb, read);
  const uint32_t index = unit->loaded_codes++;
  unit->ireps[0][index] = native;
  native->unit = unit;
  native->code = (const hf_code *)(unit->table + program->codes) + index;
  native->function = (hf_native)program->functions[2 * index];
  native->resume = (hf_native)program->functions[2 * index + 1];
  native->plain_argc =
      native->function ? plain_argc(native->code->signature) : -1;
  native->placeholder = (struct RProc){
      .tt = MRB_TT_PROC, .HF_COLOUR = MRB_GC_RED, .body.irep = &native->irep};

  /* Native code stores pcs as constants, so the VM must run the same bytes. */
  mrb_irep *irep = &native->irep;
  if (!(irep->flags & MRB_ISEQ_NO_FREE))
    mrb_free(mrb, (void *)irep->iseq);
  irep->iseq = program->bytecode + native->code->iseq;
  irep->flags |= MRB_ISEQ_NO_FREE | HF_IREP_NATIVE;
  ++irep->refcnt;
  mrb_irep **children = (mrb_irep **)irep->reps;
  for (int i = 0; i < irep->rlen; ++i)
    children[i] = attach_code(unit, children[i]);
  return irep;
}

/* The caller owns one reference to the result. */
static mrb_irep *read_file(hf_unit *unit, uint32_t index) {
  mrb_state *mrb = unit->mrb;
  const hf_program *program = unit->program;
  const hf_file *file = (const hf_file *)(unit->table + program->files) + index;
  size_t length = 0;
  for (uint32_t i = 0, offset = file->parsed_names; i < file->parsed_count;
       ++i, offset += 2 + length) {
    const char *name = name_at(program, offset, &length);
    mrb_intern(mrb, name, length);
  }

  mrb_irep *irep = mrb_read_irep(mrb, program->bytecode + file->bytecode);
  if (!irep)
    mrb_raise(mrb, E_SCRIPT_ERROR, "irep load error");
  irep = attach_code(unit, irep);
  for (uint32_t i = 0; i < program->symbol_count; ++i)
    hf_symbol(unit, i);
  return irep;
}

static void note_immediate_classes(hf_unit *unit) {
  for (uintptr_t tag = 0; tag < HF_TAG_COUNT; ++tag) {
    const mrb_value value = {tag};
    if (mrb_immediate_p(value) && !mrb_undef_p(value))
      unit->immediate_classes[tag] = mrb_class(unit->mrb, value);
  }
}

static size_t slot_caches_size(const hf_program *program) {
  return sizeof(hf_slot_cache) * program->slot_count;
}

static hf_unit *add_unit(hf_state *state, const hf_program *program) {
  mrb_state *mrb = state->mrb;
  const size_t before = slot_caches_size(program);
  const size_t ireps = sizeof(hf_irep *) * program->code_count;
  char *memory = mrb_calloc(mrb, 1, before + program->cache_size + ireps);
  /* No table has a key of all ones. */
  memset(memory, 0xff, before);
  hf_unit *unit = (hf_unit *)(memory + before);
  *unit =
      (hf_unit){.mrb = mrb,
                .state = state,
                .program = program,
                .table = program->table,
                .bytecode = {program->bytecode},
                .ireps = {(hf_irep **)hf_cache_at(unit, program->cache_size)},
                .next = state->units};
  const hf_unit *core = state->core ? state->core : unit;
  unit->bytecode[1] = core->bytecode[0];
  unit->ireps[1] = core->ireps[0];
  note_immediate_classes(unit);
  return state->units = unit;
}

static void free_state(mrb_state *mrb, void *data) {
  hf_state *state = data;
  hf_free_targets(state);
  hf_forget_library(state);
  while (state->units) {
    hf_unit *unit = state->units;
    state->units = unit->next;
    hf_report_exits(unit);
    for (uint32_t i = 0; i < unit->loaded_codes; ++i)
      mrb_irep_decref(mrb, &unit->ireps[0][i]->irep);
    mrb_free(mrb, (char *)unit - slot_caches_size(unit->program));
  }
  mrb_free(mrb, state);
}

static const mrb_data_type state_type = {"Holdfast", free_state};

/* The stubs' names are short enough to need no entry in the symbol table, and
 * a constant in lower case is listed nowhere. */
static mrb_sym stub_name(mrb_state *mrb, bool at_loop) {
  return mrb_intern_cstr(mrb, at_loop ? HF_LOOP_STUB : HF_FUNCTION_STUB);
}

static mrb_value state_object(mrb_state *mrb) {
  return mrb_obj_iv_get(mrb, (struct RObject *)mrb->object_class,
                        stub_name(mrb, false));
}

hf_state *hf_state_of(mrb_state *mrb) {
  const mrb_value object = state_object(mrb);
  return mrb_nil_p(object) ? NULL : DATA_PTR(object);
}

/* Unlike a definition, this leaves the VM's cache as it is. */
static mrb_value remove_method(mrb_state *mrb, mrb_value self) {
  hf_state *state = hf_state_of(mrb);
  hf_forget_methods(state);
  const mrb_value result = state->builtins[HF_BUILTIN_REMOVE_METHOD](mrb, self);
  hf_forget_methods(state);
  return result;
}

static void watch_removals(hf_state *state) {
  mrb_state *mrb = state->mrb;
  const mrb_sym name = mrb_intern_check_cstr(mrb, "remove_method");
  const mrb_func_t original = state->builtins[HF_BUILTIN_REMOVE_METHOD];
  if (!HF_CLEARS_CACHE_BY_NAME &&
      hf_find_target(state, mrb->module_class, name)->function == original)
    mrb_define_method_id(mrb, mrb->module_class, name, remove_method,
                         MRB_ARGS_ANY());
}

/* Makes the object that the stubs send to. It owns the state. */
static hf_state *new_state(mrb_state *mrb) {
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
  state->mrb = mrb;
  object->data = state;
  object->type = &state_type;

  state->canary = mrb->cache;
  state->pins = mrb_ary_new(mrb);
  state->target_pins = mrb_ary_new(mrb);
  mrb_iv_set(mrb, mrb_obj_value(object), stub_name(mrb, false), state->pins);
  mrb_iv_set(mrb, mrb_obj_value(object), stub_name(mrb, true),
             state->target_pins);
  /* Without a class, ObjectSpace passes them by. */
  mrb_basic_ptr(state->pins)->c = mrb_basic_ptr(state->target_pins)->c = NULL;
  mrb_obj_iv_set(mrb, (struct RObject *)mrb->object_class,
                 stub_name(mrb, false), mrb_obj_value(object));

  state->allocate = mrb_intern_lit(mrb, "allocate");
  state->attached = mrb_intern_lit(mrb, "__attached__");
  state->method_body = mrb_intern_lit(mrb, "_proc");
  state->initialize = mrb_intern_lit(mrb, "initialize");
  state->initialize_copy = mrb_intern_lit(mrb, "initialize_copy");
  state->method_missing = mrb_intern_lit(mrb, "method_missing");
  state->equal = mrb_intern_lit(mrb, "==");
  state->compare = mrb_intern_lit(mrb, "<=>");
  state->hash_default = mrb_intern_lit(mrb, "default");
  state->default_value = mrb_intern_lit(mrb, "ifnone");
  state->members = mrb_intern_check_cstr(mrb, "__members__");
  state->keyword_init = mrb_intern_check_cstr(mrb, "@__keyword_init__");
  state->send = mrb_intern_lit(mrb, "__send__");
  const char *statistics = getenv("HOLDFAST_STATS");
  state->counting_exits = statistics && *statistics && *statistics != '0';
  return state;
}

static hf_state *open_state(mrb_state *mrb, const hf_program *core,
                            bool hosted) {
  mrb_state *fresh = mrb_open();
  if (!fresh)
    mrb_exc_raise(mrb, mrb_obj_value(mrb->nomem_err));
  /* Loading collects, which would clear the messages of these. */
  mrb_gc_protect(mrb, mrb_obj_value(mrb->stack_err));
  mrb_gc_protect(mrb, mrb_obj_value(mrb->nomem_err));
  hf_state *state = new_state(mrb);
  hf_survey_library(state, fresh, hosted);
  mrb_close(fresh);
  /* Compiled code takes it that the table of globals exists. */
  if (!mrb->globals) {
    mrb_gv_set(mrb, stub_name(mrb, false), mrb_nil_value());
    mrb_gv_remove(mrb, stub_name(mrb, false));
  }
  watch_removals(state);
  hf_make_core_adoptable(mrb);
  state->yield =
      (hf_target){.owner = mrb->proc_class, .proc = state->proc_call};
  hf_choose_invoker(state, &state->yield);
  /* Native code leaves dead registers as it finds them, and they are marked. */
  for (mrb_value *unused = mrb->c->ci->stack + mrb_ci_nregs(mrb->c->ci);
       unused < mrb->c->stend; ++unused)
    *unused = mrb_nil_value();

  state->core = add_unit(state, core);
  mrb_irep *methods = read_file(state->core, 0);
  hf_adopt_core_methods(mrb, methods);
  for (int i = 0; i < methods->rlen; ++i)
    if (((const hf_irep *)methods->reps[i])->code->hash ==
        state->symbol_to_proc)
      state->symbol_lambda = (const hf_irep *)methods->reps[i]->reps[0];
  mrb_irep_decref(mrb, methods);
  return state;
}

/* `hosted` says that the state may have C functions besides the library's. */
hf_unit *hf_new_unit(mrb_state *mrb, const hf_program *program, bool hosted) {
  if (program->configuration != hf_configuration() ||
      mrb_fixnum(mrb_const_get(mrb, mrb_obj_value(mrb->object_class),
                               mrb_intern_lit(mrb, "MRUBY_RELEASE_NO"))) !=
          MRUBY_RELEASE_NO)
    mrb_raisef(mrb, E_SCRIPT_ERROR,
               "%s was compiled for another version or configuration of mruby",
               program->script);
  hf_state *state = hf_state_of(mrb);
  if (!state)
    state = open_state(mrb, program->core, hosted);
  else if (state->core->program != program->core)
    mrb_raisef(mrb, E_SCRIPT_ERROR,
               "%s has its own copy of the Holdfast runtime; link the compiled "
               "libraries of one state together",
               program->script);
  hf_start_stress(state, program->stress);
  return add_unit(state, program);
}

/* Runs a file as mrb_load_irep does. Files must be run in order. */
mrb_value hf_run_file(hf_unit *unit, uint32_t index) {
  mrb_state *mrb = unit->mrb;
  mrb_irep *irep = read_file(unit, index);
  struct RProc *proc = mrb_proc_new(mrb, irep);
  mrb_irep_decref(mrb, irep);
  proc->c = NULL;
  if (mrb->c->ci == mrb->c->cibase) {
    proc->upper = NULL;
    proc->e.target_class = mrb->object_class;
  }
  return mrb_top_run(mrb, proc, mrb_top_self(mrb), 0);
}

/* Moves one file's captured variables out of the way of the next file's. */
void hf_leave_top_level(mrb_state *mrb) {
  if (mrb->c->ci == mrb->c->cibase)
    hf_detach_env(mrb, mrb->c->cibase);
}
