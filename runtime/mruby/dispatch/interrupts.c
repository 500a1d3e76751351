/* holdfast_interrupt. Native code polls one word, and leaves to the VM if that
 * is set. Where the VM has a hook, the word is the hook, which also stops code
 * that was not compiled. Elsewhere it is a flag, which the stubs test too. */

#include "dispatch/dispatch.h"

/* No StandardError, so that a plain `rescue` lets it pass. */
void hf_raise_interrupt(mrb_state *mrb) {
  mrb_raise(mrb, mrb->eException_class, "interrupted");
}

static hf_dispatch_state *state_with(holdfast_interrupter *interrupter) {
  return (hf_dispatch_state *)((char *)interrupter -
                               offsetof(hf_dispatch_state, interrupter));
}

#if HF_HAS_HOOK

static void raise_in_hook(mrb_state *mrb, const mrb_irep *irep,
                          const mrb_code *pc, HF_UNUSED mrb_value *registers) {
  hf_dispatch_state *state = hf_find_dispatch(mrb);
  /* Another exception, or an exit, is just about to be taken. */
  if (mrb->exc || irep == &state->restart_code)
    return;
  holdfast_cancel_interrupt(&state->interrupter);
  /* Handlers cover an instruction once it has been fetched. */
  mrb->c->ci->pc = pc + 1;
  hf_raise_interrupt(mrb);
}

bool hf_is_interrupt(hf_hook *hook) { return hook == raise_in_hook; }

/* A host or a stub reaches only the copy of the runtime that made the state. */
void hf_set_interrupt(holdfast_interrupter *interrupter, mrb_bool is_pending) {
  hf_dispatch_state *state = state_with(interrupter);
  hf_hook **place = &state->vm.mrb->code_fetch_hook;
  hf_hook *seen = __atomic_load_n(place, __ATOMIC_SEQ_CST), *wanted;
  do {
    if ((seen == raise_in_hook) == is_pending)
      return;
    if (is_pending)
      __atomic_store_n(&state->interrupted_hook, seen, __ATOMIC_SEQ_CST);
    wanted = is_pending
                 ? raise_in_hook
                 : __atomic_load_n(&state->interrupted_hook, __ATOMIC_SEQ_CST);
  } while (!__atomic_compare_exchange_n(place, &seen, wanted, false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
}

bool hf_take_interrupt(HF_UNUSED hf_dispatch_state *state) { return false; }

#else

void hf_set_interrupt(holdfast_interrupter *interrupter, mrb_bool is_pending) {
  __atomic_store_n(&state_with(interrupter)->vm.shared.is_interrupted,
                   is_pending, __ATOMIC_SEQ_CST);
}

/* Whether the caller must raise. */
bool hf_take_interrupt(hf_dispatch_state *state) {
  uint32_t *flag = &state->vm.shared.is_interrupted;
  return __atomic_load_n(flag, __ATOMIC_RELAXED) &&
         __atomic_exchange_n(flag, 0, __ATOMIC_SEQ_CST);
}

#endif
