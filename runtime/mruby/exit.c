/* Leaving native code: making real the frames and objects that it did without,
 * so that the VM can carry on from any instruction. */

#include "runtime.h"

#include <stdarg.h>

typedef struct {
  hf_unit *unit;
  const mrb_value *values;
  mrb_value *objects;
} exit_operands;

typedef struct {
  uint32_t place; /* A register, or the symbol index of a field. */
  uint32_t operand;
} placed_operand;

static const placed_operand *fields_of(const hf_virtual *object) {
  return (const placed_operand *)(object + 1);
}

static const hf_virtual *next_virtual(const hf_virtual *object) {
  return (const hf_virtual *)(fields_of(object) + object->fields);
}

static mrb_value evaluate(const exit_operands *operands, uint32_t operand) {
  const uint32_t index = operand >> HF_OPERAND_SHIFT;
  switch (operand & ((1 << HF_OPERAND_SHIFT) - 1)) {
  case HF_OPERAND_VALUE:
    return operands->values[index];
  case HF_OPERAND_VIRTUAL:
    return operands->objects[index];
  case HF_OPERAND_SYMBOL:
    return hf_symbols(operands->unit)[index];
  default:
    return (mrb_value){index};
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
      mrb_ary_push(mrb, made, value);
  }
}

/* Makes the objects, which may refer to one another, and stores the registers.
 */
static void restore_registers(const exit_operands *operands,
                              const hf_exit *exit, mrb_callinfo *root) {
  const hf_virtual *const first = (const hf_virtual *)(exit + 1);
  const hf_virtual *object = first;
  for (uint32_t i = 0; i < exit->objects; ++i, object = next_virtual(object))
    operands->objects[i] = make_object(operands, object, root);
  object = first;
  for (uint32_t i = 0; i < exit->objects; ++i, object = next_virtual(object))
    fill_object(operands, object, operands->objects[i]);

  const placed_operand *registers = (const placed_operand *)object;
  for (uint32_t i = 0; i < exit->registers; ++i)
    root->stack[registers[i].place] = evaluate(operands, registers[i].operand);
}

/* Pushes the frames inlined at an exit that is not inside a call. */
static mrb_callinfo *push_frames(hf_unit *unit, const hf_exit *exit) {
  mrb_state *mrb = unit->mrb;
  const uint32_t depth = exit->at.depth;
  hf_make_room(mrb, depth, exit->extent, false);
  mrb_callinfo *root = mrb->c->ci;
  hf_write_frames(unit, &exit->at, root, 0);
  mrb->c->ci += depth;
  hf_hand_over(unit->state, HF_RESUME, exit->reasons);
  return root;
}

/* Finds the native function's callinfo below a call that has exited. */
static mrb_callinfo *find_frames(hf_unit *unit, const hf_exit *exit) {
  mrb_state *mrb = unit->mrb;
  mrb_callinfo *root =
      mrb->c->cibase + unit->state->pending.depth - 1 - exit->at.depth;
  hf_make_room(mrb, 0, root->stack + exit->extent - mrb->c->ci->stack, false);
  return root;
}

/* Hands the calling function's frames to the VM. The values that the descriptor
 * counts follow it. The collector is held off, since nothing roots them. */
mrb_value holdfast_exit(hf_unit *unit, const hf_exit *exit, ...) {
  mrb_value values[exit->values + 1];
  mrb_value objects[exit->objects + 1];
  va_list arguments;
  va_start(arguments, exit);
  for (uint32_t i = 0; i < exit->values; ++i)
    values[i] = va_arg(arguments, mrb_value);
  va_end(arguments);

  mrb_state *mrb = unit->mrb;
  hf_state *state = unit->state;
  const hf_pause pause = hf_pause_collector(mrb);
  mrb_callinfo *root = exit->reasons == HF_EXIT_CALL ? find_frames(unit, exit)
                                                     : push_frames(unit, exit);
  restore_registers(&(exit_operands){unit, values, objects}, exit, root);
  hf_resume_collector(mrb, pause);

  hf_pending *pending = &state->pending;
  pending->depth = root - mrb->c->cibase;
  if (exit->reasons == HF_EXIT_BREAK || exit->reasons == HF_EXIT_RETURN)
    hf_start_unwinding(state, exit->reasons == HF_EXIT_BREAK,
                       mrb->c->ci->stack[exit->result]);
  if (state->counting_exits && pending->reasons != HF_EXIT_CALL &&
      !pending->unwind_depth)
    hf_count_exit(unit, exit, root + exit->at.depth, pending->reasons);
  pending->reasons = HF_EXIT_CALL;
  return HF_EXITED;
}
