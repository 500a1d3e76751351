/* Instructions that can raise or run Ruby without being a send. */

#include "core/arithmetic.h"
#include "core/indexing.h"
#include "dispatch/dispatch.h"

static mrb_value perform_action(hf_dispatch_state *state, const void *context,
                                const mrb_value *values) {
  const enum hf_operation operation = *(const enum hf_operation *)context;
  if (operation == HF_OP_HASH_GET)
    return hf_get_by_key(state, values[0], values[1]);
  if (operation != HF_OP_HASH_SET || !mrb_hash_p(values[0]))
    return hf_perform(state->vm.mrb, operation, values[0], values[1],
                      values[2]);
  hf_set_by_key(state, values[0], values[1], values[2]);
  return values[0];
}

static mrb_value operate(hf_unit *unit, const hf_call_site *site,
                         enum hf_operation operation, mrb_value a, mrb_value b,
                         mrb_value c) {
  mrb_state *mrb = unit->mrb;
  struct mrb_context *context = mrb->c;
  const uint32_t depth = site->at.depth;
  hf_prepare_frames(unit, &site->at, context->ci);
  context->ci += depth;
  /* Anything that calls back into Ruby overwrites this. */
  context->ci[1].stack = NULL;

  const size_t live = mrb->gc.live;
  const int arena = mrb_gc_arena_save(mrb);
  mrb_gc_protect(mrb, a);
  mrb_gc_protect(mrb, b);
  mrb_gc_protect(mrb, c);
  const mrb_value values[] = {a, b, c};
  const mrb_value result =
      site->flags & HF_CALL_PROTECTED
          ? hf_run_protected(hf_dispatch_of(unit),
                             context->ci - context->cibase + 1, perform_action,
                             &operation, values)
          : perform_action(hf_dispatch_of(unit), &operation, values);
  mrb_gc_arena_restore(mrb, arena);
  if (mrb_undef_p(result))
    return result;
  hf_weigh_result(hf_heap_of(unit), result, live);
  if (context->ci[1].stack)
    hf_synchronize(hf_lookup_of(unit));
  context->ci -= depth;
  unit->written_frame = site->at.frame;
  return result;
}

/* Exits only if the site is protected. */
mrb_value holdfast_operate(hf_unit *unit, const hf_call_site *site, mrb_value a,
                           mrb_value b, mrb_value c) {
  struct RArray *copy =
      site->operation == HF_OP_SPLAT && mrb_array_p(a)
          ? hf_copy_values(hf_heap_of(unit), RARRAY_PTR(a), RARRAY_LEN(a))
          : NULL;
  return copy ? mrb_obj_value(copy)
              : operate(unit, site, site->operation, a, b, c);
}

/* An arithmetic or comparison instruction. */
mrb_value holdfast_operator(hf_unit *unit, const hf_call_site *site,
                            mrb_value a, mrb_value b) {
  const mrb_value nil = mrb_nil_value();
  if (hf_operate_on_fixnums(site->operation, &a, b))
    return a;
  if (site->operation == HF_OP_EQUAL && hf_is_equal_at_sight(a, b))
    return mrb_bool_value(hf_same(a, b));
  if (site->operation == HF_OP_ADD && mrb_string_p(a) && mrb_string_p(b)) {
    struct RString *sum = hf_join_strings(unit, a, b);
    if (sum)
      return mrb_obj_value(sum);
  }
  if (!hf_needs_no_method(site->operation, a, b))
    return holdfast_send(unit, site, a, b, nil, nil);
  const mrb_value result =
      holdfast_operate_on_floats(unit, a, b, site->operation);
  return mrb_undef_p(result) ? operate(unit, site, site->operation, a, b, nil)
                             : result;
}

static mrb_value string_index(hf_unit *unit, const hf_call_site *site,
                              mrb_value string, mrb_value index) {
  const mrb_value part = hf_index_string(hf_core_of(unit), string, index);
  return mrb_undef_p(part) ? operate(unit, site, HF_OP_STRING_INDEX, string,
                                     index, mrb_nil_value())
                           : part;
}

/* OP_SETIDX, where that is more than a send. */
mrb_value holdfast_set_index(hf_unit *unit, const hf_call_site *site,
                             mrb_value receiver, mrb_value index,
                             mrb_value value) {
  const enum hf_operation operation =
      hf_choose_assignment(unit, receiver, index, value);
  if (operation == HF_OP_NONE)
    return holdfast_send(unit, site, receiver, index, value, mrb_nil_value());
  if (hf_assign_quickly(unit, operation, receiver, index, value))
    return value;
  const mrb_value result =
      operate(unit, site, operation, receiver, index, value);
  return mrb_undef_p(result) ? result : value;
}

/* OP_GETIDX, which likewise looks for no method in its common cases. */
mrb_value holdfast_index(hf_unit *unit, const hf_call_site *site,
                         mrb_value receiver, mrb_value index) {
  const mrb_value nil = mrb_nil_value();
  switch (hf_choose_indexing(unit, receiver, index,
                             site->operation != HF_OP_STRING_INDEX)) {
  case HF_OP_ARRAY_GET:
    return mrb_ary_entry(receiver, mrb_integer(index));
  case HF_OP_STRING_INDEX:
    return string_index(unit, site, receiver, index);
  case HF_OP_HASH_GET: {
    const mrb_value value = holdfast_hash_lookup(unit, receiver, index);
    return mrb_undef_p(value)
               ? operate(unit, site, HF_OP_HASH_GET, receiver, index, nil)
               : value;
  }
  default:
    return holdfast_send(unit, site, receiver, index, nil, nil);
  }
}
