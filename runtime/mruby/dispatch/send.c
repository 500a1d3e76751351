/* Sends whose method the compiler does not know. */

#include "dispatch/functions.h"

typedef struct {
  hf_dispatch_state *state;
  hf_action action;
  const void *context;
  const mrb_value *values;
  mrb_value result;
} protected_action;

static void run_action(mrb_state *mrb, void *data) {
  (void)mrb;
  protected_action *run = data;
  run->result = run->action(run->state, run->context, run->values);
}

/* Runs an action so that an exception comes back as an exit, and the native
 * callers get to store their registers before anything unwinds. `depth` is that
 * of the callinfo above the caller's. */
mrb_value hf_run_protected(hf_dispatch_state *state, ptrdiff_t depth,
                           hf_action action, const void *context,
                           const mrb_value *values) {
  mrb_state *mrb = state->vm.mrb;
  struct mrb_context *const fiber = mrb->c;
  const int arena = mrb_gc_arena_save(mrb);
  protected_action run = {state, action, context, values, mrb_nil_value()};
  if (hf_try(mrb, run_action, &run))
    return run.result;
  mrb_gc_arena_restore(mrb, arena);
  hf_hand_over_exception(state, depth);
  if (mrb->c != fiber) {
    state->pending.context = mrb->c;
    state->pending.unwind_depth = 0;
  }
  mrb->c = fiber;
  return HF_EXITED;
}

/* Runs a target on the top frame. */
static inline mrb_value invoke(hf_dispatch_state *state,
                               const hf_target *target, mrb_value self,
                               mrb_value r1, mrb_value r2, mrb_value r3) {
  mrb_state *mrb = state->vm.mrb;
  return hf_argc_of(mrb->c->ci) == target->native_argc
             ? target->native->function(mrb, target->native->unit, self, r1, r2,
                                        r3)
             : target->invoke(state, target, self, r1, r2, r3);
}

static mrb_value invoke_target(hf_dispatch_state *state, const void *target,
                               const mrb_value *values) {
  return invoke(state, target, values[0], values[1], values[2], values[3]);
}

/* Pushes the inlined frames and the callee's, and returns the callee's. */
static inline mrb_callinfo *push_call(hf_unit *unit, const hf_call_site *site,
                                      const hf_target *target, uint32_t depth) {
  struct mrb_context *context = unit->mrb->c;
  mrb_callinfo *root = context->ci;
  hf_prepare_frames(unit, &site->at, root);
  mrb_callinfo *callee = context->ci = root + depth + 1;
  hf_set_callinfo(callee, site->argc, target->mid, target->proc,
                  root->stack + site->base, target->owner);
  return callee;
}

/* A call with a block, or under a handler. */
__attribute__((noinline)) static mrb_value
send_with_care(hf_unit *unit, const hf_call_site *site, mrb_value self,
               mrb_value r1, mrb_value r2, mrb_value r3) {
  const hf_target *target = unit->target;
  hf_dispatch_state *state = hf_dispatch_of(unit);
  mrb_state *mrb = unit->mrb;
  struct mrb_context *context = mrb->c;
  mrb_callinfo *callee = push_call(unit, site, target, site->at.depth);
  const ptrdiff_t callee_depth = callee - context->cibase;
  const int arena = mrb_gc_arena_save(mrb);
  const mrb_value values[] = {self, r1, r2, r3};

  struct RProc *given = NULL;
  if (site->flags & HF_CALL_HAS_BLOCK) {
    const int index = hf_block_register(callee);
    const mrb_value block =
        index <= HF_REGISTER_ARGUMENTS ? values[index] : callee->stack[index];
    given = mrb_proc_p(block) ? mrb_proc_ptr(block) : NULL;
    mrb_gc_protect(mrb, block);
    hf_set_block(callee, given);
  }

  mrb_value result =
      site->flags & HF_CALL_PROTECTED
          ? hf_run_protected(state, callee_depth, invoke_target, target, values)
          : invoke(state, target, self, r1, r2, r3);
  mrb_gc_arena_restore(mrb, arena);
  if (!mrb_undef_p(result))
    hf_orphan_block(given, context->cibase + callee_depth - 1);
  else if (hf_finish_unwinding(state, callee_depth))
    result = state->pending.value;
  else
    return result;
  context->ci = context->cibase + callee_depth - 1 - site->at.depth;
  unit->written_frame = site->at.frame;
  return result;
}

__attribute__((noinline)) static mrb_value
finish_exited_call(hf_unit *unit, const hf_call_site *site) {
  hf_dispatch_state *state = hf_dispatch_of(unit);
  if (!hf_finish_unwinding(state, state->pending.depth))
    return HF_EXITED;
  state->vm.mrb->c->ci -= site->at.depth;
  unit->written_frame = site->at.frame;
  return state->pending.value;
}

static inline mrb_value finish_call(hf_unit *unit, const hf_call_site *site,
                                    mrb_value result) {
  if (HF_UNLIKELY(mrb_undef_p(result)))
    return finish_exited_call(unit, site);
  hf_pop_call(unit->mrb, site->at.depth);
  unit->written_frame = site->at.frame;
  return result;
}

static inline bool has_shortcut(const hf_call_site *site,
                                const hf_target *target) {
  return site->argc <= HF_REGISTER_ARGUMENTS && target->shortcuts[site->argc] &&
         !(site->flags & HF_CALL_HAS_BLOCK);
}

__attribute__((noinline)) static mrb_value
send_by_invoker(hf_unit *unit, const hf_call_site *site, mrb_value self,
                mrb_value r1, mrb_value r2, mrb_value r3) {
  const hf_target *target = unit->target;
  push_call(unit, site, target, site->at.depth);
  return finish_call(
      unit, site,
      target->invoke(hf_dispatch_of(unit), target, self, r1, r2, r3));
}

/* The calling function has made room for the callinfos and the registers. */
__attribute__((noinline)) mrb_value
hf_send_generally(hf_unit *unit, const hf_call_site *site, mrb_value self,
                  mrb_value r1, mrb_value r2, mrb_value r3) {
  const hf_target *target = unit->target;
  if (has_shortcut(site, target)) {
    const mrb_value result = target->shortcuts[site->argc](
        hf_core_of(unit), target, self, r1, r2, r3);
    if (!mrb_undef_p(result))
      return result;
  }
  return (site->flags ? send_with_care : send_by_invoker)(unit, site, self, r1,
                                                          r2, r3);
}

/* Calls a compiled method or block that takes its arguments as they are. */
__attribute__((always_inline)) static inline mrb_value
call_natively(hf_unit *unit, const hf_call_site *site, const struct RProc *proc,
              mrb_sym mid, struct RClass *owner, mrb_value self, mrb_value r1,
              mrb_value r2, mrb_value r3) {
  mrb_state *mrb = unit->mrb;
  mrb_callinfo *root = mrb->c->ci;
  hf_set_callinfo(mrb->c->ci = root + site->at.depth + 1, site->argc, mid, proc,
                  root->stack + site->base, owner);
  hf_prepare_frames(unit, &site->at, root);
  const hf_irep *native = (const hf_irep *)proc->body.irep;
  return finish_call(unit, site,
                     native->function(mrb, native->unit, self, r1, r2, r3));
}

/* The self of the frame that a site is in, or undef if it was never made. */
static mrb_value caller_at(const hf_unit *unit, const hf_call_site *site) {
  const uint32_t frame = site->at.frame;
  return unit->mrb->c->ci->stack[frame ? hf_frame_at(unit, frame)->base : 0];
}

/* What a send with a receiver runs in the place of a method that is not public,
 * or null if it may call it. */
static hf_invoker *find_obstacle(const hf_unit *unit, const hf_call_site *site,
                                 const hf_target *called) {
  if (!HF_PROTECTS_BY_CALLER || !hf_is_protected(called->visibility))
    return hf_invoke_hidden;
  const mrb_value caller = caller_at(unit, site);
  if (mrb_undef_p(caller))
    return hf_invoke_protected;
  return holdfast_is_a(hf_class_of(unit, caller), called->owner)
             ? NULL
             : hf_invoke_hidden;
}

/* The first classes that a send sees keep their ways. A method that is not
 * public is judged anew each time, and may need `bad`. */
static const hf_target *fill_cache(hf_unit *unit, const hf_call_site *site,
                                   struct RClass *receiver_class,
                                   hf_target *bad) {
  hf_dispatch_state *state = hf_dispatch_of(unit);
  const mrb_sym name = mrb_symbol(hf_symbols(unit)[site->name]);
  const bool yields =
      site->lookup == HF_LOOKUP_YIELD &&
      MRB_INSTANCE_TT(mrb_class_real(receiver_class)) == MRB_TT_PROC;
  const hf_target *target =
      yields ? &state->yield
             : hf_find_target(&state->lookup, receiver_class, name);
  if (HF_HAS_VISIBILITY && site->lookup == HF_LOOKUP_PUBLIC) {
    const hf_target *called =
        HF_HIDES_METHOD_MISSING && hf_is_missing(target)
            ? hf_find_method_missing(state, receiver_class)
            : target;
    if (called && called->visibility) {
      *bad = (hf_target){.name = name,
                         .mid = called->name,
                         .native_argc = -1,
                         .invoke = find_obstacle(unit, site, called),
                         .owner = called->owner,
                         .visibility = called->visibility};
      return bad->invoke ? bad : target;
    }
  }
  hf_cache *cache = hf_cache_at(unit, site->cache);
  const int way = cache->classes[0] ? 1 : 0;
  if (!cache->classes[way] && !target->is_spare) {
    hf_arm(&state->lookup, cache);
    cache->classes[way] = receiver_class;
    cache->as.targets[way] = target;
  }
  return target;
}

/* Most have one argument or none, and then little to keep in case they decline.
 */
mrb_value hf_send_by_shortcut(hf_unit *unit, const hf_call_site *site,
                              mrb_value self, mrb_value r1, mrb_value r2,
                              mrb_value r3) {
  const hf_target *target = unit->target;
  if (site->argc > 1 || !target->shortcuts[site->argc])
    return hf_send_generally(unit, site, self, r1, r2, r3);
  const mrb_value nil = mrb_nil_value();
  const mrb_value result = target->shortcuts[site->argc](
      hf_core_of(unit), target, self, r1, nil, nil);
  return HF_LIKELY(!mrb_undef_p(result))
             ? result
             : send_by_invoker(unit, site, self, r1, nil, nil);
}

mrb_value hf_send_to_proc(hf_unit *unit, const hf_call_site *site,
                          mrb_value self, mrb_value r1, mrb_value r2,
                          mrb_value r3) {
  const struct RProc *proc = mrb_proc_ptr(self);
  const hf_irep *block = hf_is_block(proc) ? hf_native_irep(proc) : NULL;
  if (!block || block->plain_argc != (int)site->argc)
    return send_by_invoker(unit, site, self, r1, r2, r3);
  return call_natively(unit, site, proc, proc->e.env->mid, proc->e.env->c,
                       proc->e.env->stack[0], r1, r2, r3);
}

mrb_value hf_send_to_foreign(hf_unit *unit, const hf_call_site *site,
                             mrb_value self, mrb_value r1, mrb_value r2,
                             mrb_value r3) {
  hf_dispatch_state *state = hf_dispatch_of(unit);
  const hf_target *target = unit->target;
  if (HF_UNLIKELY(!site->is_open || state->is_transferring))
    return send_by_invoker(unit, site, self, r1, r2, r3);
  struct mrb_context *context = unit->mrb->c;
  mrb_callinfo *caller = context->ci, *callee = context->ci = caller + 1;
  mrb_value *registers = caller->stack + site->base;
  caller->pc = hf_pc(unit, site->at.pc);
  hf_fill_registers(registers, self, r1, r2, r3);
  hf_set_callinfo(callee, site->argc, target->mid, target->proc, registers,
                  target->owner);
  hf_check_call(unit->mrb, callee, target);
  hf_pace(&state->heap);
  return finish_call(
      unit, site,
      hf_call_function(state, callee, target->function, self, false));
}

__attribute__((noinline)) static mrb_value
send_to_native(hf_unit *unit, const hf_call_site *site, mrb_value self,
               mrb_value r1, mrb_value r2, mrb_value r3) {
  const hf_target *target = unit->target;
  return call_natively(unit, site, target->proc, target->mid, target->owner,
                       self, r1, r2, r3);
}

static inline hf_sender *sender_for(const hf_call_site *site,
                                    const hf_target *target) {
  return site->flags == HF_CALL_PROTECTED && target->function
             ? hf_send_generally
         : site->flags                            ? send_with_care
         : (int)site->argc == target->native_argc ? send_to_native
                                                  : target->send;
}

__attribute__((noinline)) static mrb_value
send_to_another_class(hf_unit *unit, const hf_call_site *site, mrb_value self,
                      mrb_value r1, mrb_value r2, mrb_value r3) {
  hf_target bad;
  const hf_target *target = unit->target =
      fill_cache(unit, site, hf_class_of(unit, self), &bad);
  return (target == &bad ? hf_send_generally : sender_for(site, target))(
      unit, site, self, r1, r2, r3);
}

/* The registers after the block's are nil. This saves no register, and leaves
 * each sender to save those that it needs. */
mrb_value holdfast_send(hf_unit *unit, const hf_call_site *site, mrb_value self,
                        mrb_value r1, mrb_value r2, mrb_value r3) {
  const hf_cache *cache = hf_cache_at(unit, site->cache);
  const struct RClass *class_ = hf_class_of(unit, self);
  if (HF_LIKELY(class_ == cache->classes[0]))
    unit->target = cache->as.targets[0];
  else if (class_ == cache->classes[1])
    unit->target = cache->as.targets[1];
  else
    return send_to_another_class(unit, site, self, r1, r2, r3);
  return sender_for(site, unit->target)(unit, site, self, r1, r2, r3);
}

static struct RClass *super_base(const struct RProc *proc,
                                 struct RClass *found_in) {
  return HF_SUPER_GOES_BY_CALLINFO ? found_in : MRB_PROC_TARGET_CLASS(proc);
}

/* The class above which `super` looks, or null if the receiver is not of it.
 * `found_in` is the target class of the frame that runs `proc`. */
static const struct RClass *super_owner(const struct RProc *proc,
                                        struct RClass *found_in,
                                        const struct RClass *receiver_class) {
  struct RClass *owner = super_base(proc, found_in);
  if ((owner->flags & MRB_FL_CLASS_IS_PREPENDED) ||
      owner->tt == MRB_TT_MODULE) {
    if (!found_in || found_in->tt != MRB_TT_ICLASS)
      return NULL;
    owner = found_in;
  }
  return holdfast_is_a(receiver_class, owner) ? owner : NULL;
}

static mrb_value invoke_bad_super(hf_dispatch_state *state,
                                  const hf_target *target, mrb_value self,
                                  mrb_value r1, mrb_value r2, mrb_value r3) {
  (void)self, (void)r1, (void)r2, (void)r3;
  mrb_state *mrb = state->vm.mrb;
  --mrb->c->ci;
  if (!target->mid)
    mrb_raise(mrb, E_NOMETHOD_ERROR, "super called outside of method");
  mrb_raise(mrb, E_TYPE_ERROR,
            "self has wrong type to call super in this context");
}

/* What `super` calls from the native function's own frame or an inlined method.
 * If that is an error, the target is built in `bad`. */
const hf_target *hf_find_super(hf_unit *unit, const hf_point *at,
                               struct RClass *receiver_class, hf_target *bad) {
  const mrb_callinfo *ci = unit->mrb->c->ci;
  const struct RProc *proc = ci->proc;
  struct RClass *found_in = hf_target_class_of(ci);
  mrb_sym mid = ci->mid;
  if (at->frame) {
    hf_cache *guard = hf_cache_at(unit, hf_frame_at(unit, at->frame)->guard);
    proc = hf_has_admitted(hf_lookup_of(unit), guard) ? guard->as.method.proc
                                                      : NULL;
    found_in = guard->as.method.owner;
    mid = guard->as.method.mid;
  }
  mid = proc && super_base(proc, found_in) ? hf_super_mid(proc, mid) : 0;
  const struct RClass *owner =
      mid ? super_owner(proc, found_in, receiver_class) : NULL;
  const hf_target *target =
      owner && owner->super
          ? hf_find_target(hf_lookup_of(unit), owner->super, mid)
          : NULL;
  if (target && (target->proc || target->function))
    return target;
  *bad = (hf_target){.receiver_class = receiver_class,
                     .name = mid,
                     .mid = mid,
                     .native_argc = -1,
                     .invoke = owner ? hf_invoke_missing : invoke_bad_super,
                     .is_super = true};
  return bad;
}

mrb_value holdfast_super(hf_unit *unit, const hf_call_site *site,
                         mrb_value self, mrb_value r1, mrb_value r2,
                         mrb_value r3) {
  hf_target bad;
  unit->target = hf_find_super(unit, &site->at, hf_class_of(unit, self), &bad);
  return hf_send_generally(unit, site, self, r1, r2, r3);
}
