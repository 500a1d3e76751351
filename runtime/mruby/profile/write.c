/* Adding what has been recorded to a profile's file. */

#include "profile/profile.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void write_kinds(FILE *file, const hf_kinds *seen) {
  for (size_t i = 0; i < HF_MOST_KINDS && seen->names[i]; ++i)
    fprintf(file, " %s", seen->names[i]);
  fputc('\n', file);
}

/* Offsets are those of the bytecode without its stubs. */
static void write_recording(FILE *file, const hf_irep *native) {
  enum { ENTER_SIZE = 4 };
  const hf_recording *recording = native->recording;
  const hf_code *code = native->code;
  for (int i = 0; i < hf_count_parameters(native); ++i)
    if (recording->parameters[i].names[0]) {
      fprintf(file, "takes %d", i);
      write_kinds(file, &recording->parameters[i]);
    }
  const bool is_shifted = code->entry_pc && !MRB_ASPEC_OPT(code->signature);
  const uint32_t first = is_shifted ? code->entry_pc : 0,
                 shift = is_shifted ? first - ENTER_SIZE : 0;
  for (uint32_t offset = first; offset < code->return_pc; ++offset) {
    const hf_record *at = &recording->records[offset];
    if (!at->count)
      continue;
    fprintf(file, "at %" PRIu32 " %" PRIu64, offset - shift, at->count);
    write_kinds(file, &at->results);
  }
}

/* The program's `profile` is the file's name, and then a name for each code,
 * each ending in a zero. */
static void write_codes(FILE *file, const hf_program *program,
                        hf_irep *const *ireps) {
  fprintf(file, "holdfast-profile %d\n", HF_PROFILE_VERSION);
  const char *name = program->profile;
  for (uint32_t i = 0; i < program->code_count; ++i) {
    name += strlen(name) + 1;
    fprintf(file, "code %s\n", name);
    if (!ireps[i] || !ireps[i]->recording)
      continue;
    write_recording(file, ireps[i]);
    free(ireps[i]->recording);
    ireps[i]->recording = NULL;
  }
  fputs("end\n", file);
}

/* With so large a buffer it is one write, which other processes cannot split.
 */
void hf_write_profile(const hf_program *program, hf_irep *const *ireps) {
  enum { BUFFER = 1 << 26 };
  if (!program->profile)
    return;
  const char *path = getenv("HOLDFAST_PROFILE");
  if (!path || !*path)
    path = program->profile;
  char *buffer = malloc(BUFFER);
  FILE *file = fopen(path, "ab");
  if (file) {
    setvbuf(file, buffer, _IOFBF, BUFFER);
    write_codes(file, program, ireps);
  }
  if (!file || fclose(file))
    fprintf(stderr, "holdfast: cannot write the profile '%s': %s\n", path,
            strerror(errno));
  free(buffer);
}
