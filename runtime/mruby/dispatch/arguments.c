/* OP_ENTER: putting a call's arguments where a method's parameters are. */

#include "dispatch/dispatch.h"

typedef struct {
  mrb_int required, optional, rest, post, positional;
  bool keywords;
} parameters;

/* The parameter `&nil`. */
enum { REFUSES_BLOCK = 1 << 23 };

static parameters decode(uint32_t signature) {
  parameters p = {.required = MRB_ASPEC_REQ(signature),
                  .optional = MRB_ASPEC_OPT(signature),
                  .rest = MRB_ASPEC_REST(signature),
                  .post = MRB_ASPEC_POST(signature),
                  .keywords =
                      MRB_ASPEC_KEY(signature) || MRB_ASPEC_KDICT(signature)};
  p.positional = p.required + p.optional + p.rest + p.post;
  return p;
}

static mrb_value new_array(hf_dispatch_state *state, const mrb_value *values,
                           mrb_int length) {
  struct RArray *array = hf_copy_values(&state->heap, values, length);
  return array ? mrb_obj_value(array)
               : mrb_ary_new_from_values(state->vm.mrb, length, values);
}

static mrb_int clamp(mrb_int value, mrb_int limit) {
  return value < 0 ? 0 : value > limit ? limit : value;
}

/* Returns how many optional parameters got an argument. */
static int place(hf_dispatch_state *state, const parameters *p,
                 const mrb_value *argv, mrb_int argc, mrb_value *placed) {
  const mrb_int post = clamp(argc - p->required, p->post);
  const mrb_int front = clamp(argc - post, p->required + p->optional);
  const mrb_int rest = p->rest ? argc - front - post : 0;
  for (mrb_int i = 0; i < p->positional; ++i)
    placed[i] = i < front ? argv[i] : mrb_nil_value();
  for (mrb_int i = 0; i < post; ++i)
    placed[p->positional - p->post + i] = argv[front + rest + i];
  if (p->rest)
    placed[p->required + p->optional] = new_array(state, argv + front, rest);
  return (int)clamp(front - p->required, p->optional);
}

/* Arranges the registers of the top frame, and returns how many optional
 * parameters got an argument. If it is left to the VM, as an error is, it
 * changes nothing and returns -1. */
int hf_arrange_arguments(hf_dispatch_state *state, uint32_t signature,
                         bool strict) {
  mrb_state *mrb = state->vm.mrb;
  mrb_callinfo *ci = mrb->c->ci;
  mrb_value *registers = ci->stack;
  const parameters p = decode(signature);
  const int last = hf_block_register(ci);
  const mrb_value block = registers[last];
  /* The library's iterators gather what they are given, and nothing else. */
  struct RArray *rest = (signature & ~MRB_ARGS_BLOCK()) == MRB_ARGS_REST() &&
                                !ci->nk && ci->n != HF_PACKED
                            ? hf_copy_values(&state->heap, registers + 1, ci->n)
                            : NULL;
  if (rest) {
    registers[1] = mrb_obj_value(rest);
    registers[2] = block;
    ci->n = 1;
    return 0;
  }
  mrb_value keywords = registers[last - 1];
  /* What method_missing gets in their place is for the VM to make sense of. */
  if (!HF_KEEPS_MISSING_KEYWORDS && ci->nk && !mrb_hash_p(keywords))
    return -1;
  const bool has_keywords =
      ci->nk && mrb_hash_p(keywords) && !mrb_hash_empty_p(mrb, keywords);
  const bool keywords_are_positional = has_keywords && !p.keywords;

  const bool packed = ci->n == HF_PACKED;
  mrb_int argc =
      (packed ? RARRAY_LEN(registers[1]) : ci->n) + keywords_are_positional;
  const bool miscounts_keywords = ci->nk && strict && hf_is_plain(signature) &&
                                  !packed &&
                                  (HF_IGNORES_PLAIN_KEYWORDS ||
                                   (HF_COUNTS_EMPTY_KEYWORDS && !has_keywords));
  if (miscounts_keywords || ((signature & REFUSES_BLOCK) && !mrb_nil_p(block)))
    return -1;
  if (strict &&
      (argc < p.required + p.post || (!p.rest && argc > p.positional)))
    return -1;

  const int arena = mrb_gc_arena_save(mrb);
  if (packed && keywords_are_positional)
    mrb_ary_push(mrb, registers[1], keywords);
  if (p.keywords && !has_keywords)
    keywords = mrb_hash_new(mrb);
  else if (MRB_ASPEC_KEY(signature) && !HF_SHARES_KEYWORDS)
    mrb_gc_protect(mrb, keywords = hf_copy_keywords(&state->core, keywords));
  const mrb_value *argv = packed ? RARRAY_PTR(registers[1]) : registers + 1;
  if (!strict && p.positional > 1 && argc == 1 && mrb_array_p(argv[0])) {
    argc = RARRAY_LEN(argv[0]);
    argv = RARRAY_PTR(argv[0]);
  }

  /* Allocating the rest is the last thing that can collect. */
  enum { MOST_PARAMETERS = 3 * 31 + 1 };
  mrb_value placed[MOST_PARAMETERS];
  const int optionals = place(state, &p, argv, argc, placed);
  for (mrb_int i = 0; i < p.positional; ++i)
    registers[1 + i] = placed[i];
  if (p.keywords)
    registers[1 + p.positional] = keywords;
  registers[1 + p.positional + p.keywords] = block;
  ci->n = p.positional;
  ci->nk =
      p.keywords && (has_keywords || HF_ALWAYS_COUNTS_KEYWORDS) ? HF_PACKED : 0;
  mrb_gc_arena_restore(mrb, arena);
  return optionals;
}
