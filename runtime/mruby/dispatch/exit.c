/* Leaving native code: making real the frames and objects that it did without,
 * so that the VM can carry on from any instruction. */

#include "dispatch/dispatch.h"

typedef struct {
  hf_unit *unit;
  const hf_exit *exit;
  const uint8_t *registers; /* Still packed. */
  mrb_value *values;
  mrb_value *objects;
  /* How far the work has got, for when memory runs out in the middle. */
  uint32_t boxed_values, made_objects;
  ptrdiff_t root, top; /* The depths of the function's frame and the last. */
  bool has_frames;
} exit_operands;

typedef struct {
  uint32_t place; /* The symbol index of a field. */
  uint32_t operand;
} placed_operand;

static uint32_t unpack(const uint8_t **bytes) {
  enum { BITS = 7, MORE = 1 << BITS };
  uint32_t number = *(*bytes)++;
  /* The bit that says that there is more is taken out as the next are added. */
  for (uint32_t byte = number, shift = BITS; HF_UNLIKELY(byte >= MORE);
       shift += BITS) {
    byte = *(*bytes)++;
    number += (byte - 1) << shift;
  }
  return number;
}

/* Returns where the registers start. */
static const uint8_t *unpack_exit(const hf_unit *unit, hf_exit *exit) {
  const uint8_t *const all = (const uint8_t *)(unit->table + unit->part->exits);
  const uint8_t *bytes = all + unit->exit;
  exit->at.pc = unpack(&bytes);
  exit->at.frame = unpack(&bytes);
  exit->at.depth = unpack(&bytes);
  exit->reasons = unpack(&bytes);
  const uint8_t *contents = all + unpack(&bytes);
  uint32_t *words = (uint32_t *)&exit->has;
#pragma unroll
  for (size_t i = 0; i < sizeof exit->has / sizeof *words; ++i)
    words[i] = unpack(&contents);
  return contents;
}

static const placed_operand *fields_of(const hf_virtual *object) {
  return (const placed_operand *)(object + 1);
}

static const hf_virtual *next_virtual(const hf_virtual *object) {
  return (const hf_virtual *)(fields_of(object) + object->fields);
}

static mrb_value decode_constant(const exit_operands *operands,
                                 uint32_t index) {
  switch (index) {
  case HF_CONSTANT_NIL:
    return mrb_nil_value();
  case HF_CONSTANT_FALSE:
    return mrb_false_value();
  case HF_CONSTANT_TRUE:
    return mrb_true_value();
  case HF_CONSTANT_UNDEFINED:
    return mrb_undef_value();
  default:
    return index >= HF_CONSTANT_ZERO
               ? mrb_fixnum_value(index - HF_CONSTANT_ZERO)
               : operands->unit->mrb->c->cibase[operands->root]
                     .stack[index - HF_CONSTANT_SELF];
  }
}

static mrb_value evaluate(const exit_operands *operands, uint32_t operand) {
  const uint32_t index = operand >> HF_OPERAND_SHIFT;
  switch (operand & ((1 << HF_OPERAND_SHIFT) - 1)) {
  case HF_OPERAND_VALUE:
    return index < operands->boxed_values ? operands->values[index]
                                          : mrb_nil_value();
  case HF_OPERAND_VIRTUAL:
    return index < operands->made_objects ? operands->objects[index]
                                          : mrb_nil_value();
  case HF_OPERAND_SYMBOL:
    return hf_symbols(operands->unit)[index];
  default:
    return decode_constant(operands, index);
  }
}

/* Makes a block as the frame at `home` would have, and installs it in the frame
 * that is running it. Blocks are listed with outer homes first. */
static mrb_value make_block(hf_unit *unit, const hf_virtual *block,
                            mrb_callinfo *root) {
  mrb_state *mrb = unit->mrb;
  mrb_callinfo *const top = mrb->c->ci;
  mrb->c->ci = root + block->where;
  struct RProc *proc =
      mrb_closure_new(mrb, &hf_irep_at(unit, block->detail)->irep);
  mrb->c->ci = top;
  if (block->kind == HF_VIRTUAL_LAMBDA)
    proc->flags |= MRB_PROC_STRICT;
  else if (root + block->where < top && !hf_block_of(root + block->where + 1))
    hf_set_block(root + block->where + 1, proc);
  if (block->running_at) {
    mrb_callinfo *ci = root + block->running_at;
    ci->proc = proc;
    ci->mid = proc->e.env->mid;
    ci->u.target_class = MRB_PROC_TARGET_CLASS(proc);
  }
  return mrb_obj_value(proc);
}

static mrb_value make_object(const exit_operands *operands,
                             const hf_virtual *object, mrb_callinfo *root) {
  hf_unit *unit = operands->unit;
  mrb_state *mrb = unit->mrb;
  switch (object->kind) {
  case HF_VIRTUAL_OBJECT:
    return mrb_obj_value(mrb_obj_alloc(
        mrb, MRB_TT_OBJECT, mrb_class_ptr(evaluate(operands, object->detail))));
  case HF_VIRTUAL_ARRAY:
    return mrb_ary_new_capa(mrb, object->fields);
  case HF_VIRTUAL_HASH:
    return mrb_hash_new_capa(mrb, object->fields);
  case HF_VIRTUAL_RANGE:
    return mrb_range_new(mrb, evaluate(operands, fields_of(object)[0].operand),
                         evaluate(operands, fields_of(object)[1].operand),
                         object->detail);
  case HF_VIRTUAL_STRING:
    return mrb_str_new(mrb, (const char *)hf_pc(unit, object->where),
                       object->detail);
  default:
    return make_block(unit, object, root);
  }
}

static void fill_object(const exit_operands *operands, const hf_virtual *object,
                        mrb_value made) {
  mrb_state *mrb = operands->unit->mrb;
  for (uint32_t i = 0; i < object->fields; ++i) {
    const placed_operand field = fields_of(object)[i];
    const mrb_value value = evaluate(operands, field.operand);
    if (object->kind == HF_VIRTUAL_OBJECT)
      mrb_iv_set(mrb, made, hf_symbol(operands->unit, field.place), value);
    else if (object->kind == HF_VIRTUAL_HASH)
      mrb_hash_set(mrb, made, hf_symbols(operands->unit)[field.place], value);
    else if (object->kind == HF_VIRTUAL_ARRAY)
      mrb_ary_set(mrb, made, i, value);
  }
}

static const hf_virtual *first_virtual(const exit_operands *operands) {
  return (const hf_virtual *)(operands->unit->table +
                              operands->exit->has.first_object);
}

static bool needs_memory(const struct mrb_context *context,
                         const hf_exit *exit) {
  return exit->has.objects || exit->has.floats ||
         context->ci + exit->at.depth >= context->ciend ||
         context->ci->stack + exit->has.extent >= context->stend;
}

/* Below a call that has exited, the inlined frames are there already. */
static void make_frames(mrb_state *mrb, exit_operands *operands) {
  const hf_exit *exit = operands->exit;
  const struct mrb_context *context = mrb->c;
  const uint32_t missing = exit->reasons == HF_EXIT_CALL ? 0 : exit->at.depth;
  hf_make_room(mrb, missing,
               context->cibase[operands->root].stack + exit->has.extent -
                   context->ci->stack);
  if (exit->reasons != HF_EXIT_CALL)
    holdfast_write_frames(operands->unit, &exit->at, context->ci, 0);
  operands->top += missing;
  operands->has_frames = true;
}

/* Does all that needs memory, from where the last attempt stopped. The objects
 * may refer to one another. */
static void make_everything(mrb_state *mrb, void *data) {
  exit_operands *operands = data;
  const hf_exit *exit = operands->exit;
  if (!operands->has_frames)
    make_frames(mrb, operands);
  mrb->c->ci = mrb->c->cibase + operands->top;
  for (; operands->boxed_values < exit->has.values; ++operands->boxed_values)
    hf_box_float(mrb, &operands->values[operands->boxed_values]);

  const hf_virtual *object = first_virtual(operands);
  for (uint32_t i = 0; i < exit->has.objects;
       ++i, object = next_virtual(object))
    if (i == operands->made_objects) {
      operands->objects[i] =
          make_object(operands, object, mrb->c->cibase + operands->root);
      ++operands->made_objects;
    }
  object = first_virtual(operands);
  for (uint32_t i = 0; i < exit->has.objects;
       ++i, object = next_virtual(object))
    fill_object(operands, object, operands->objects[i]);
}

static bool attempt_everything(mrb_state *mrb, exit_operands *operands) {
  const bool is_done = hf_attempt(mrb, make_everything, operands);
  mrb->c->ci = mrb->c->cibase + operands->top;
  return is_done;
}

static void protect_operands(mrb_state *mrb, void *data) {
  const exit_operands *operands = data;
  const hf_pending *pending = &hf_dispatch_of(operands->unit)->pending;
  if (pending->action == HF_RESULT || pending->unwind_depth)
    mrb_gc_protect(mrb, pending->value);
  for (uint32_t i = 0; i < operands->boxed_values; ++i)
    mrb_gc_protect(mrb, operands->values[i]);
  for (uint32_t i = 0; i < operands->made_objects; ++i)
    mrb_gc_protect(mrb, operands->objects[i]);
}

/* Collects and tries once more, as the VM does when memory runs out. */
__attribute__((cold)) static bool try_harder(mrb_state *mrb,
                                             exit_operands *operands) {
  /* The attempt leaves the arena large enough. */
  if (!operands->has_frames || !hf_attempt(mrb, protect_operands, operands))
    return false;
  const int arena = mrb_gc_arena_save(mrb);
  protect_operands(mrb, operands);
  hf_collect_fully(mrb);
  mrb_gc_arena_restore(mrb, arena);
  hf_spend_reserve(hf_heap_of(operands->unit));
  return attempt_everything(mrb, operands);
}

/* Stores those that there is room for, which is all if the frames were made. */
__attribute__((always_inline)) static inline void
store_registers(mrb_state *mrb, const exit_operands *operands) {
  const uint8_t *bytes = operands->registers;
  mrb_value *stack = mrb->c->cibase[operands->root].stack;
  const ptrdiff_t room = mrb->c->stend - 1 - stack;
  for (uint32_t i = 0, place = 0; i < operands->exit->has.registers;
       ++i, ++place) {
    const uint32_t entry = unpack(&bytes);
    if (entry & 1)
      place += unpack(&bytes);
    if (place < room)
      stack[place] = evaluate(operands, entry >> 1);
  }
}

/* Turns the exit into a NoMemoryError from the place where it is. */
__attribute__((cold)) static void give_up(const exit_operands *operands) {
  hf_dispatch_state *state = hf_dispatch_of(operands->unit);
  mrb_state *mrb = state->vm.mrb;
  const hf_point *at = &operands->exit->at;
  if (!operands->has_frames) {
    while (at->frame)
      at = &hf_frame_at(operands->unit, at->frame)->caller;
    mrb->c->cibase[operands->root].pc = hf_pc(operands->unit, at->pc);
  }
  mrb->exc = mrb->nomem_err;
  hf_hand_over_exception(state, state->pending.depth);
}

/* For an exit that needs memory. The collector is held off, since nothing roots
 * the values. Returns false if it has given up. */
__attribute__((noinline)) static bool make_and_store(exit_operands operands) {
  mrb_state *mrb = operands.unit->mrb;
  const hf_contents *has = &operands.exit->has;
  /* A finalizer may run native code, whose exits would overwrite the values. */
  mrb_value values[has->values + 1], objects[has->objects + 1];
  operands.values =
      memcpy(values, operands.values, sizeof *values * has->values);
  operands.objects = objects;
  const bool is_whole =
      attempt_everything(mrb, &operands) || try_harder(mrb, &operands);
  store_registers(mrb, &operands);
  if (!is_whole)
    give_up(&operands);
  return is_whole;
}

/* Hands the calling function's frames to the VM. */
mrb_value holdfast_exit(hf_unit *unit) {
  hf_exit header;
  const uint8_t *registers = unpack_exit(unit, &header);
  const hf_exit *exit = &header;
  mrb_state *mrb = unit->mrb;
  hf_dispatch_state *state = hf_dispatch_of(unit);
  hf_pending *pending = &state->pending;
  const bool inside_call = exit->reasons == HF_EXIT_CALL;
  const bool leaves_block =
      exit->reasons == HF_EXIT_BREAK || exit->reasons == HF_EXIT_RETURN;
  if (!inside_call)
    hf_hand_over(state, leaves_block ? HF_RESUME : HF_INTERPRET, exit->reasons);
  else
    pending->depth -= 1 + exit->at.depth;
  const exit_operands operands = {
      .unit = unit,
      .exit = exit,
      .registers = registers,
      .values = hf_symbols(unit) + unit->part->symbol_count,
      .boxed_values = exit->has.values - exit->has.floats,
      .root = pending->depth,
      .top = mrb->c->ci - mrb->c->cibase};
  bool is_whole = true;
  if (needs_memory(mrb->c, exit)) {
    is_whole = make_and_store(operands);
  } else {
    if (!inside_call) {
      holdfast_write_frames(unit, &exit->at, mrb->c->ci, 0);
      mrb->c->ci += exit->at.depth;
    }
    store_registers(mrb, &operands);
  }

  if (is_whole && leaves_block)
    hf_start_unwinding(state, exit->reasons == HF_EXIT_BREAK,
                       mrb->c->ci->stack[exit->has.result]);
  if (state->statistics && pending->reasons != HF_EXIT_CALL &&
      !pending->unwind_depth && is_whole)
    hf_count_exit(state, mrb->c->cibase + operands.root + exit->at.depth,
                  inside_call, pending->reasons);
  if (!inside_call && !leaves_block && !(exit->reasons & HF_EXIT_LOOP_END))
    ++((hf_irep *)mrb->c->cibase[operands.root].proc->body.irep)->failures;
  pending->reasons = HF_EXIT_CALL;
  return HF_EXITED;
}
