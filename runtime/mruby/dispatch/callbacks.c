/* Running a block or a method natively for C code that calls back.
 *
 * A function that yields is lent a C proc in the block's place. When that is
 * called, it makes its own callinfo the block's, as if the VM had been started
 * on it. A VM is started only if the block needs one. */

#include "core/shortcuts.h"
#include "dispatch/functions.h"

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

static mrb_value run_method(hf_dispatch_state *state, const void *method,
                            const mrb_value *given) {
  const hf_irep *native = ((const hf_target *)method)->native;
  return native->function(state->vm.mrb, native->unit, given[0], given[1],
                          mrb_nil_value(), mrb_nil_value());
}

/* mrb_funcall, with one argument or a null one. Nothing roots the result. */
mrb_value hf_call_back(hf_dispatch_state *state, mrb_value self, mrb_sym name,
                       const mrb_value *argument) {
  mrb_state *mrb = state->vm.mrb;
  const int arena = mrb_gc_arena_save(mrb), argc = argument != NULL;
  const hf_target *method = hf_find_target(
      &state->lookup, hf_class_of(state->core.core_unit, self), name);
  mrb_value result;
  if (method->native_argc == argc) {
    const int base = (int)mrb_ci_nregs(mrb->c->ci);
    const mrb_value given[] = {self, argument ? *argument : mrb_nil_value()};
    mrb_callinfo *ci = mrb->c->ci = hf_relay_room(mrb, base) + 1;
    const ptrdiff_t depth = ci - mrb->c->cibase;
    hf_set_callinfo(ci, argc, method->mid, method->proc, ci[-1].stack + base,
                    method->owner);
    ci->cci = HF_STOPS_VM;
    result = hf_run_protected(state, depth, run_method, method, given);
    if (mrb_undef_p(result))
      result = finish_in_vm(state, depth);
    --mrb->c->ci;
  } else {
    result = mrb_funcall_argv(mrb, self, name, argc, argument);
    hf_synchronize(&state->lookup);
  }
  mrb_gc_arena_restore(mrb, arena);
  mrb->c->ci[1].stack = NULL;
  return result;
}

typedef struct {
  const struct RProc *block;
  struct RArray *array;
  mrb_int size, index;
} filling;

/* Array#initialize has its receiver, the size and the block. */
enum { FILLING_REGISTERS = 3 };

/* Runs the block on the top callinfo for one index after another. Returns the
 * element at which it has stopped, which is not stored. */
static mrb_value fill_natively(hf_dispatch_state *state, const void *context,
                               const mrb_value *none) {
  (void)none;
  filling *work = (filling *)context;
  const struct mrb_context *fiber = state->vm.mrb->c;
  for (;; ++work->index) {
    mrb_callinfo *ci = fiber->ci;
    hf_set_callinfo(ci, 1, 0, NULL, ci[-1].stack + FILLING_REGISTERS, NULL);
    ci->cci = HF_STOPS_VM;
    const mrb_value element = hf_invoke_proc(
        state, &state->yield, mrb_obj_value((void *)work->block),
        mrb_fixnum_value(work->index), mrb_nil_value(), mrb_nil_value());
    if (mrb_undef_p(element) || work->index + 1 == work->size ||
        !hf_array_store(state->core.core_unit, work->array, work->index,
                        element))
      return element;
  }
}

/* Array#initialize with a size and a lent block, in fewer steps. */
static mrb_value fill_by_block(mrb_state *mrb, mrb_value self) {
  const mrb_value *given = mrb->c->ci->stack;
  hf_dispatch_state *state = lender_of(mrb_proc_ptr(given[2]));
  filling work = {state->lent_for, mrb_ary_ptr(self), mrb_fixnum(given[1]), 0};
  const ptrdiff_t depth = mrb->c->ci - mrb->c->cibase + 1;
  const int arena = mrb_gc_arena_save(mrb);
  for (; work.index < work.size; ++work.index) {
    mrb->c->ci = hf_relay_room(mrb, FILLING_REGISTERS) + 1;
    mrb_value element =
        hf_run_protected(state, depth, fill_natively, &work, NULL);
    if (mrb_undef_p(element))
      element = finish_in_vm(state, depth);
    mrb_gc_protect(mrb, element);
    hf_pop_frames(mrb, depth - 1);
    mrb_ary_set(mrb, self, work.index, element);
    mrb_gc_arena_restore(mrb, arena);
  }
  mrb->c->ci[1].stack = NULL;
  return self;
}

/* Whether a call is one for fill_by_block. If so, the Array is given room. */
static bool starts_filling(hf_dispatch_state *state, const hf_target *target,
                           const mrb_callinfo *ci) {
  const mrb_value self = ci->stack[0], size = ci->stack[1];
  if (target->function !=
          state->library.builtins[HF_BUILTIN_ARRAY_INITIALIZE] ||
      hf_argc_of(ci) != 1 ||
      mrb_undef_p(hf_shortcut_array_fill_nil(&state->core, target, self, size,
                                             size, size)))
    return false;
  ARY_SET_LEN(mrb_ary_ptr(self), 0);
  return true;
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
  hf_check_call(mrb, ci, target);
  const mrb_value result = hf_call_function(
      state, ci,
      starts_filling(state, target, ci) ? fill_by_block : target->function,
      self, target->quiet);
  mrb_gc_arena_restore(mrb, arena);
  return result;
}
