/* Sends, frames and hand-over, which are mutually recursive.
 *
 * While native code runs, mrb->c->ci is the callinfo of the running native
 * function. A callee leaves its callinfo for its caller to pop. */

#ifndef HOLDFAST_RUNTIME_MRUBY_DISPATCH_DISPATCH_H
#define HOLDFAST_RUNTIME_MRUBY_DISPATCH_DISPATCH_H

#include "core/core.h"
#include "holdfast-mruby.h"

#pragma GCC visibility push(hidden)

/* What a native function returns once it has handed its frames to the VM. */
#define HF_EXITED mrb_undef_value()

/* What the VM is to do once every native frame has been handed over. */
enum hf_handover {
  /* These two need only the frames of the function that exits first, so the
   * interpreter does them. */
  HF_INTERPRET,    /* Run the top frame from its pc. */
  HF_CALL_FOREIGN, /* Call `function`, which looks no further than its caller.
                    */

  HF_RESUME, /* Run the top frame from its pc. */
  HF_CALL,   /* Call `function` on the top frame. */
  HF_RESULT, /* Take `value`, which the top frame's C function returned. */
  HF_THROW,  /* Go on unwinding for mrb->exc. */
};

typedef struct {
  enum hf_handover action;
  uint32_t reasons; /* HF_EXIT_CALL once it has been counted. */
  ptrdiff_t depth;  /* Of the lowest callinfo that is complete so far. */
  mrb_func_t function;
  mrb_value value;
  struct mrb_context *context; /* The fiber to do it in, if that is another. */
  /* A break or return that a native caller may finish: `value` is the result of
   * the callinfo at this depth. 0 if there is none. */
  ptrdiff_t unwind_depth;
  /* The depth of the frame whose handler an exception goes to, if it is one
   * that native code may deal with; or else -1. */
  ptrdiff_t catcher;
} hf_pending;

/* Whether a guard admits a class that its own cache has no room for. */
typedef struct {
  const hf_cache *guard;
  const struct RClass *class_;
  uint64_t round;
  bool admits;
} hf_verdict;

enum { HF_VERDICTS = 256 };

/* One instruction, as steps.h explains. */
typedef mrb_value hf_step(struct hf_dispatch_state *, mrb_callinfo *ci,
                          mrb_value *r, const mrb_code *pc);

typedef void hf_hook(mrb_state *, const mrb_irep *, const mrb_code *,
                     mrb_value *);

/* The instructions of stubs that a hook has seen. */
typedef struct {
  hf_hook *hook;
  unsigned count;
  bool is_in_stub;
  const mrb_irep *irep; /* With `line`, where the hook was last called. */
  int32_t line;
} hf_debt;

typedef struct hf_dispatch_state {
  union {
    hf_vm_state vm;
    hf_library_state library;
    hf_heap_state heap;
    hf_lookup_state lookup;
    hf_core_state core;
  };
  hf_pending pending;
  unsigned parked_fibers; /* As fibers.c explains. */
  bool is_transferring;
  /* It starts with the type of the object that owns the state. */
  holdfast_interrupter interrupter;
  hf_hook *interrupted_hook;
  hf_debt debt;
  hf_irep *bypassed;
  size_t stack_budget; /* The bytes of C stack that native code may take. */
  struct hf_statistics *statistics; /* Null unless they were asked for. */
  struct hf_recorder *recorder;     /* The same for a profile. */
  hf_target yield;                  /* For HF_LOOKUP_YIELD. */
  /* What a C function is given in the place of a block, and that block. */
  struct RProc lent_proc;
  const struct RProc *lent_for;
  struct RProc restart; /* Its code takes the pending exit. */
  mrb_irep restart_code;
  mrb_value receiver; /* Of the stubs. It owns this state. */
  hf_verdict verdicts[HF_VERDICTS];
  const hf_irep *symbol_lambda; /* What Symbol#to_proc makes. */
  mrb_sym allocate, initialize, method_missing, members, keyword_init, send,
      method_body, function_stub, loop_stub;
  mrb_sym operators[HF_OP_ARRAY_SET + 1]; /* What each falls back on. */
  hf_step *steps[UINT8_MAX + 1];          /* By opcode. */
} hf_dispatch_state;

static inline hf_dispatch_state *hf_dispatch_of(const hf_unit *unit) {
  return (hf_dispatch_state *)unit->state;
}

static inline hf_dispatch_state *hf_find_dispatch(mrb_state *mrb) {
  return DATA_PTR(mrb_gv_get(mrb, mrb_intern_lit(mrb, HF_FUNCTION_STUB)));
}

/* interrupts.c */
void hf_set_interrupt(holdfast_interrupter *interrupter, mrb_bool is_pending);
bool hf_is_interrupt(hf_hook *hook);
bool hf_take_interrupt(hf_dispatch_state *state);
mrb_noreturn void hf_raise_interrupt(mrb_state *mrb);

/* hooks.c */
void hf_hide_stub(hf_dispatch_state *state, const mrb_callinfo *ci,
                  bool at_loop);
void hf_restore_stubs(hf_dispatch_state *state);

/* handover.c */
mrb_value hf_enter_function(mrb_state *mrb, mrb_value self);
mrb_value hf_enter_loop(mrb_state *mrb, mrb_value self);
mrb_value hf_start_vm(hf_dispatch_state *state);
mrb_value hf_resume(hf_dispatch_state *state, const hf_irep *native);
mrb_value hf_hand_over(hf_dispatch_state *state, enum hf_handover action,
                       uint32_t reasons);

/* interpreter.c */
HF_ENTRY(hf_value, holdfast_exit_and_carry_on, hf_unit *unit);
mrb_value hf_carry_on(hf_dispatch_state *state);
mrb_value hf_interpret(hf_dispatch_state *state);
hf_step *hf_find_step(unsigned opcode);

/* unwinding.c */
mrb_value hf_hand_over_exception(hf_dispatch_state *state, ptrdiff_t depth);
bool hf_enter_handler(hf_dispatch_state *state);
HF_ENTRY(bool, holdfast_catch, hf_unit *unit, const hf_call_site *site);
void hf_unwind_to(hf_dispatch_state *state, ptrdiff_t depth, mrb_value value);
void hf_start_unwinding(hf_dispatch_state *state, bool is_break,
                        mrb_value value);
bool hf_finish_unwinding(hf_dispatch_state *state, ptrdiff_t depth);

/* For whoever pops the frames of a pending break, which may have been thrown.
 */
static inline void hf_cancel_unwinding(hf_dispatch_state *state) {
  state->pending.unwind_depth = 0;
  state->vm.mrb->exc = NULL;
}

/* frames.c */
HF_ENTRY(hf_value, holdfast_start_slowly, hf_unit *unit, const hf_room *room,
         hf_value self, hf_value r1, hf_value r2, hf_value r3);
HF_ENTRY(void, holdfast_write_frames, hf_unit *unit, const hf_point *at,
         mrb_callinfo *root, uint32_t written);
HF_ENTRY(bool, holdfast_block_given, hf_unit *unit);
bool hf_find_room(hf_dispatch_state *state, ptrdiff_t frames,
                  ptrdiff_t registers);
void hf_make_room(mrb_state *mrb, ptrdiff_t frames, ptrdiff_t registers);
void hf_pop_frames(mrb_state *mrb, ptrdiff_t depth);

/* Readies the callinfos of the running function for a call from a point, whose
 * fields compiled code has as constants. Once the call returns, the point's
 * frame must be made the unit's written_frame. */
static inline void hf_prepare_frames_at(hf_unit *unit, const hf_point *at,
                                        mrb_callinfo *root, uint32_t frame,
                                        uint32_t depth, const mrb_code *pc) {
  if (frame && HF_UNLIKELY(frame != unit->written_frame))
    holdfast_write_frames(unit, at, root, unit->written_frame);
  else
    root[depth].pc = pc;
}

static inline void hf_prepare_frames(hf_unit *unit, const hf_point *at,
                                     mrb_callinfo *root) {
  hf_prepare_frames_at(unit, at, root, at->frame, at->depth,
                       hf_pc(unit, at->pc));
}

/* For the method that a guard has admitted. */
static inline void hf_set_admitted_callinfo(mrb_callinfo *ci, unsigned argc,
                                            const hf_cache *guard,
                                            mrb_value *stack) {
  hf_set_callinfo(ci, argc, guard->as.method.mid, guard->as.method.proc, stack,
                  guard->as.method.owner);
}

/* Pops a callee that has returned, and the frames inlined below it. */
static inline void hf_pop_call(mrb_state *mrb, uint32_t depth) {
  mrb->c->ci -= depth + 1;
}

static inline uintptr_t hf_stack_pointer(void) {
  return (uintptr_t)__builtin_frame_address(0);
}

/* statistics.c */
void hf_start_statistics(hf_dispatch_state *state);
void hf_count_entry(hf_dispatch_state *state);
void hf_count_call(hf_dispatch_state *state, const mrb_callinfo *ci);
void hf_count_exit(hf_dispatch_state *state, const mrb_callinfo *ci,
                   bool inside_call, uint32_t reasons);
void hf_report_statistics(hf_dispatch_state *state);

/* relay.c */
hf_invoker hf_invoke_missing, hf_invoke_hidden, hf_invoke_protected;
const hf_target *hf_find_method_missing(hf_dispatch_state *state,
                                        struct RClass *class_);

/* hashing.c */
mrb_value hf_get_by_key(hf_dispatch_state *state, mrb_value hash,
                        mrb_value key);
void hf_set_by_key(hf_dispatch_state *state, mrb_value hash, mrb_value key,
                   mrb_value value);

/* invoke.c */
hf_preparer hf_prepare_target;

/* arguments.c */
int hf_arrange_arguments(hf_dispatch_state *state, uint32_t signature,
                         bool strict);

/* send.c */
HF_ENTRY(hf_value, holdfast_send, hf_unit *unit, const hf_call_site *site,
         hf_value self, hf_value r1, hf_value r2, hf_value r3);
HF_ENTRY(hf_value, holdfast_super, hf_unit *unit, const hf_call_site *site,
         hf_value self, hf_value r1, hf_value r2, hf_value r3);
hf_sender hf_send_generally, hf_send_by_shortcut, hf_send_to_proc,
    hf_send_to_foreign;
typedef mrb_value (*hf_action)(hf_dispatch_state *, const void *context,
                               const mrb_value *values);
mrb_value hf_run_protected(hf_dispatch_state *state, ptrdiff_t depth,
                           hf_action action, const void *context,
                           const mrb_value *values);
const hf_target *hf_find_super(hf_unit *unit, const hf_point *at,
                               struct RClass *receiver_class, hf_target *bad);

/* collect.c */
HF_ENTRY(HF_RARE bool, holdfast_collect, hf_unit *unit,
         const hf_allocation_site *site, uint32_t tries);

/* exit.c */
HF_ENTRY(hf_value, holdfast_exit, hf_unit *unit);

/* guards.c */
HF_ENTRY(HF_RARE bool, holdfast_check_method, hf_unit *unit,
         const hf_guard_site *site, hf_value candidate);

/* operations.c */
HF_ENTRY(hf_value, holdfast_operate, hf_unit *unit, const hf_call_site *site,
         hf_value a, hf_value b, hf_value c);
HF_ENTRY(hf_value, holdfast_operator, hf_unit *unit, const hf_call_site *site,
         hf_value a, hf_value b);
HF_ENTRY(hf_value, holdfast_set_index, hf_unit *unit, const hf_call_site *site,
         hf_value receiver, hf_value index, hf_value value);
HF_ENTRY(hf_value, holdfast_index, hf_unit *unit, const hf_call_site *site,
         hf_value receiver, hf_value index);

#pragma GCC visibility pop

#endif
