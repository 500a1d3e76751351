/* Images: the units of a compiled program in one state, with their symbols and
 * caches. */

#include "load/load.h"

static void note_immediate_classes(hf_unit *unit) {
  for (uintptr_t tag = 0; tag < HF_TAG_COUNT; ++tag) {
    const mrb_value value = hf_value_with_tag(tag);
    if (mrb_immediate_p(value) && !mrb_undef_p(value))
      unit->immediate_classes[tag] = mrb_class(unit->mrb, value);
  }
}

static size_t slot_caches_size(const hf_part *part) {
  return sizeof(hf_slot_cache) * part->slot_count;
}

static size_t unit_size(const hf_part *part) {
  return slot_caches_size(part) + part->cache_size;
}

static hf_unit *make_unit(hf_image *image, const hf_part *part, char *memory) {
  const hf_unit *core_unit = image->state->core.core_unit;
  const hf_image *core = core_unit ? core_unit->image : image;
  /* No table has a key of all ones. */
  memset(memory, 0xff, slot_caches_size(part));
  hf_unit *unit = (hf_unit *)(memory + slot_caches_size(part));
  *unit = (hf_unit){.mrb = image->state->vm.mrb,
                    .state = image->state,
                    .program = image->program,
                    .table = part->table,
                    .bytecode = {image->bytecode, core->bytecode},
                    .ireps = {image->ireps, core->ireps},
                    .part = part,
                    .image = image};
  note_immediate_classes(unit);
  return unit;
}

static void fill_links(hf_unit *unit) {
  const hf_link_site *sites =
      (const hf_link_site *)(unit->table + unit->part->links);
  for (uint32_t i = 0; i < unit->part->link_count; ++i) {
    const hf_code *code = hf_code_at(unit->program, sites[i].code);
    *(hf_link *)hf_cache_at(unit, sites[i].cache) =
        (hf_link){.iseq = unit->image->bytecode + code->iseq,
                  .unit = unit->image->units[code->part],
                  .code = sites[i].code};
  }
}

static void set_latest_image(hf_state *state, hf_image *image) {
  state->images = image;
  state->heap.counts_spared = image && image->program->counts_spared;
}

hf_image *hf_add_image(hf_state *state, const hf_program *program) {
  size_t size = sizeof(hf_image) + sizeof(hf_unit *) * program->part_count +
                sizeof(hf_irep *) * program->code_count;
  for (uint32_t i = 0; i < program->part_count; ++i)
    size += unit_size(&program->parts[i]);
  const size_t files = sizeof(hf_progress) * program->file_count;
  /* Where there may be a hook, stubs are bypassed in a copy. */
  const size_t copied = HF_HAS_HOOK ? program->bytecode_size : 0;
  hf_image *image = mrb_calloc(state->vm.mrb, 1, size + files + copied);
  image->state = state;
  image->program = program;
  image->next = state->images;
  image->bytecode =
      copied ? memcpy((char *)image + size + files, program->bytecode, copied)
             : program->bytecode;
  image->files = (hf_progress *)((char *)image + size);
  image->ireps = (hf_irep **)(image->units + program->part_count);

  char *unused = (char *)(image->ireps + program->code_count);
  for (uint32_t i = 0; i < program->part_count; ++i) {
    image->units[i] = make_unit(image, &program->parts[i], unused);
    unused += unit_size(&program->parts[i]);
  }
  for (uint32_t i = 0; i < program->part_count; ++i)
    fill_links(image->units[i]);
  set_latest_image(state, image);
  return image;
}

/* It must be the state's latest, and no proc may still use it. */
void hf_free_image(hf_image *image) {
  mrb_state *mrb = image->state->vm.mrb;
  set_latest_image(image->state, image->next);
  for (uint32_t i = 0; i < image->program->code_count; ++i)
    if (image->ireps[i])
      mrb_irep_decref(mrb, &image->ireps[i]->irep);
  mrb_free(mrb, image);
}

/* Called when a file has been read. A unit may have inlined code of that file,
 * but does not run until a code of its own has been read. */
void hf_find_symbols(hf_image *image) {
  const hf_unit *done = NULL;
  for (uint32_t i = 0; i < image->program->code_count; ++i) {
    const hf_irep *native = image->ireps[i];
    if (!native || (!native->function && !native->resume) ||
        native->unit == done)
      continue;
    for (uint32_t j = 0; j < native->unit->part->symbol_count; ++j)
      hf_symbol(native->unit, j);
    done = native->unit;
  }
}
