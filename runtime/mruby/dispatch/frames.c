/* Callinfos: making room for them, and writing those of inlined frames. */

#include "dispatch/dispatch.h"

/* The callinfos grow in the VM's own steps, each of which doubles this. */
static ptrdiff_t callinfo_count(const struct mrb_context *context) {
  return context->ciend - context->cibase - !HF_DOUBLES_CALLINFOS;
}

/* Makes room for so many callinfos above the current one, and for so many
 * registers from its first. */
void hf_make_room(mrb_state *mrb, ptrdiff_t frames, ptrdiff_t registers) {
  struct mrb_context *context = mrb->c;
  while (context->ci + frames >= context->ciend) {
    const ptrdiff_t depth = context->ci - context->cibase;
    const ptrdiff_t size = callinfo_count(context);
    context->cibase =
        mrb_realloc(mrb, context->cibase, sizeof(mrb_callinfo) * size * 2);
    context->ci = context->cibase + depth;
    context->ciend = context->cibase + size * 2;
  }
  while (context->ci->stack + registers >= context->stend)
    mrb_stack_extend(mrb, registers);
}

/* The same, unless the top frame is best left to the VM: that needs no C stack,
 * and knows its own limit on callinfos. It also switches tasks. */
bool hf_find_room(hf_dispatch_state *state, ptrdiff_t frames,
                  ptrdiff_t registers) {
  mrb_state *mrb = state->vm.mrb;
  const struct mrb_context *context = mrb->c;
  const bool is_too_deep =
      hf_stack_pointer() < state->vm.shared.stack_limit ||
      (context->ci + frames >= context->ciend &&
       callinfo_count(context) + HF_DOUBLES_CALLINFOS > MRB_CALL_LEVEL_MAX);
  hf_make_room(mrb, is_too_deep ? 0 : frames, registers);
  return !is_too_deep && !hf_is_wanted_by_vm(&state->vm);
}

/* Has the VM run a frame whose native function has not started. */
static mrb_value leave_to_vm(hf_unit *unit, const hf_room *room) {
  hf_dispatch_state *state = hf_dispatch_of(unit);
  mrb_callinfo *ci = unit->mrb->c->ci;
  if (room->entry_pc) {
    const hf_irep *native = hf_native_irep(ci->proc);
    for (uint32_t i = room->parameters; i < native->irep.nregs; ++i)
      ci->stack[i] = mrb_nil_value();
    if (!MRB_ASPEC_OPT(native->code->signature))
      ci->pc = hf_pc(unit, room->entry_pc);
  }
  if (state->statistics)
    hf_count_exit(state, ci, false,
                  hf_is_wanted_by_vm(&state->vm) ? HF_EXIT_TASK
                  : room->needs_object && mrb_immediate_p(ci->stack[0])
                      ? HF_EXIT_TYPE
                      : HF_EXIT_DEPTH);
  return hf_hand_over(state, HF_RESUME, HF_EXIT_CALL);
}

/* Takes the place of a native function that lacks what it needs. It starts
 * that again, if room is all that it lacks. */
mrb_value holdfast_start_slowly(hf_unit *unit, const hf_room *room,
                                mrb_value self, mrb_value r1, mrb_value r2,
                                mrb_value r3) {
  const struct mrb_context *context = unit->mrb->c;
  const mrb_value passed[] = {self, r1, r2, r3};
  const mrb_code *entry = context->ci->pc;
  if (room->entry_pc) {
    for (uint32_t i = 0; i < room->parameters && i < HF_COUNT(passed); ++i)
      context->ci->stack[i] = passed[i];
    context->ci->pc = hf_pc(unit, room->entry_pc);
  }
  const bool has_room =
      hf_find_room(hf_dispatch_of(unit), room->frames, room->registers);
  context->ci->pc = entry;
  if (!has_room || (room->needs_object && mrb_immediate_p(self)))
    return leave_to_vm(unit, room);
  const hf_irep *native = hf_native_irep(context->ci->proc);
  return (room->entry_pc ? native->function : native->resume)(unit->mrb, unit,
                                                              self, r1, r2, r3);
}

/* Fills the callinfos above `root` for the frames inlined at a point, and sets
 * their pcs. There must be room. The frame `written` and its callers are
 * skipped, and a caller always comes earlier in the table. */
void holdfast_write_frames(hf_unit *unit, const hf_point *at,
                           mrb_callinfo *root, uint32_t written) {
  mrb_value *const stack = root->stack;
  for (;;) {
    mrb_callinfo *ci = root + at->depth;
    ci->pc = hf_pc(unit, at->pc);
    while (written > at->frame)
      written = hf_frame_at(unit, written)->caller.frame;
    if (written == at->frame) {
      if (written && hf_frame_at(unit, written)->kind == HF_FRAME_NEW)
        ci->pc = hf_pc_after_initialize(ci->proc);
      return;
    }
    const hf_frame *frame = hf_frame_at(unit, at->frame);
    const hf_cache *guard = hf_cache_at(unit, frame->guard);
    if (frame->kind == HF_FRAME_BLOCK) {
      const mrb_sym mid = frame->guard ? guard->as.method.block_mid
                                       : hf_block_mid(root->proc, root->mid);
      hf_set_callinfo(ci, frame->argc, mid,
                      &hf_irep_at(unit, frame->code)->placeholder,
                      stack + frame->base, unit->mrb->object_class);
    } else {
      hf_set_admitted_callinfo(ci, frame->argc, guard, stack + frame->base);
      if (frame->kind == HF_FRAME_NEW)
        ci->pc = hf_pc_after_initialize(ci->proc);
    }
    at = &frame->caller;
  }
}

/* Pops callinfos until the one at `depth` is on top. */
void hf_pop_frames(mrb_state *mrb, ptrdiff_t depth) {
  struct mrb_context *context = mrb->c;
  while (context->ci > context->cibase + depth) {
    hf_orphan_block(hf_block_of(context->ci), context->ci - 1);
    hf_detach_env(mrb, context->ci);
    --context->ci;
  }
}

/* Kernel#block_given? for a real block. */
bool holdfast_block_given(hf_unit *unit) {
  const mrb_callinfo *ci = unit->mrb->c->ci;
  if (ci == unit->mrb->c->cibase)
    return false;
  const struct REnv *env = NULL;
  const struct RProc *proc = ci->proc;
  for (; proc && !MRB_PROC_SCOPE_P(proc); proc = proc->upper)
    env = MRB_PROC_ENV(proc);
  if (!proc)
    return false;
  if (!env)
    return !mrb_nil_p(ci->stack[hf_block_register(ci)]);
  return MRB_ENV_BIDX(env) < MRB_ENV_LEN(env) &&
         !mrb_nil_p(env->stack[MRB_ENV_BIDX(env)]);
}
