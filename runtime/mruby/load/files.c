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
  native->bypassed = 0;
  native->placeholder = (struct RProc){
      .tt = MRB_TT_PROC, .HF_COLOUR = MRB_GC_RED, .body.irep = &native->irep};

  /* Native code stores pcs as constants, so the VM must run the same bytes. */
  mrb_irep *irep = *place = &native->irep;
  if (!(irep->flags & MRB_ISEQ_NO_FREE))
    mrb_free(mrb, (void *)irep->iseq);
  irep->iseq = native->start = image->bytecode + native->code->iseq;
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
  const hf_file *file = hf_file_at(program, index);
  size_t length = 0;
  for (uint32_t i = 0, offset = file->parsed_names; i < file->parsed_count;
       ++i, offset += 2 + length) {
    const char *name = hf_name_at(program, offset, &length);
    mrb_intern(mrb, name, length);
  }

  /* Unless it gets to the end, some of its codes may be in use. */
  image->files[index] = HF_FAILED;
  mrb_irep *irep = mrb_read_irep(mrb, program->bytecode + file->bytecode);
  if (!irep)
    mrb_raise(mrb, E_SCRIPT_ERROR, "irep load error");
  uint32_t next = file->code;
  const bool is_attached = attach_code(image, &irep, &next);
  mrb_irep_decref(mrb, irep);
  if (!is_attached)
    hf_raise_no_memory(mrb);
  hf_find_symbols(image);
  image->files[index] = HF_STARTED;
  return irep;
}

static const uint32_t *inputs_of(const hf_image *image) {
  return image->program->table + image->program->inputs;
}

static mrb_value start_image(HF_UNUSED mrb_state *mrb, void *data) {
  hf_image *image = data;
  if (image->program->has_require)
    hf_define_require(image->state);
  hf_read_file(image, inputs_of(image)[0]);
  return mrb_nil_value();
}

/* As mrb_load_irep does, which may take the scope of its caller. */
mrb_value hf_run_irep(mrb_state *mrb, const mrb_irep *irep, bool is_at_top) {
  struct RProc *proc = mrb_proc_new(mrb, irep);
  proc->c = NULL;
  if (is_at_top || mrb->c->ci == mrb->c->cibase) {
    proc->upper = NULL;
    proc->e.target_class = mrb->object_class;
  }
  return mrb_top_run(mrb, proc, mrb_top_self(mrb), 0);
}

/* Runs the inputs that have not been required, until one fails. An image that
 * cannot even start is freed. */
mrb_value hf_run_files(hf_image *image) {
  mrb_state *mrb = image->state->vm.mrb;
  const uint32_t *inputs = inputs_of(image);
  const int arena = mrb_gc_arena_save(mrb);
  mrb_bool failed;
  mrb_value result = mrb_protect_error(mrb, start_image, image, &failed);
  if (failed) {
    hf_free_image(image);
    mrb_exc_raise(mrb, result);
  }
  const hf_irep *first =
      image->ireps[hf_file_at(image->program, inputs[0])->code];
  result = hf_run_irep(mrb, &first->irep, false);
  for (uint32_t i = 1; i < image->program->input_count && !mrb->exc; ++i) {
    if (image->files[inputs[i]] != HF_UNREAD)
      continue;
    mrb_gc_arena_restore(mrb, arena);
    /* One file's captured variables get out of the way of the next file's. */
    if (mrb->c->ci == mrb->c->cibase)
      hf_detach_env(mrb, mrb->c->cibase);
    result = hf_run_irep(mrb, hf_read_file(image, inputs[i]), false);
  }
  return result;
}
