/* Running each kind of method on a callinfo that has been pushed for it. */

#include "runtime.h"

static inline mrb_callinfo *store_registers(hf_state *state, mrb_value self,
                                            mrb_value r1, mrb_value r2,
                                            mrb_value r3) {
  mrb_callinfo *ci = state->mrb->c->ci;
  mrb_value *registers = ci->stack;
  registers[0] = self;
  registers[1] = r1;
  registers[2] = r2;
  registers[3] = r3;
  return ci;
}

/* Runs the callinfo's bytecode proc on the arguments in its registers. */
static mrb_value run_stored(hf_state *state) {
  mrb_state *mrb = state->mrb;
  mrb_callinfo *ci = mrb->c->ci;
  const mrb_irep *irep = ci->proc->body.irep;
  const hf_irep *native = hf_native_irep(ci->proc);
  ci->pc = irep->iseq;
  if (HF_UNLIKELY(ci->stack + irep->nregs + HF_STACK_MARGIN >= mrb->c->stend))
    hf_make_room(mrb, 0, irep->nregs + HF_STACK_MARGIN, true);
  if (!native || !native->function) {
    for (int i = hf_block_register(ci) + 1; i < irep->nregs; ++i)
      ci->stack[i] = mrb_nil_value();
    return hf_hand_over(state, HF_RESUME, HF_EXIT_BYTECODE);
  }

  const hf_code *code = native->code;
  const int optionals =
      hf_arrange_arguments(state, code->signature, MRB_PROC_STRICT_P(ci->proc));
  if (optionals < 0)
    return hf_hand_over(state, HF_RESUME, HF_EXIT_ERROR);
  ci = mrb->c->ci;
  ci->pc += code->entry_pc + optionals * code->entry_stride;
  return native->function(mrb, native->unit, ci->stack[0], ci->stack[1],
                          ci->stack[2], ci->stack[3]);
}

static mrb_value invoke_bytecode(hf_state *state, const hf_target *target,
                                 mrb_value self, mrb_value r1, mrb_value r2,
                                 mrb_value r3) {
  (void)target;
  store_registers(state, self, r1, r2, r3);
  return run_stored(state);
}

static inline int argc_of(const mrb_callinfo *ci) {
  return ci->n | ci->nk << 4;
}

static mrb_value invoke_native(hf_state *state, const hf_target *target,
                               mrb_value self, mrb_value r1, mrb_value r2,
                               mrb_value r3) {
  const hf_irep *native = target->native;
  mrb_callinfo *ci = state->mrb->c->ci;
  const int given = argc_of(ci);
  if (given == native->plain_argc)
    return native->function(state->mrb, native->unit, self, r1, r2, r3);

  /* Optional parameters, few enough for the block to stay in a machine
   * register. */
  const hf_code *code = native->code;
  const int required = MRB_ASPEC_REQ(code->signature),
            all = required + MRB_ASPEC_OPT(code->signature);
  if ((code->signature & ~(MRB_ARGS_ARG(~0, ~0) | MRB_ARGS_BLOCK())) ||
      given < required || given > all || all >= HF_REGISTER_ARGUMENTS)
    return invoke_bytecode(state, target, self, r1, r2, r3);
  mrb_value registers[] = {r1, r2, r3};
  const mrb_value block = registers[given];
  for (int i = given; i < all; ++i)
    registers[i] = mrb_nil_value();
  registers[all] = block;
  ci->n = all;
  ci->pc = native->irep.iseq + code->entry_pc +
           (given - required) * code->entry_stride;
  return native->function(state->mrb, native->unit, self, registers[0],
                          registers[1], registers[2]);
}

/* A C function has done more than return a value. */
__attribute__((noinline)) static mrb_value
after_unusual_call(hf_state *state, struct mrb_context *context,
                   ptrdiff_t depth, mrb_value result) {
  mrb_state *mrb = state->mrb;
  hf_synchronize(state);
  /* Like instance_eval, it has left a proc for the VM to run in its place. */
  if (mrb->c == context && !mrb->exc &&
      context->ci == context->cibase + depth + 1 &&
      !context->ci->u.target_class && !context->ci->proc) {
    --context->ci;
    context->ci->stack[0] = result;
    return run_stored(state);
  }
  state->pending = (hf_pending){.action = HF_RESULT,
                                .reasons = HF_EXIT_REFLECTION,
                                .depth = depth,
                                .value = result,
                                .context = mrb->c == context ? NULL : mrb->c};
  mrb->c = context;
  return HF_EXITED;
}

static inline mrb_value call_function(hf_state *state, mrb_func_t function,
                                      mrb_value self, bool quiet) {
  mrb_state *mrb = state->mrb;
  struct mrb_context *context = mrb->c;
  mrb_callinfo *ci = context->ci;
  const ptrdiff_t offset = (char *)ci - (char *)context->cibase;
  const struct RClass *const owner = ci->u.target_class;
  const int arena = mrb_gc_arena_save(mrb);
  ci->pc = NULL;
  /* Anything that calls back into Ruby overwrites this. */
  ci[1].stack = NULL;

  const mrb_value result = function(mrb, self);

  mrb_gc_arena_restore(mrb, arena);
  ci = (mrb_callinfo *)((char *)context->cibase + offset);
  if (HF_UNLIKELY(mrb->c != context || context->ci != ci || mrb->exc ||
                  ci->u.target_class != owner))
    return after_unusual_call(state, context, ci - context->cibase, result);
  if (!quiet || ci[1].stack)
    hf_synchronize(state);
  return result;
}

static inline void check_arity(mrb_state *mrb, mrb_callinfo *ci,
                               mrb_aspec arity) {
  if (arity == MRB_ARGS_ANY())
    return;
  mrb_int argc = ci->n == HF_PACKED ? RARRAY_LEN(ci->stack[1]) : ci->n;
  if (ci->nk && !MRB_ASPEC_KEY(arity) && !MRB_ASPEC_KDICT(arity)) {
    const mrb_value keywords = ci->stack[hf_block_register(ci) - 1];
    argc += !mrb_hash_p(keywords) || !mrb_hash_empty_p(mrb, keywords);
  }
  const int least = MRB_ASPEC_REQ(arity) + MRB_ASPEC_POST(arity);
  const int most =
      MRB_ASPEC_REST(arity) ? -1 : least + (int)MRB_ASPEC_OPT(arity);
  if (HF_UNLIKELY(argc < least || (most >= 0 && argc > most))) {
    ci->pc = NULL;
    mrb_argnum_error(mrb, argc, least, most);
  }
}

static mrb_value invoke_function(hf_state *state, const hf_target *target,
                                 mrb_value self, mrb_value r1, mrb_value r2,
                                 mrb_value r3) {
  mrb_callinfo *ci = store_registers(state, self, r1, r2, r3);
  check_arity(state->mrb, ci, target->arity);
  return call_function(state, target->function, self, target->quiet);
}

/* A function that looks at its caller or switches fibers is called only when
 * every frame is the VM's again. */
static mrb_value invoke_reflective(hf_state *state, const hf_target *target,
                                   mrb_value self, mrb_value r1, mrb_value r2,
                                   mrb_value r3) {
  mrb_callinfo *ci = store_registers(state, self, r1, r2, r3);
  ci->pc = NULL;
  check_arity(state->mrb, ci, target->arity);
  hf_hand_over(state, HF_CALL, HF_EXIT_REFLECTION);
  state->pending.function = target->function;
  return HF_EXITED;
}

/* instance_eval and its kin look at their caller only when given a string. */
static mrb_value invoke_evaluating(hf_state *state, const hf_target *target,
                                   mrb_value self, mrb_value r1, mrb_value r2,
                                   mrb_value r3) {
  return (argc_of(state->mrb->c->ci) ? invoke_reflective : invoke_function)(
      state, target, self, r1, r2, r3);
}

/* What Symbol#to_proc makes sends its symbol, and has no line in a backtrace.
 * So the method can take its callinfo. Returns null if it would not be that
 * plain. */
static const hf_target *target_of_symbol(hf_state *state,
                                         const mrb_callinfo *ci,
                                         mrb_value symbol, mrb_value receiver) {
  struct RClass *class_ = hf_class_of(state->core, receiver);
  if (argc_of(ci) < 1 || argc_of(ci) >= HF_REGISTER_ARGUMENTS ||
      !mrb_symbol_p(symbol) ||
      hf_find_target(state, class_, state->send)->function !=
          state->builtins[HF_BUILTIN_SEND])
    return NULL;
  const hf_target *named = hf_find_target(state, class_, mrb_symbol(symbol));
  return named->native || named->quiet ? named : NULL;
}

/* Has the callinfo call another method instead. */
static mrb_value invoke_named(hf_state *state, const hf_target *named,
                              mrb_value self, mrb_value r1, mrb_value r2,
                              mrb_value r3) {
  mrb_callinfo *ci = state->mrb->c->ci;
  if (named->shortcut_argc == argc_of(ci) && mrb_nil_p(ci->n == 0   ? r1
                                                       : ci->n == 1 ? r2
                                                                    : r3)) {
    const mrb_value result = named->shortcut(state, named, self, r1, r2);
    if (!mrb_undef_p(result))
      return result;
  }
  ci->mid = named->mid;
  ci->proc = named->proc;
  ci->u.target_class = named->owner;
  return named->invoke(state, named, self, r1, r2, r3);
}

/* Proc#call puts the proc in its own place. */
static mrb_value invoke_proc(hf_state *state, const hf_target *target,
                             mrb_value self, mrb_value r1, mrb_value r2,
                             mrb_value r3) {
  mrb_callinfo *ci = state->mrb->c->ci;
  const struct RProc *proc = mrb_proc_ptr(self);
  const hf_irep *native = hf_native_block(proc);
  if (HF_UNLIKELY(!native)) {
    store_registers(state, self, r1, r2, r3);
    ci->pc = target->proc->body.irep->iseq;
    return hf_hand_over(state, HF_RESUME, HF_EXIT_BYTECODE);
  }
  const struct REnv *env = proc->e.env;
  const hf_target *named = native == state->symbol_lambda
                               ? target_of_symbol(state, ci, env->stack[0], r1)
                               : NULL;
  if (named) {
    --ci->n;
    return invoke_named(state, named, r1, r2, r3, mrb_nil_value());
  }
  ci->proc = proc;
  ci->mid = env->mid;
  ci->u.target_class = env->c;
  self = env->stack[0];
  if (argc_of(ci) == native->plain_argc)
    return native->function(state->mrb, native->unit, self, r1, r2, r3);

  const int wanted = native->plain_argc, given = argc_of(ci);
  if (wanted < 0 || wanted >= HF_REGISTER_ARGUMENTS ||
      given >= HF_REGISTER_ARGUMENTS || MRB_PROC_STRICT_P(proc))
    return invoke_bytecode(state, target, self, r1, r2, r3);

  /* A block drops or makes up arguments, and spreads a lone Array. */
  mrb_value registers[] = {r1, r2, r3};
  const mrb_value block = registers[given];
  registers[given] = mrb_nil_value();
  if (given == 1 && wanted == 2 && mrb_array_p(r1)) {
    registers[0] = RARRAY_LEN(r1) > 0 ? RARRAY_PTR(r1)[0] : mrb_nil_value();
    registers[1] = RARRAY_LEN(r1) > 1 ? RARRAY_PTR(r1)[1] : mrb_nil_value();
  } else if (given == 0) {
    registers[1] = mrb_nil_value();
  }
  registers[wanted] = block;
  ci->n = wanted;
  return native->function(state->mrb, native->unit, self, registers[0],
                          registers[1], registers[2]);
}

/* Class#new, without the Array and Hash in which it would pack arguments. */
static mrb_value invoke_new(hf_state *state, const hf_target *target,
                            mrb_value self, mrb_value r1, mrb_value r2,
                            mrb_value r3) {
  mrb_state *mrb = state->mrb;
  struct mrb_context *context = mrb->c;
  const hf_target *initialize = target->initialize;
  mrb_callinfo *ci = store_registers(state, self, r1, r2, r3);
  /* Class#new packs what it passes on, and so never passes empty keywords. */
  if (ci->nk && holdfast_no_keywords(ci->stack[hf_block_register(ci) - 1])) {
    ci->stack[hf_block_register(ci) - 1] = ci->stack[hf_block_register(ci)];
    ci->nk = 0;
    r1 = ci->stack[1], r2 = ci->stack[2], r3 = ci->stack[3];
  }
  const int argc = argc_of(ci), last = hf_block_register(ci);
  ci->pc = hf_pc_after_initialize(ci->proc);
  if (HF_UNLIKELY(ci + 3 >= context->ciend ||
                  ci->stack + last + HF_STACK_MARGIN >= context->stend)) {
    hf_make_room(mrb, 3, last + HF_STACK_MARGIN, true);
    ci = context->ci;
  }

  struct RBasic *object =
      hf_try_allocate(state, target->instance_type, mrb_class_ptr(self));
  if (!object) {
    const int arena = mrb_gc_arena_save(mrb);
    object = mrb_obj_alloc(mrb, target->instance_type, mrb_class_ptr(self));
    mrb_gc_arena_restore(mrb, arena);
  }
  mrb_value *registers = ci->stack;
  for (int i = last; i > HF_REGISTER_ARGUMENTS - 1; --i)
    registers[i + 1] = registers[i];
  registers[0] = mrb_obj_value(object);
  ci->n = 1;
  ci->nk = 0;

  context->ci = ci + 1;
  hf_set_callinfo(ci + 1, argc, initialize->mid, initialize->proc,
                  registers + 1, initialize->owner);
  const mrb_value result =
      initialize->invoke(state, initialize, registers[0], r1, r2, r3);
  if (mrb_undef_p(result)) {
    if (!hf_finish_unwinding(state, state->pending.depth)) {
      --state->pending.depth;
      return result;
    }
    return context->ci->stack[0];
  }
  return (--context->ci)->stack[0];
}

/* A Struct's `new`, when its initialize is the library's. */
static mrb_value invoke_struct_new(hf_state *state, const hf_target *target,
                                   mrb_value self, mrb_value r1, mrb_value r2,
                                   mrb_value r3) {
  const mrb_callinfo *ci = store_registers(state, self, r1, r2, r3);
  const mrb_value members = mrb_iv_get(state->mrb, self, state->members);
  const mrb_int size = mrb_array_p(members) ? RARRAY_LEN(members) : -1;
  struct RArray *record = argc_of(ci) < HF_PACKED && ci->n <= size
                              ? holdfast_new_array(state->core, size)
                              : NULL;
  if (!record)
    return call_function(state, target->function, self, true);
  record->tt = MRB_TT_STRUCT;
  record->c = mrb_class_ptr(self);
  for (mrb_int i = 0; i < size; ++i)
    ARY_PTR(record)[i] = i < ci->n ? ci->stack[1 + i] : mrb_nil_value();
  return mrb_obj_value(record);
}

/* BasicObject#__send__ with a symbol that names a method. */
static mrb_value invoke_send(hf_state *state, const hf_target *target,
                             mrb_value self, mrb_value r1, mrb_value r2,
                             mrb_value r3) {
  mrb_state *mrb = state->mrb;
  mrb_callinfo *ci = store_registers(state, self, r1, r2, r3);
  const bool packed = ci->n == HF_PACKED;
  const mrb_value name = packed ? mrb_ary_entry(r1, 0) : r1;
  const hf_target *named =
      ci->n && mrb_symbol_p(name)
          ? hf_find_target(state, mrb_class(mrb, self), mrb_symbol(name))
          : NULL;
  if (!named || !(named->proc || named->function))
    return invoke_reflective(state, target, self, r1, r2, r3);

  if (packed && (RARRAY_LEN(r1) > 1 || ci->nk)) {
    const int arena = mrb_gc_arena_save(mrb);
    ci->stack[1] = mrb_ary_subseq(mrb, r1, 1, RARRAY_LEN(r1) - 1);
    mrb_gc_arena_restore(mrb, arena);
  } else {
    for (int i = 1, last = hf_block_register(ci); i < last; ++i)
      ci->stack[i] = ci->stack[i + 1];
    ci->n = packed ? 0 : ci->n - 1;
  }
  return invoke_named(state, named, self, ci->stack[1], ci->stack[2],
                      ci->stack[3]);
}

/* The program's own method_missing, or null. */
const hf_target *hf_find_method_missing(hf_state *state,
                                        struct RClass *class_) {
  const hf_target *handler =
      hf_find_target(state, class_, state->method_missing);
  return handler->invoke == hf_invoke_missing ||
                 handler->function == state->builtins[HF_BUILTIN_METHOD_MISSING]
             ? NULL
             : handler;
}

static mrb_value pack_arguments(mrb_state *mrb, const mrb_callinfo *ci) {
  return ci->n == HF_PACKED
             ? ci->stack[1]
             : mrb_ary_new_from_values(mrb, ci->n, ci->stack + 1);
}

/* A method that is not public has been sent to an explicit receiver. */
mrb_value hf_invoke_hidden(hf_state *state, const hf_target *target,
                           mrb_value self, mrb_value r1, mrb_value r2,
                           mrb_value r3) {
  mrb_callinfo *ci = store_registers(state, self, r1, r2, r3);
  ci->pc = NULL;
  mrb_no_method_error(state->mrb, target->name, pack_arguments(state->mrb, ci),
                      "%s method '%n' called for %T",
                      hf_visibility_name(target->visibility), target->name,
                      self);
}

mrb_value hf_invoke_missing(hf_state *state, const hf_target *target,
                            mrb_value self, mrb_value r1, mrb_value r2,
                            mrb_value r3) {
  mrb_state *mrb = state->mrb;
  mrb_callinfo *ci = store_registers(state, self, r1, r2, r3);
  const int arena = mrb_gc_arena_save(mrb);
  const int last = hf_block_register(ci);
  const mrb_value keywords = ci->stack[last - 1], block = ci->stack[last];
  const mrb_value arguments = pack_arguments(mrb, ci);
  const hf_target *handler =
      hf_find_method_missing(state, target->receiver_class);
  if (!handler) {
    mrb_gc_protect(mrb, self);
    mrb_gc_protect(mrb, arguments);
    --mrb->c->ci;
    if (target->is_super)
      mrb_no_method_error(mrb, target->mid, arguments,
                          HF_NAMES_RECEIVER_OF_SUPER
                              ? "no superclass method '%n' for %T"
                              : "no superclass method '%n'",
                          target->mid, self);
    mrb_method_missing(mrb, target->mid, self, arguments);
  }
  mrb_ary_unshift(mrb, arguments, mrb_symbol_value(target->mid));
  ci->n = HF_PACKED;
  ci->stack[1] = arguments;
  ci->stack[2] = keywords;
  ci->stack[hf_block_register(ci)] = block;
  mrb_gc_arena_restore(mrb, arena);
  return invoke_named(state, handler, self, ci->stack[1], ci->stack[2],
                      ci->stack[3]);
}

/* The class that this is the singleton class of, or null. */
static struct RClass *attached_class(hf_state *state,
                                     struct RClass *metaclass) {
  const mrb_value attached =
      mrb_obj_iv_get(state->mrb, (struct RObject *)metaclass, state->attached);
  return metaclass->tt == MRB_TT_SCLASS && mrb_class_p(attached)
             ? mrb_class_ptr(attached)
             : NULL;
}

static bool makes_plain_structs(hf_state *state, const hf_target *target) {
  struct RClass *class_ = attached_class(state, target->receiver_class);
  return class_ &&
         target->function == state->builtins[HF_BUILTIN_INSTANCE_NEW] &&
         MRB_INSTANCE_TT(class_) == MRB_TT_STRUCT &&
         hf_find_target(state, class_, state->initialize)->function ==
             state->builtins[HF_BUILTIN_STRUCT_INITIALIZE];
}

/* Finds what Class#new will do for a metaclass, unless allocate is not the
 * usual one or would raise. */
static bool prepare_new(hf_state *state, hf_target *target) {
  struct RClass *class_ = attached_class(state, target->receiver_class);
  if (!class_ || hf_find_target(state, target->receiver_class, state->allocate)
                         ->function != state->builtins[HF_BUILTIN_ALLOCATE])
    return false;
  const enum mrb_vtype type = MRB_INSTANCE_TT(class_);
  if ((type && type <= MRB_TT_CPTR) || class_ == state->mrb->nil_class ||
      class_ == state->mrb->false_class)
    return false;
#ifdef MRB_UNDEF_ALLOCATOR_P
  if (MRB_UNDEF_ALLOCATOR_P(class_))
    return false;
#endif
  target->instance_type = type ? type : MRB_TT_OBJECT;
  target->initialize = hf_find_target(state, class_, state->initialize);
  return true;
}

static hf_invoker function_invoker(hf_state *state, hf_target *target) {
  const mrb_func_t function = target->function;
  if (function == state->builtins[HF_BUILTIN_SEND])
    return invoke_send;
  if (makes_plain_structs(state, target))
    return invoke_struct_new;
  if (hf_set_contains(&state->reflective, function))
    return invoke_reflective;
  if (hf_set_contains(&state->evaluating, function))
    return invoke_evaluating;
  target->quiet =
      !hf_set_contains(&state->defining, function) &&
      (!state->library.count || hf_set_contains(&state->library, function));
  return invoke_function;
}

void hf_choose_invoker(hf_state *state, hf_target *target) {
  target->is_proc_call = target->proc && target->proc == state->proc_call;
  target->native_argc = target->native ? target->native->plain_argc : -1;
  if (target->function)
    target->invoke = function_invoker(state, target);
  else if (!target->proc)
    target->invoke = hf_invoke_missing;
  else if (target->proc == state->proc_call)
    target->invoke = invoke_proc;
  else if (target->proc == state->class_new && prepare_new(state, target))
    target->invoke = invoke_new;
  else if (target->native && target->native->function)
    target->invoke = invoke_native;
  else
    target->invoke = invoke_bytecode;
}
