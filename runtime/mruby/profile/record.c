/* Counting instructions, and noting the kinds of their results. Where memory is
 * short, less is recorded. */

#include "profile/profile.h"

#include <mruby/opcode.h>
#include <stdio.h>
#include <stdlib.h>

static const char unknown_kind[] = "?";

enum {
  SIZE_OF_Z = 1,
  SIZE_OF_B = 2,
  SIZE_OF_BB = 3,
  SIZE_OF_S = 3,
  SIZE_OF_BBB = 4,
  SIZE_OF_BS = 4,
  SIZE_OF_W = 4,
  SIZE_OF_BSS = 6
};

static const uint8_t instruction_sizes[] = {
#undef OPCODE
#define OPCODE(name, format) SIZE_OF_##format,
#include <mruby/ops.h>
#undef OPCODE
};

typedef struct {
  struct RClass *class_;
  bool is_itself; /* The value is the class, and no instance of it. */
  hf_kind *made;
} naming;

static void name_class(mrb_state *mrb, void *data) {
  naming *job = data;
  const mrb_value path = mrb_class_path(mrb, job->class_);
  if (!mrb_string_p(path) || RSTRING_PTR(path)[0] == '#')
    return;
  const size_t room = RSTRING_LEN(path) + sizeof ".";
  if ((job->made = malloc(sizeof(hf_kind) + room)))
    snprintf(job->made->name, room, "%.*s%s", (int)RSTRING_LEN(path),
             RSTRING_PTR(path), job->is_itself ? "." : "");
}

static const char *kind_of_object(hf_dispatch_state *state, mrb_value value) {
  struct RClass *class_ = mrb_basic_ptr(value)->c;
  if (!class_)
    return unknown_kind;
  const bool is_itself = mrb_class_p(value) || mrb_module_p(value);
  naming job = {is_itself ? mrb_class_ptr(value) : mrb_class_real(class_),
                is_itself, NULL};
  const void *key = (const char *)job.class_ + is_itself;
  hf_kind **bucket =
      &state->recorder
           ->kinds[((uintptr_t)key * HF_GOLDEN_RATIO >> 40) % HF_KIND_BUCKETS];
  for (const hf_kind *known = *bucket; known; known = known->next)
    if (known->class_ == key)
      return known->name;
  hf_attempt(state->vm.mrb, name_class, &job);
  if (!job.made)
    return unknown_kind;
  job.made->class_ = key;
  job.made->next = *bucket;
  return (*bucket = job.made)->name;
}

static const char *kind_of(hf_dispatch_state *state, mrb_value value) {
  return mrb_fixnum_p(value)      ? "int"
         : mrb_nil_p(value)       ? "nil"
         : mrb_false_p(value)     ? "false"
         : mrb_true_p(value)      ? "true"
         : mrb_symbol_p(value)    ? "symbol"
         : mrb_float_p(value)     ? "float"
         : mrb_immediate_p(value) ? unknown_kind
                                  : kind_of_object(state, value);
}

/* With too many, the last stands for the rest. */
static void note(hf_dispatch_state *state, hf_kinds *seen, mrb_value value) {
  const char *kind = kind_of(state, value);
  const char **place = seen->names;
  while (*place && *place != kind && place != &seen->names[HF_MOST_KINDS - 1])
    ++place;
  *place = *place && *place != kind ? unknown_kind : kind;
}

static hf_recording *recording_of(hf_irep *native) {
  if (native->recording || !native->unit->program->profile)
    return native->recording;
  const size_t records = sizeof(hf_record) * (native->irep.ilen + 1);
  native->recording =
      calloc(1, sizeof(hf_recording) + records +
                    sizeof(hf_kinds) * hf_count_parameters(native));
  if (native->recording)
    native->recording->parameters =
        (hf_kinds *)((char *)native->recording->records + records);
  return native->recording;
}

static bool is_entry(const hf_irep *native, ptrdiff_t offset) {
  const hf_code *code = native->code;
  for (uint32_t i = 0; i <= MRB_ASPEC_OPT(code->signature); ++i)
    if (code->entry_pc && offset == code->entry_pc + i * code->entry_stride)
      return true;
  return false;
}

/* The frame's pc is left at the end of each instruction. So if it is at this
 * one's start, the one before has just given its result. */
static void record(hf_dispatch_state *state, hf_irep *native, mrb_callinfo *ci,
                   const mrb_code *pc) {
  hf_record *records = native->recording->records;
  const mrb_code *start = native->irep.iseq;
  hf_record *here = &records[pc - start];
  ++here->count;
  if (ci->pc == pc && here->previous)
    note(state, &records[here->previous - start].results,
         ci->stack[here->previous[1]]);
  if (is_entry(native, pc - start))
    for (int i = 0; i < hf_count_parameters(native); ++i)
      note(state, &native->recording->parameters[i], ci->stack[i]);
  if (*pc == OP_ENTER)
    return;
  ci->pc = pc + instruction_sizes[*pc];
  if (instruction_sizes[*pc] > 1 && *pc != OP_JMP && *pc != OP_JMPUW &&
      pc[1] < native->irep.nregs)
    records[ci->pc - start].previous = pc;
}

static mrb_value record_step(hf_dispatch_state *state, mrb_callinfo *ci,
                             mrb_value *r, const mrb_code *pc) {
  hf_irep *native = (hf_irep *)hf_native_irep(ci->proc);
  if (native && recording_of(native))
    record(state, native, ci, pc);
  __attribute__((musttail)) return state->recorder->steps[*pc](state, ci, r,
                                                               pc);
}

void hf_start_recording(hf_dispatch_state *state) {
  if (state->recorder || !(state->recorder = calloc(1, sizeof(hf_recorder))))
    return;
  for (size_t i = 0; i < HF_COUNT(state->steps); ++i) {
    state->recorder->steps[i] = state->steps[i];
    state->steps[i] = record_step;
  }
}

void hf_stop_recording(hf_dispatch_state *state) {
  for (size_t i = 0; state->recorder && i < HF_KIND_BUCKETS; ++i)
    for (hf_kind *kind = state->recorder->kinds[i], *next; kind; kind = next) {
      next = kind->next;
      free(kind);
    }
  free(state->recorder);
}
