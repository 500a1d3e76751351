/* Where compiled code and the library enter --stress=gc and --stress=exits. */

#include "load/load.h"

#include <mruby/debug.h>
#include <mruby/opcode.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Whether a guard that holds should exit all the same. */
bool holdfast_stress_exit(hf_unit *unit) {
  enum { ONE_IN = 16 };
  return hf_next_random(hf_heap_of(unit)) % ONE_IN == 0;
}

/* Whether the VM is running an OP_ENTER that may hold the only reference to a
 * block in a C variable. A collection there is a fault of mruby's own. */
static bool is_moving_block(const mrb_callinfo *ci) {
  enum { ENTER_SIZE = 4 };
  if (!ci->proc || MRB_PROC_CFUNC_P(ci->proc))
    return false;
  const mrb_irep *irep = ci->proc->body.irep;
  return irep && irep->iseq[0] == OP_ENTER && ci->pc == irep->iseq + ENTER_SIZE;
}

/* With the linker's --wrap, the library's allocations come here. */
struct RBasic *__real_mrb_obj_alloc(mrb_state *, enum mrb_vtype,
                                    struct RClass *) __attribute__((weak));

struct RBasic *__wrap_mrb_obj_alloc(mrb_state *mrb, enum mrb_vtype type,
                                    struct RClass *class_) {
  hf_state *state = mrb->top_self ? hf_state_of(mrb) : NULL;
  if (!state || !state->is_ready || !(state->heap.stress & HF_STRESS_GC))
    return __real_mrb_obj_alloc(mrb, type, class_);
  if (!is_moving_block(mrb->c->ci))
    hf_stress_collect(&state->heap);
  hf_set_objects_left(&state->heap, 1);
  struct RBasic *object = __real_mrb_obj_alloc(mrb, type, class_);
  hf_make_due(&state->heap);
  return object;
}

/* Aborts if one of the values that follow has been freed. */
void holdfast_stress_check(hf_unit *unit, uint32_t code, uint32_t address,
                           uint32_t count, ...) {
  mrb_state *mrb = unit->mrb;
  /* GC.start and the like have set a threshold of their own. */
  hf_make_due(hf_heap_of(unit));
  bool freed = false;
  va_list values;
  va_start(values, count);
  for (uint32_t i = 0; i < count; ++i) {
    const mrb_value value = va_arg(values, mrb_value);
    freed |= !mrb_immediate_p(value) &&
             mrb_basic_ptr(value)->HF_COLOUR != MRB_GC_RED &&
             (mrb_object_dead_p(mrb, mrb_basic_ptr(value)) &&
              (mrb->gc.state != MRB_GC_STATE_MARK ||
               mrb_basic_ptr(value)->tt == MRB_TT_FREE));
  }
  va_end(values);
  if (!freed)
    return;
  const mrb_irep *irep = &hf_irep_at(unit, code)->irep;
  const uint32_t pc = (uint32_t)(hf_pc(unit, address) - irep->iseq) - 1;
  const char *file = mrb_debug_get_filename(mrb, irep, pc);
  fflush(stdout);
  fprintf(stderr, "%s:%d: native code holds an object that has been freed\n",
          file ? file : "(unknown)", mrb_debug_get_line(mrb, irep, pc));
  abort();
}
