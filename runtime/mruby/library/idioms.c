/* Whether those of the library's Ruby methods whose work the runtime does are
 * written as it expects. One that is not is run like any other. */

#include "library/library.h"

#include <mruby/opcode.h>

static bool has_code_at(const mrb_irep *irep, size_t offset,
                        const mrb_code *code, size_t size) {
  return offset + size <= irep->ilen &&
         !memcmp(irep->iseq + offset, code, size);
}

static bool is_named(mrb_state *mrb, mrb_sym symbol, const char *name) {
  return symbol == mrb_intern_check_cstr(mrb, name);
}

/* It gathers its arguments, sends allocate, keeps the object in its first
 * register, and sends initialize from its second. */
bool hf_is_usual_new(mrb_state *mrb, const mrb_irep *irep) {
  // clang-format off
  static const mrb_code start[] = {OP_ENTER, 0, 0x10, 3};
  static const mrb_code allocate[] = {OP_SSEND, 4, 0, 0};
  static const mrb_code allocate_on_self[] = {OP_LOADSELF, 4, OP_SEND, 4, 0, 0};
  static const mrb_code end[] = {OP_MOVE, 0, 4,
                                 OP_MOVE, 4, 3,
                                 OP_MOVE, 3, 2,
                                 OP_MOVE, 2, 1,
                                 OP_SSENDB, 1, 1, 0xff,
                                 OP_RETURN, 0};
  // clang-format on
  const size_t middle =
      has_code_at(irep, sizeof start, allocate, sizeof allocate)
          ? sizeof allocate
          : sizeof allocate_on_self;
  return has_code_at(irep, 0, start, sizeof start) &&
         (middle == sizeof allocate ||
          has_code_at(irep, sizeof start, allocate_on_self, middle)) &&
         has_code_at(irep, sizeof start + middle, end, sizeof end) &&
         irep->ilen == sizeof start + middle + sizeof end &&
         is_named(mrb, irep->syms[0], "allocate") &&
         is_named(mrb, irep->syms[1], "initialize");
}

bool hf_is_usual_call(mrb_state *mrb, const mrb_irep *irep) {
  (void)mrb;
  return irep->ilen == 1 && irep->iseq[0] == OP_CALL;
}

/* It compares self with its one argument, and sends nothing else. */
bool hf_is_usual_not_equal(mrb_state *mrb, const mrb_irep *irep) {
  static const mrb_code start[] = {OP_ENTER, 4, 0, 0, OP_EQ, 0};
  (void)mrb;
  return has_code_at(irep, 0, start, sizeof start) && !irep->syms;
}

/* It sends <=>, and asks only whether the answer is 0. */
bool hf_is_usual_equal(mrb_state *mrb, const mrb_irep *irep) {
  return irep->slen && is_named(mrb, irep->syms[0], "<=>") &&
         (irep->slen == 1 ||
          (irep->slen == 2 && is_named(mrb, irep->syms[1], "equal?")));
}

/* It makes a lambda, which sends __send__ and nothing else. */
bool hf_is_usual_to_proc(mrb_state *mrb, const mrb_irep *irep) {
  return !irep->slen && irep->rlen == 1 && irep->reps[0]->slen == 1 &&
         is_named(mrb, irep->reps[0]->syms[0], "__send__");
}

/* Whether it and its blocks name nothing else. The list ends with null. */
static bool names_only(mrb_state *mrb, const mrb_irep *irep,
                       const char *const *names) {
  for (int i = 0; i < irep->slen; ++i) {
    const char *const *name = names;
    while (*name && !is_named(mrb, irep->syms[i], *name))
      ++name;
    if (!*name)
      return false;
  }
  for (int i = 0; i < irep->rlen; ++i)
    if (!names_only(mrb, irep->reps[i], names))
      return false;
  return true;
}

/* These two send only what core/keys.c knows of. */
bool hf_is_usual_hash(mrb_state *mrb, const mrb_irep *irep) {
  return names_only(mrb, irep,
                    (const char *[]){"hash", "each", "__update_hash",
                                     "__method_recursive?", NULL});
}

bool hf_is_usual_each(mrb_state *mrb, const mrb_irep *irep) {
  return names_only(
      mrb, irep,
      (const char *[]){"each", "to_enum", "length", "[]", "call", NULL});
}
