/* Putting the runtime and compiled programs into an mrb_state. */

#ifndef HOLDFAST_RUNTIME_MRUBY_LOAD_LOAD_H
#define HOLDFAST_RUNTIME_MRUBY_LOAD_LOAD_H

#include "dispatch/dispatch.h"

#pragma GCC visibility push(hidden)

/* What a stack of 64 KiB can spare beside the VM. */
enum { HF_SMALL_STACK_BUDGET = 20 << 10 };

/* Shared by the units of one mrb_state. */
typedef struct hf_state {
  union {
    hf_vm_state vm;
    hf_library_state library;
    hf_heap_state heap;
    hf_lookup_state lookup;
    hf_core_state core;
    hf_dispatch_state dispatch;
  };
  hf_unit *units; /* The latest first. */
  bool is_ready;  /* The first load has got to its end. */
} hf_state;

/* state.c */
hf_unit *hf_new_unit(mrb_state *mrb, const hf_program *program);
hf_state *hf_state_of(mrb_state *mrb);

/* units.c */
hf_unit *hf_add_unit(hf_state *state, const hf_program *program);
void hf_free_unit(hf_unit *unit);
mrb_irep *hf_read_file(hf_unit *unit, uint32_t index);
mrb_value hf_run_files(hf_unit *unit);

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
