/* Units: a compiled program's bytecode, symbols and caches in one state. */

#include "load/load.h"

static int plain_argc(uint32_t signature) {
  const int required = MRB_ASPEC_REQ(signature);
  const uint32_t plain = MRB_ARGS_REQ(required) | MRB_ARGS_BLOCK();
  return !(signature & ~plain) && required < HF_PACKED ? required : -1;
}

#if HF_CONSOLIDATES_IREPS
/* Gives an irep's tables memory of their own, unless there is too little. */
static bool separate_tables(mrb_state *mrb, mrb_irep *irep) {
  const void *const tables[] = {irep->pool, irep->syms, irep->reps};
  const size_t sizes[] = {sizeof *irep->pool * irep->plen,
                          sizeof *irep->syms * irep->slen,
                          sizeof *irep->reps * irep->rlen};
  void *copies[HF_COUNT(tables)] = {0};
  for (size_t i = 0; i < HF_COUNT(tables); ++i) {
    if (!sizes[i])
      continue;
    if (!(copies[i] = mrb_malloc_simple(mrb, sizes[i]))) {
      while (i--)
        mrb_free(mrb, copies[i]);
      return false;
    }
    memcpy(copies[i], tables[i], sizes[i]);
  }
  irep->flags &= ~MRB_IREP_CONSOLIDATED;
  irep->pool = copies[0];
  irep->syms = copies[1];
  irep->reps = copies[2];
  return true;
}
#endif

/* Null if memory is short, and the irep is then still whole. */
static hf_irep *enlarge(mrb_state *mrb, mrb_irep *irep) {
#if HF_CONSOLIDATES_IREPS
  if ((irep->flags & MRB_IREP_CONSOLIDATED) && !separate_tables(mrb, irep))
    return NULL;
#endif
  return mrb_realloc_simple(mrb, irep, sizeof(hf_irep));
}

/* Moves a freshly read irep and its children into hf_ireps, which the unit
 * keeps a reference to. Codes are numbered in the order of the file. Returns
 * false if memory is short. */
static bool attach_code(hf_unit *unit, mrb_irep **place) {
  mrb_state *mrb = unit->mrb;
  const hf_program *program = unit->program;
  hf_irep *native = enlarge(mrb, *place);
  if (!native)
    return false;
  const uint32_t index = unit->loaded_codes++;
  unit->ireps[0][index] = native;
  native->unit = unit;
  native->code = (const hf_code *)(unit->table + program->codes) + index;
  native->function = (hf_native)program->functions[2 * index];
  native->resume = (hf_native)program->functions[2 * index + 1];
  native->plain_argc =
      native->function ? plain_argc(native->code->signature) : -1;
  native->failures = native->turns_to_wait = 0;
  native->placeholder = (struct RProc){
      .tt = MRB_TT_PROC, .HF_COLOUR = MRB_GC_RED, .body.irep = &native->irep};

  /* Native code stores pcs as constants, so the VM must run the same bytes. */
  mrb_irep *irep = *place = &native->irep;
  if (!(irep->flags & MRB_ISEQ_NO_FREE))
    mrb_free(mrb, (void *)irep->iseq);
  irep->iseq = program->bytecode + native->code->iseq;
  irep->flags |= MRB_ISEQ_NO_FREE | HF_IREP_NATIVE;
  ++irep->refcnt;
  mrb_irep **children = (mrb_irep **)irep->reps;
  for (int i = 0; i < irep->rlen; ++i)
    if (!attach_code(unit, &children[i]))
      return false;
  return true;
}

/* The unit keeps the result alive. Files must be read in order. */
mrb_irep *hf_read_file(hf_unit *unit, uint32_t index) {
  mrb_state *mrb = unit->mrb;
  const hf_program *program = unit->program;
  const hf_file *file = (const hf_file *)(unit->table + program->files) + index;
  size_t length = 0;
  for (uint32_t i = 0, offset = file->parsed_names; i < file->parsed_count;
       ++i, offset += 2 + length) {
    const char *name = hf_name_at(program, offset, &length);
    mrb_intern(mrb, name, length);
  }

  mrb_irep *irep = mrb_read_irep(mrb, program->bytecode + file->bytecode);
  if (!irep)
    mrb_raise(mrb, E_SCRIPT_ERROR, "irep load error");
  const bool is_attached = attach_code(unit, &irep);
  mrb_irep_decref(mrb, irep);
  if (!is_attached)
    hf_raise_no_memory(mrb);
  for (uint32_t i = 0; i < program->symbol_count; ++i)
    hf_symbol(unit, i);
  return irep;
}

static void note_immediate_classes(hf_unit *unit) {
  for (uintptr_t tag = 0; tag < HF_TAG_COUNT; ++tag) {
    const mrb_value value = hf_value_with_tag(tag);
    if (mrb_immediate_p(value) && !mrb_undef_p(value))
      unit->immediate_classes[tag] = mrb_class(unit->mrb, value);
  }
}

static size_t slot_caches_size(const hf_program *program) {
  return sizeof(hf_slot_cache) * program->slot_count;
}

static void set_latest_unit(hf_state *state, hf_unit *unit) {
  state->units = unit;
  state->heap.counts_spared = unit && unit->program->counts_spared;
}

hf_unit *hf_add_unit(hf_state *state, const hf_program *program) {
  mrb_state *mrb = state->vm.mrb;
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
  const hf_unit *core = state->core.core_unit ? state->core.core_unit : unit;
  unit->bytecode[1] = core->bytecode[0];
  unit->ireps[1] = core->ireps[0];
  note_immediate_classes(unit);
  set_latest_unit(state, unit);
  return unit;
}

/* It must be the state's latest, and no proc may still use it. */
void hf_free_unit(hf_unit *unit) {
  mrb_state *mrb = unit->mrb;
  set_latest_unit(unit->state, unit->next);
  for (uint32_t i = 0; i < unit->loaded_codes; ++i)
    mrb_irep_decref(mrb, &unit->ireps[0][i]->irep);
  mrb_free(mrb, (char *)unit - slot_caches_size(unit->program));
}

static mrb_value read_first_file(mrb_state *mrb, void *unit) {
  (void)mrb;
  hf_read_file(unit, 0);
  return mrb_nil_value();
}

/* As mrb_load_irep does. */
static mrb_value run(mrb_state *mrb, const mrb_irep *irep) {
  struct RProc *proc = mrb_proc_new(mrb, irep);
  proc->c = NULL;
  if (mrb->c->ci == mrb->c->cibase) {
    proc->upper = NULL;
    proc->e.target_class = mrb->object_class;
  }
  return mrb_top_run(mrb, proc, mrb_top_self(mrb), 0);
}

/* Runs the files until one fails. A unit that cannot even start is freed. */
mrb_value hf_run_files(hf_unit *unit) {
  mrb_state *mrb = unit->mrb;
  const int arena = mrb_gc_arena_save(mrb);
  mrb_bool failed;
  mrb_value result = mrb_protect_error(mrb, read_first_file, unit, &failed);
  if (failed) {
    hf_free_unit(unit);
    mrb_exc_raise(mrb, result);
  }
  result = run(mrb, &unit->ireps[0][0]->irep);
  for (uint32_t i = 1; i < unit->program->file_count && !mrb->exc; ++i) {
    mrb_gc_arena_restore(mrb, arena);
    /* One file's captured variables get out of the way of the next file's. */
    if (mrb->c->ci == mrb->c->cibase)
      hf_detach_env(mrb, mrb->c->cibase);
    result = run(mrb, hf_read_file(unit, i));
  }
  return result;
}
