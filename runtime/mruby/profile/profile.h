/* Recording a profile, for a program built with --profile-generate.
 *
 * Such a program has no native code. The interpreter runs it, with a step put
 * before each of its own that counts the instruction, and notes the result of
 * the one before. docs/profiles.md has the format of the file. */

#ifndef HOLDFAST_RUNTIME_MRUBY_PROFILE_PROFILE_H
#define HOLDFAST_RUNTIME_MRUBY_PROFILE_PROFILE_H

#include "dispatch/dispatch.h"

#pragma GCC visibility push(hidden)

enum { HF_MOST_KINDS = 12, HF_KIND_BUCKETS = 256 };

/* What a value is: one of the immediates, or an instance of some class. */
typedef struct hf_kind {
  struct hf_kind *next;
  const struct RClass *class_;
  char name[];
} hf_kind;

/* The kinds that were seen in one place, as far as there is room. */
typedef struct {
  const char *names[HF_MOST_KINDS];
} hf_kinds;

/* One byte of bytecode, which may start an instruction. */
typedef struct hf_record {
  uint64_t count;
  const mrb_code *previous; /* The instruction that ends here. */
  hf_kinds results;
} hf_record;

typedef struct hf_recording {
  hf_kinds *parameters;
  hf_record records[];
} hf_recording;

typedef struct hf_recorder {
  hf_step *steps[UINT8_MAX + 1]; /* The interpreter's own. */
  hf_kind *kinds[HF_KIND_BUCKETS];
} hf_recorder;

/* Self, the parameters and the block. */
static inline int hf_count_parameters(const hf_irep *native) {
  return hf_block_parameter(native->code->signature) + 1;
}

/* record.c */
void hf_start_recording(hf_dispatch_state *state);
void hf_stop_recording(hf_dispatch_state *state);

/* write.c */
void hf_write_profile(const hf_program *program, hf_irep *const *ireps);

#pragma GCC visibility pop

#endif
