/* Keeping the stubs out of the way of a code_fetch_hook that stays set.
 *
 * A stub that runs under a hook is bypassed from then on, so the VM runs the
 * bytecode that mrbc made. Any stub that later runs with no hook restores them
 * all.
 *
 * The hook has seen that stub's instructions by then. So that a quota counts
 * what it would in the VM, as many of the following ones are kept from it. They
 * are never the first of a line, which a debugger needs. */

#include "dispatch/dispatch.h"

#include <mruby/debug.h>

enum { ENTRY_STUBS = 1, LOOP_STUBS = 2 };
enum { DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS };

static uint8_t *after_number(uint8_t *digits) {
  while (*digits++ & MORE_DIGITS)
    ;
  return digits;
}

/* The table has pairs of LEB128 differences, of pc and of line, and the first
 * is for pc 0. A number keeps its length, since it never exceeds what it was.
 */
static void move_lines(const mrb_irep *irep, int distance) {
  const mrb_irep_debug_info_file *file =
      irep->debug_info ? irep->debug_info->files[0] : NULL;
  if (!file)
    return;
  uint8_t *table = (uint8_t *)file->lines.packed_map;
  uint8_t *digits = after_number(after_number(table));
  if (digits == table + file->line_entry_count)
    return;
  const uint8_t *end = after_number(digits);
  uint32_t pc = distance;
  for (int i = 0; digits + i < end; ++i)
    pc += (uint32_t)digits[i] % MORE_DIGITS << DIGIT_BITS * i;
  for (; digits < end; ++digits, pc >>= DIGIT_BITS)
    *digits = (*digits & MORE_DIGITS) | pc % MORE_DIGITS;
}

static bool can_move_lines(const mrb_irep *irep) {
  const mrb_irep_debug_info *lines = irep->debug_info;
  return !lines || (lines->flen == 1 &&
                    lines->files[0]->line_type == mrb_debug_line_packed_map);
}

/* Bypasses or restores one kind of stub. Every instruction stays where it is,
 * so no frame needs to know. */
static void toggle_stubs(hf_irep *native, unsigned kind) {
  const hf_code *code = native->code;
  const hf_detour *detours =
      (const hf_detour *)(native->unit->program->table + code->detours);
  native->bypassed ^= kind;
  for (uint32_t i = 0; i < code->detour_count; ++i)
    if (detours[i].is_loop == (kind == LOOP_STUBS)) {
      mrb_code *operand = (mrb_code *)native->start + detours[i].operand;
      operand[0] ^= detours[i].change >> 8;
      operand[1] ^= detours[i].change & 0xff;
    }
  if (kind == ENTRY_STUBS && code->plain_entry &&
      can_move_lines(&native->irep)) {
    const int distance =
        (native->bypassed & kind ? 1 : -1) * (int)code->plain_entry;
    native->irep.iseq += distance;
    native->irep.ilen -= distance;
    move_lines(&native->irep, -distance);
  }
}

void hf_restore_stubs(hf_dispatch_state *state) {
  for (; state->bypassed; state->bypassed = state->bypassed->next_bypassed)
    for (unsigned kind = ENTRY_STUBS; kind <= LOOP_STUBS; ++kind)
      if (state->bypassed->bypassed & kind)
        toggle_stubs(state->bypassed, kind);
}

#if HF_HAS_HOOK

static bool swap_hook(mrb_state *mrb, hf_hook *old, hf_hook *replacement) {
  return __atomic_compare_exchange_n(&mrb->code_fetch_hook, &old, replacement,
                                     false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* Stands in for the hook until the debt is paid. */
static void pay_debt(mrb_state *mrb, const mrb_irep *irep, const mrb_code *pc,
                     mrb_value *registers) {
  hf_debt *debt = &hf_find_dispatch(mrb)->debt;
  bool is_hidden = debt->is_in_stub;
  if (!is_hidden) {
    const int32_t line = mrb_debug_get_line(mrb, irep, pc - irep->iseq);
    is_hidden = debt->count && irep == debt->irep && line == debt->line;
    debt->count -= is_hidden;
    debt->irep = irep;
    debt->line = line;
  }
  debt->is_in_stub = false;
  if (!debt->count)
    swap_hook(mrb, pay_debt, debt->hook);
  if (!is_hidden)
    debt->hook(mrb, irep, pc, registers);
}

/* Returns false if there is no hook of the host's after all. */
static bool run_up_debt(hf_dispatch_state *state, const hf_irep *native,
                        const mrb_code *pc, bool jump_follows) {
  enum { STUB_INSTRUCTIONS = 3 };
  mrb_state *mrb = state->vm.mrb;
  hf_debt *debt = &state->debt;
  hf_hook *hook = __atomic_load_n(&mrb->code_fetch_hook, __ATOMIC_SEQ_CST);
  if (!hook || hf_is_interrupt(hook) || !swap_hook(mrb, hook, pay_debt))
    return false;
  if (hook != pay_debt)
    *debt = (hf_debt){.hook = hook};
  debt->count += STUB_INSTRUCTIONS;
  debt->is_in_stub = jump_follows;
  debt->irep = &native->irep;
  debt->line = mrb_debug_get_line(mrb, debt->irep, pc - 1 - debt->irep->iseq);
  return true;
}

/* Called by a stub in the frame `ci` that does not enter native code. */
void hf_hide_stub(hf_dispatch_state *state, const mrb_callinfo *ci,
                  bool at_loop) {
  hf_irep *native = (hf_irep *)hf_native_irep(ci->proc);
  const bool is_detour = at_loop || MRB_ASPEC_OPT(native->code->signature);
  if (!run_up_debt(state, native, ci->pc,
                   is_detour || native->code->plain_entry))
    return;
  /* What the host calls keeps its first stub, to notice when the hook has gone.
   * So does all, if another task may be in the middle of that stub. */
  const unsigned kind = at_loop ? LOOP_STUBS : ENTRY_STUBS;
  if ((native->bypassed & kind) ||
      (!at_loop && (HF_IS_PREEMPTIVE || ci <= state->vm.mrb->c->cibase + 1)))
    return;
  if (!native->bypassed) {
    native->next_bypassed = state->bypassed;
    state->bypassed = native;
  }
  toggle_stubs(native, kind);
}

#else

void hf_hide_stub(HF_UNUSED hf_dispatch_state *state,
                  HF_UNUSED const mrb_callinfo *ci, HF_UNUSED bool at_loop) {}

#endif
