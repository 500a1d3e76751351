/* What OP_GETIDX and OP_SETIDX do without a send. */

#ifndef HOLDFAST_RUNTIME_MRUBY_CORE_INDEXING_H
#define HOLDFAST_RUNTIME_MRUBY_CORE_INDEXING_H

#include "core/core.h"

static inline bool hf_selects_characters(mrb_value index) {
  return mrb_integer_p(index) || mrb_string_p(index) || mrb_range_p(index);
}

/* HF_OP_NONE for a send. `is_first` says that the instruction is OP_GETIDX0. */
static inline enum hf_operation hf_choose_indexing(const hf_unit *unit,
                                                   mrb_value receiver,
                                                   mrb_value index,
                                                   bool is_first) {
  const mrb_state *mrb = unit->mrb;
  const struct RClass *class_ = hf_class_of(unit, receiver);
  if (HF_INDEXES_EXACT_CLASSES && class_ != mrb->HF_INDEXED_ARRAYS &&
      class_ != mrb->HF_INDEXED_HASHES && class_ != mrb->HF_INDEXED_STRINGS)
    return HF_OP_NONE;
  if (mrb_array_p(receiver) && mrb_integer_p(index))
    return HF_OP_ARRAY_GET;
  if (mrb_hash_p(receiver))
    return HF_OP_HASH_GET;
  return mrb_string_p(receiver) && hf_selects_characters(index) &&
                 (!is_first || HF_INDEXES_FIRST_CHARACTER ||
                  HF_WATCHES_INDEXING)
             ? HF_OP_STRING_INDEX
             : HF_OP_NONE;
}

static inline enum hf_operation hf_choose_assignment(const hf_unit *unit,
                                                     mrb_value receiver,
                                                     mrb_value index,
                                                     mrb_value value) {
  const mrb_state *mrb = unit->mrb;
  const struct RClass *class_ = hf_class_of(unit, receiver);
  if (!HF_INDEXES_EXACT_CLASSES)
    return HF_OP_NONE;
  if (class_ == mrb->HF_ASSIGNED_ARRAYS && mrb_array_p(receiver) &&
      mrb_integer_p(index))
    return HF_OP_ARRAY_SET;
  if (hf_assigns_strings(mrb, class_) && mrb_string_p(receiver) &&
      mrb_string_p(value) && hf_selects_characters(index))
    return HF_OP_STRING_SET;
  return class_ == mrb->HF_ASSIGNED_HASHES && mrb_hash_p(receiver)
             ? HF_OP_HASH_SET
             : HF_OP_NONE;
}

/* Does that assignment, unless it could raise, collect or run Ruby. */
static inline bool hf_assign_quickly(hf_unit *unit, enum hf_operation operation,
                                     mrb_value receiver, mrb_value index,
                                     mrb_value value) {
  return operation == HF_OP_ARRAY_SET
             ? hf_array_store(unit, mrb_ary_ptr(receiver), mrb_integer(index),
                              value)
             : operation == HF_OP_HASH_SET &&
                   hf_hash_store(hf_core_of(unit), receiver, index, value);
}

#endif
