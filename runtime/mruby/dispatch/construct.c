/* Making an instance of a class that the compiler did not know. */

#include "dispatch/invoke.h"

/* A target was prepared for one class, and `super` brings it others. */
__attribute__((noinline)) static const hf_target *
prepare_for(hf_dispatch_state *state, const hf_target *target, mrb_value self,
            hf_target *copy) {
  *copy = *target;
  copy->receiver_class = mrb_basic_ptr(self)->c;
  return (target->function ? hf_makes_plain_structs(state, copy)
                           : hf_prepare_new(state, copy))
             ? copy
             : NULL;
}

static bool is_prepared_for(const hf_target *target, mrb_value self) {
  return HF_LIKELY(mrb_basic_ptr(self)->c == target->receiver_class);
}

/* Class#new, without the Array and Hash in which it would pack arguments. */
mrb_value hf_invoke_new(hf_dispatch_state *state, const hf_target *target,
                        mrb_value self, mrb_value r1, mrb_value r2,
                        mrb_value r3) {
  mrb_state *mrb = state->vm.mrb;
  struct mrb_context *context = mrb->c;
  mrb_callinfo *ci = hf_store_registers(state, self, r1, r2, r3);
  hf_target copy;
  if (!is_prepared_for(target, self) &&
      !(target = prepare_for(state, target, self, &copy)))
    return hf_run_stored(state);
  const hf_target *initialize = target->initialize;
  /* Class#new packs what it passes on, and so never passes empty keywords. */
  if (ci->nk && holdfast_no_keywords(ci->stack[hf_block_register(ci) - 1])) {
    ci->stack[hf_block_register(ci) - 1] = ci->stack[hf_block_register(ci)];
    ci->nk = 0;
    r1 = ci->stack[1], r2 = ci->stack[2], r3 = ci->stack[3];
  }
  if (HF_IGNORES_PLAIN_KEYWORDS && ci->nk &&
      (!initialize->native || hf_is_plain(initialize->native->code->signature)))
    return hf_run_stored(state);
  const int argc = hf_argc_of(ci), last = hf_block_register(ci);
  ci->pc = hf_pc_after_initialize(ci->proc);
  ci = hf_relay_room(mrb, last);
  state->vm.shared.spared += HF_SPARED_BY_NEW;

  struct RBasic *object =
      hf_try_allocate(&state->heap, target->instance_type, mrb_class_ptr(self));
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
  return mrb_undef_p(
             hf_finish_relay(state, hf_invoke_named(state, initialize,
                                                    registers[0], r1, r2, r3)))
             ? HF_EXITED
             : context->ci->stack[0];
}

/* A Struct's `new`, when its initialize is the library's. */
mrb_value hf_invoke_struct_new(hf_dispatch_state *state,
                               const hf_target *target, mrb_value self,
                               mrb_value r1, mrb_value r2, mrb_value r3) {
  const mrb_callinfo *ci = hf_store_registers(state, self, r1, r2, r3);
  hf_target copy;
  if (!is_prepared_for(target, self) &&
      !prepare_for(state, target, self, &copy))
    return hf_invoke_function(state, target, self, r1, r2, r3);
  const mrb_value members = mrb_iv_get(state->vm.mrb, self, state->members);
  const mrb_int size = mrb_array_p(members) ? RARRAY_LEN(members) : -1;
  /* Some releases take members by keyword, or from a lone Hash. */
  const bool by_keyword =
      (ci->n == 1 && mrb_hash_p(r1)) ||
      (state->keyword_init &&
       mrb_test(mrb_iv_get(state->vm.mrb, self, state->keyword_init)));
  struct RArray *record =
      hf_argc_of(ci) < HF_PACKED && ci->n <= size && !by_keyword
          ? hf_new_array(&state->heap, size)
          : NULL;
  if (!record)
    return hf_invoke_function(state, target, self, r1, r2, r3);
  record->tt = MRB_TT_STRUCT;
  record->c = mrb_class_ptr(self);
  for (mrb_int i = 0; i < size; ++i)
    ARY_PTR(record)[i] = i < ci->n ? ci->stack[1 + i] : mrb_nil_value();
  return mrb_obj_value(record);
}

/* The class that this is the singleton class of, or null. */
static struct RClass *attached_class(hf_dispatch_state *state,
                                     struct RClass *metaclass) {
  const mrb_value attached = mrb_obj_iv_get(
      state->vm.mrb, (struct RObject *)metaclass, state->lookup.attached);
  return metaclass->tt == MRB_TT_SCLASS && mrb_class_p(attached)
             ? mrb_class_ptr(attached)
             : NULL;
}

bool hf_makes_plain_structs(hf_dispatch_state *state, const hf_target *target) {
  struct RClass *class_ = attached_class(state, target->receiver_class);
  return class_ &&
         target->function == state->library.builtins[HF_BUILTIN_INSTANCE_NEW] &&
         MRB_INSTANCE_TT(class_) == MRB_TT_STRUCT &&
         hf_find_target(&state->lookup, class_, state->initialize)->function ==
             state->library.builtins[HF_BUILTIN_STRUCT_INITIALIZE];
}

/* Finds what Class#new will do for a metaclass, unless allocate is not the
 * usual one or would raise. */
bool hf_prepare_new(hf_dispatch_state *state, hf_target *target) {
  struct RClass *class_ = attached_class(state, target->receiver_class);
  if (!class_ ||
      hf_find_target(&state->lookup, target->receiver_class, state->allocate)
              ->function != state->library.builtins[HF_BUILTIN_ALLOCATE])
    return false;
  const enum mrb_vtype type = hf_type_made_by(state->vm.mrb, class_);
  if (!type)
    return false;
  const hf_target *initialize =
      hf_find_target(&state->lookup, class_, state->initialize);
  if (initialize->is_spare)
    return false;
  target->instance_type = type;
  target->initialize = initialize;
  return true;
}
