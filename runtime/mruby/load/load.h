/* Putting the runtime and compiled programs into an mrb_state. */

#ifndef HOLDFAST_RUNTIME_MRUBY_LOAD_LOAD_H
#define HOLDFAST_RUNTIME_MRUBY_LOAD_LOAD_H

#include "profile/profile.h"

#pragma GCC visibility push(hidden)

/* What a stack of 64 KiB can spare beside the VM. */
enum { HF_SMALL_STACK_BUDGET = 20 << 10 };

typedef enum { HF_UNREAD, HF_STARTED, HF_FAILED } hf_progress;

/* A program in one mrb_state. All of it is one allocation. */
typedef struct hf_image {
  struct hf_state *state;
  const hf_program *program;
  struct hf_image *next;
  const uint8_t *bytecode;
  hf_irep **ireps; /* By code. Null until the code's file is read. */
  hf_progress *files;
  hf_unit *units[]; /* By part. */
} hf_image;

/* Shared by the images of one mrb_state, whichever copy of the runtime has
 * loaded them. */
typedef struct hf_state {
  union {
    hf_vm_state vm;
    hf_library_state library;
    hf_heap_state heap;
    hf_lookup_state lookup;
    hf_core_state core;
    hf_dispatch_state dispatch;
  };
  hf_image *images; /* The latest first. */
  bool has_require;
  bool is_ready; /* The first load has got to its end. */
} hf_state;

/* state.c */
hf_image *hf_new_image(mrb_state *mrb, const hf_program *program);
void hf_write_profiles(hf_state *state);
hf_state *hf_state_of(mrb_state *mrb);

/* images.c */
hf_image *hf_add_image(hf_state *state, const hf_program *program);
void hf_free_image(hf_image *image);
void hf_find_symbols(hf_image *image);

static inline const hf_code *hf_code_at(const hf_program *program,
                                        uint32_t index) {
  return (const hf_code *)(program->table + program->codes) + index;
}

static inline const hf_file *hf_file_at(const hf_program *program,
                                        uint32_t index) {
  return (const hf_file *)(program->table + program->files) + index;
}

/* files.c */
mrb_irep *hf_read_file(hf_image *image, uint32_t index);
mrb_value hf_run_irep(mrb_state *mrb, const mrb_irep *irep, bool is_at_top);
mrb_value hf_run_files(hf_image *image);

/* require.c */
void hf_define_require(hf_state *state);

/* adoption.c */
void hf_adopt_core_methods(mrb_state *mrb, const mrb_irep *methods);

/* embed.c */
HF_ENTRY(mrb_value, holdfast_load, mrb_state *mrb, const hf_program *program);

/* main.c */
HF_ENTRY(int, holdfast_main, int argc, char **argv, const hf_program *program);

/* stress.c */
HF_ENTRY(bool, holdfast_stress_exit, hf_unit *unit);
HF_ENTRY(void, holdfast_stress_check, hf_unit *unit, uint32_t code,
         uint32_t address, uint32_t count, ...);

#pragma GCC visibility pop

#endif
