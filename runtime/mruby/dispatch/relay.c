/* Methods that pass a call on to another: Proc#call, send and method_missing.
 */

#include "dispatch/invoke.h"

/* Has the callinfo call another method instead. */
mrb_value hf_invoke_named(hf_dispatch_state *state, const hf_target *named,
                          mrb_value self, mrb_value r1, mrb_value r2,
                          mrb_value r3) {
  mrb_callinfo *ci = state->vm.mrb->c->ci;
  const int argc = hf_argc_of(ci);
  if (argc < HF_REGISTER_ARGUMENTS && named->shortcuts[argc] &&
      mrb_nil_p(argc == 0   ? r1
                : argc == 1 ? r2
                            : r3)) {
    const mrb_value result =
        named->shortcuts[argc](&state->core, named, self, r1, r2, r3);
    if (!mrb_undef_p(result))
      return result;
  }
  ci->mid = named->mid;
  ci->proc = named->proc;
  ci->u.target_class = named->owner;
  return named->invoke(state, named, self, r1, r2, r3);
}

/* Does the work of the lambda that Symbol#to_proc makes, on its callinfo,
 * without packing the arguments. */
static mrb_value send_symbol(hf_dispatch_state *state, const hf_target *target,
                             mrb_value symbol, mrb_value r1, mrb_value r2,
                             mrb_value r3) {
  struct RClass *class_ = hf_class_of(state->core.core_unit, r1);
  const hf_target *named =
      mrb_symbol_p(symbol)
          ? hf_find_target(&state->lookup, class_, mrb_symbol(symbol))
          : NULL;
  if (!named || !(named->native || named->quiet) ||
      hf_find_target(&state->lookup, class_, state->send)->function !=
          state->library.builtins[HF_BUILTIN_SEND])
    return hf_invoke_bytecode(state, target, symbol, r1, r2, r3);

  /* If the method exits, the VM finds the lambda about to return its result. */
  const hf_irep *lambda = state->symbol_lambda;
  const int base = hf_stub_register(lambda);
  hf_store_registers(state, symbol, r1, r2, r3)->pc = hf_return_pc(lambda);
  mrb_callinfo *ci = hf_relay_room(state->vm.mrb, base);
  hf_set_callinfo(++state->vm.mrb->c->ci, ci->n - 1, 0, NULL, ci->stack + base,
                  NULL);
  return hf_finish_relay(
      state, hf_invoke_named(state, named, r1, r2, r3, mrb_nil_value()));
}

/* Proc#call puts the proc in its own place. */
mrb_value hf_invoke_proc(hf_dispatch_state *state, const hf_target *target,
                         mrb_value self, mrb_value r1, mrb_value r2,
                         mrb_value r3) {
  mrb_callinfo *ci = state->vm.mrb->c->ci;
  const struct RProc *proc = mrb_proc_ptr(self);
  if (HF_UNLIKELY(!hf_is_block(proc))) {
    hf_store_registers(state, self, r1, r2, r3);
    ci->pc = target->proc->body.irep->iseq;
    return hf_hand_over(state, HF_RESUME, HF_EXIT_BYTECODE);
  }
  const struct REnv *env = proc->e.env;
  ci->proc = proc;
  ci->mid = env->mid;
  ci->u.target_class = env->c;
  self = env->stack[0];
  const hf_irep *native = hf_native_irep(proc);
  if (!native)
    return hf_invoke_bytecode(state, target, self, r1, r2, r3);
  if (native == state->symbol_lambda && hf_argc_of(ci) &&
      hf_argc_of(ci) < HF_REGISTER_ARGUMENTS)
    return send_symbol(state, target, self, r1, r2, r3);
  if (hf_argc_of(ci) == native->plain_argc)
    return native->function(state->vm.mrb, native->unit, self, r1, r2, r3);

  const int wanted = native->plain_argc, given = hf_argc_of(ci);
  if (wanted < 0 || wanted >= HF_REGISTER_ARGUMENTS ||
      given >= HF_REGISTER_ARGUMENTS || MRB_PROC_STRICT_P(proc))
    return hf_invoke_bytecode(state, target, self, r1, r2, r3);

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
  return native->function(state->vm.mrb, native->unit, self, registers[0],
                          registers[1], registers[2]);
}

/* BasicObject#__send__ or Kernel#public_send, with the name of a method. */
mrb_value hf_invoke_send(hf_dispatch_state *state, const hf_target *target,
                         mrb_value self, mrb_value r1, mrb_value r2,
                         mrb_value r3) {
  mrb_state *mrb = state->vm.mrb;
  mrb_callinfo *ci = hf_store_registers(state, self, r1, r2, r3);
  const bool packed = ci->n == HF_PACKED;
  const mrb_sym name =
      ci->n ? hf_as_name(&state->core, packed ? mrb_ary_entry(r1, 0) : r1) : 0;
  const hf_target *named =
      name ? hf_find_target(&state->lookup,
                            hf_class_of(state->core.core_unit, self), name)
           : NULL;
  if (!named || !(named->proc || named->function) ||
      (named->visibility &&
       target->function != state->library.builtins[HF_BUILTIN_SEND]))
    return hf_invoke_reflective(state, target, self, r1, r2, r3);

  if (packed && !ci->nk && RARRAY_LEN(r1) <= HF_REGISTER_ARGUMENTS + 1) {
    ci->n = RARRAY_LEN(r1) - 1;
    for (int i = 1; i <= ci->n; ++i)
      ci->stack[i] = RARRAY_PTR(r1)[i];
    ci->stack[ci->n + 1] = r2;
  } else if (packed) {
    const int arena = mrb_gc_arena_save(mrb);
    ci->stack[1] = mrb_ary_subseq(mrb, r1, 1, RARRAY_LEN(r1) - 1);
    mrb_gc_arena_restore(mrb, arena);
  } else {
    for (int i = 1, last = hf_block_register(ci); i < last; ++i)
      ci->stack[i] = ci->stack[i + 1];
    --ci->n;
  }
  return hf_invoke_named(state, named, self, ci->stack[1], ci->stack[2],
                         ci->stack[3]);
}

/* The program's own method_missing, or null. */
const hf_target *hf_find_method_missing(hf_dispatch_state *state,
                                        struct RClass *class_) {
  const hf_target *handler =
      hf_find_target(&state->lookup, class_, state->method_missing);
  return hf_is_missing(handler) ||
                 handler->function ==
                     state->library.builtins[HF_BUILTIN_METHOD_MISSING]
             ? NULL
             : handler;
}

static mrb_value pack_arguments(mrb_state *mrb, const mrb_callinfo *ci) {
  return ci->n == HF_PACKED
             ? ci->stack[1]
             : mrb_ary_new_from_values(mrb, ci->n, ci->stack + 1);
}

static mrb_noreturn void raise_hidden(mrb_state *mrb, mrb_sym name,
                                      uint32_t visibility, mrb_value self) {
  mrb_no_method_error(mrb, name, pack_arguments(mrb, mrb->c->ci),
                      "%s method '%n' called for %T",
                      hf_visibility_name(visibility), name, self);
}

/* A method that is not public has been sent to an explicit receiver. */
mrb_value hf_invoke_hidden(hf_dispatch_state *state, const hf_target *target,
                           mrb_value self, mrb_value r1, mrb_value r2,
                           mrb_value r3) {
  hf_store_registers(state, self, r1, r2, r3)->pc = NULL;
  raise_hidden(state->vm.mrb, target->name, target->visibility, self);
}

/* Does the rest of the VM's send of the top frame's protected method. */
static mrb_value call_protected(mrb_state *mrb, mrb_value self) {
  mrb_callinfo *ci = mrb->c->ci;
  struct RClass *owner = ci->u.target_class;
  const hf_method method =
      hf_describe_method(mrb_method_search_vm(mrb, &owner, ci->mid), ci->mid);
  if (!mrb_obj_is_kind_of(mrb, ci[-1].stack[0], owner))
    raise_hidden(mrb, ci->mid, method.visibility, self);
  ci->mid = method.mid;
  ci->proc = method.proc;
  if (!method.function)
    return mrb_exec_irep(mrb, self, (struct RProc *)method.proc);
  hf_check_arity(mrb, ci, method.arity);
  return method.function(mrb, self);
}

/* A protected method has been sent from an object that only an exit can make.
 */
mrb_value hf_invoke_protected(hf_dispatch_state *state, const hf_target *target,
                              mrb_value self, mrb_value r1, mrb_value r2,
                              mrb_value r3) {
  (void)target;
  const hf_target check = {.function = call_protected, .arity = MRB_ARGS_ANY()};
  return hf_invoke_reflective(state, &check, self, r1, r2, r3);
}

mrb_value hf_invoke_missing(hf_dispatch_state *state, const hf_target *target,
                            mrb_value self, mrb_value r1, mrb_value r2,
                            mrb_value r3) {
  mrb_state *mrb = state->vm.mrb;
  mrb_callinfo *ci = hf_store_registers(state, self, r1, r2, r3);
  const hf_target *handler =
      hf_find_method_missing(state, target->receiver_class);
  /* The name fits in front of the arguments and the block. */
  if (handler && handler->native && hf_argc_of(ci) < HF_REGISTER_ARGUMENTS) {
    ++ci->n;
    ci->stack[HF_REGISTER_ARGUMENTS + 1] = r3;
    return hf_invoke_named(state, handler, self, mrb_symbol_value(target->mid),
                           r1, r2);
  }

  const int arena = mrb_gc_arena_save(mrb);
  const int last = hf_block_register(ci);
  const mrb_value keywords = ci->stack[last - 1], block = ci->stack[last];
  const mrb_value arguments = pack_arguments(mrb, ci);
  const bool loses_keywords = !HF_KEEPS_MISSING_KEYWORDS && !ci->n;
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
  ci->stack[2] = loses_keywords ? arguments : keywords;
  ci->stack[hf_block_register(ci)] = block;
  mrb_gc_arena_restore(mrb, arena);
  return hf_invoke_named(state, handler, self, ci->stack[1], ci->stack[2],
                         ci->stack[3]);
}
