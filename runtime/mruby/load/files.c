/* Reading a program's files into ireps that have native code, and running
 * them. */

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

/* Moves a freshly read irep and its children into hf_ireps, which the image
 * keeps a reference to. Codes are numbered in the order of the file. Returns
 * false if memory is short. */
static bool attach_code(hf_image *image, mrb_irep **place, uint32_t *next) {
  mrb_state *mrb = image->state->vm.mrb;
  const hf_program *program = image->program;
  hf_irep *native = enlarge(mrb, *place);
  if (!native)
    return false;
  const uint32_t index = (*next)++;
  image->ireps[index] = native;
  native->code = hf_code_at(program, index);
  native->unit = image->units[native->code->part];
  native->function = (hf_native)program->functions[2 * index];
  native->resume = (hf_native)program->functions[2 * index + 1];
  native->plain_argc =
      native->function ? plain_argc(native->code->signature) : -1;
  native->failures = native->turns_to_wait = 0;
  native->recording = NULL;
  native->placeholder = (struct RProc){
      .tt = MRB_TT_PROC, .HF_COLOUR = MRB_GC_RED, .body.irep = &native->irep};

  /* Native code stores pcs as constants, so the VM must run the same bytes. */
  mrb_irep *irep = *place = &native->irep;
  if (!(irep->flags & MRB_ISEQ_NO_FREE))
    mrb_free(mrb, (void *)irep->iseq);
  irep->iseq = image->bytecode + native->code->iseq;
  irep->flags |= MRB_ISEQ_NO_FREE | HF_IREP_NATIVE;
  ++irep->refcnt;
  mrb_irep **children = (mrb_irep **)irep->reps;
  for (int i = 0; i < irep->rlen; ++i)
    if (!attach_code(image, &children[i], next))
      return false;
  return true;
}

/* The image keeps the result alive. A file must be read only once. */
mrb_irep *hf_read_file(hf_image *image, uint32_t index) {
  mrb_state *mrb = image->state->vm.mrb;
  const hf_program *program = image->program;
  const hf_file *file =
      (const hf_file *)(program->table + program->files) + index;
  size_t length = 0;
  for (uint32_t i = 0, offset = file->parsed_names; i < file->parsed_count;
       ++i, offset += 2 + length) {
    const char *name = hf_name_at(program, offset, &length);
    mrb_intern(mrb, name, length);
  }

  mrb_irep *irep = mrb_read_irep(mrb, program->bytecode + file->bytecode);
  if (!irep)
    mrb_raise(mrb, E_SCRIPT_ERROR, "irep load error");
  uint32_t next = file->code;
  const bool is_attached = attach_code(image, &irep, &next);
  mrb_irep_decref(mrb, irep);
  if (!is_attached)
    hf_raise_no_memory(mrb);
  hf_find_symbols(image);
  return irep;
}

static mrb_value read_first_file(mrb_state *mrb, void *image) {
  (void)mrb;
  hf_read_file(image, 0);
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

/* Runs the files until one fails. An image that cannot even start is freed. */
mrb_value hf_run_files(hf_image *image) {
  mrb_state *mrb = image->state->vm.mrb;
  const int arena = mrb_gc_arena_save(mrb);
  mrb_bool failed;
  mrb_value result = mrb_protect_error(mrb, read_first_file, image, &failed);
  if (failed) {
    hf_free_image(image);
    mrb_exc_raise(mrb, result);
  }
  result = run(mrb, &image->ireps[0]->irep);
  for (uint32_t i = 1; i < image->program->file_count && !mrb->exc; ++i) {
    mrb_gc_arena_restore(mrb, arena);
    /* One file's captured variables get out of the way of the next file's. */
    if (mrb->c->ci == mrb->c->cibase)
      hf_detach_env(mrb, mrb->c->cibase);
    result = run(mrb, hf_read_file(image, i));
  }
  return result;
}
