/* Running a block natively for a C function that yields to it.
 *
 * The function is lent a C proc in the block's place. When that is called, it
 * makes its own callinfo the block's, as if the VM had been started on it. A VM
 * is started only if the block needs one. */

#include "dispatch/invoke.h"

static hf_dispatch_state *lender_of(const struct RProc *lent) {
  return (hf_dispatch_state *)((char *)lent -
                               offsetof(hf_dispatch_state, lent_proc));
}

static mrb_value run_block(hf_dispatch_state *state, const void *block,
                           const mrb_value *none) {
  (void)none;
  hf_make_room(state->vm.mrb, 0, HF_STACK_MARGIN);
  const mrb_value *given = state->vm.mrb->c->ci->stack;
  return hf_invoke_proc(state, &state->yield, mrb_obj_value((void *)block),
                        given[1], given[2], given[3]);
}

/* Starts a VM to take the pending exit. It stops when it has popped the
 * callinfo at `depth`, which is then put back for the C function to pop. */
static mrb_value finish_in_vm(hf_dispatch_state *state, ptrdiff_t depth) {
  mrb_state *mrb = state->vm.mrb;
  mrb->c->cibase[depth].cci = HF_STOPS_VM;
  const mrb_value result = hf_start_vm(state);
  mrb_callinfo *ci = ++mrb->c->ci;
  hf_set_callinfo(ci, 0, 0, NULL, ci[-1].stack, mrb->object_class);
  hf_synchronize(&state->lookup);
  return result;
}

static mrb_value call_lent_block(mrb_state *mrb, mrb_value self) {
  (void)self;
  hf_dispatch_state *state = lender_of(mrb->c->ci->proc);
  const struct RProc *block = state->lent_for;
  const ptrdiff_t depth = mrb->c->ci - mrb->c->cibase;
  mrb_value result = hf_run_protected(state, depth, run_block, block, NULL);
  if (mrb_undef_p(result))
    result = finish_in_vm(state, depth);
  state->lent_for = block;
  /* There is nothing for the function's caller to notice. */
  mrb->c->ci->stack = NULL;
  return result;
}

/* For a function that keeps no block, and that runs no other Ruby if it has
 * one. */
mrb_value hf_invoke_yielding(hf_dispatch_state *state, const hf_target *target,
                             mrb_value self, mrb_value r1, mrb_value r2,
                             mrb_value r3) {
  mrb_callinfo *ci = hf_store_registers(state, self, r1, r2, r3);
  mrb_value *block = &ci->stack[hf_block_register(ci)];
  if (!mrb_proc_p(*block) || !hf_is_block(mrb_proc_ptr(*block)))
    return hf_invoke_function(state, target, self, r1, r2, r3);

  mrb_state *mrb = state->vm.mrb;
  const int arena = mrb_gc_arena_save(mrb);
  mrb_gc_protect(mrb, *block);
  state->lent_for = mrb_proc_ptr(*block);
  state->lent_proc = (struct RProc){.c = mrb->proc_class,
                                    .tt = MRB_TT_PROC,
                                    .HF_COLOUR = MRB_GC_RED,
                                    .flags = MRB_PROC_CFUNC_FL,
                                    .body.func = call_lent_block};
  *block = mrb_obj_value(&state->lent_proc);
  const mrb_value result = hf_invoke_function(state, target, self, ci->stack[1],
                                              ci->stack[2], ci->stack[3]);
  mrb_gc_arena_restore(mrb, arena);
  return result;
}
