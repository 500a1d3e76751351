/* The classes whose instances OP_GETIDX and OP_SETIDX serve without a send. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_INDEXING_H
#define HOLDFAST_RUNTIME_MRUBY_VM_INDEXING_H

#include "vm/vm.h"

/* Each is a member of mrb_state. Where the VM watches [] and []=, it is null
 * for as long as the method is redefined. */
#if HF_WATCHES_INDEXING
#define HF_INDEXED_ARRAYS idx_class[MRB_IDX_OP_ARY_AREF]
#define HF_INDEXED_HASHES idx_class[MRB_IDX_OP_HASH_AREF]
#define HF_INDEXED_STRINGS idx_class[MRB_IDX_OP_STR_AREF]
#define HF_ASSIGNED_ARRAYS idx_class[MRB_IDX_OP_ARY_ASET]
#define HF_ASSIGNED_HASHES idx_class[MRB_IDX_OP_HASH_ASET]
#else
#define HF_INDEXED_ARRAYS array_class
#define HF_INDEXED_HASHES hash_class
#define HF_INDEXED_STRINGS string_class
#define HF_ASSIGNED_ARRAYS array_class
#define HF_ASSIGNED_HASHES hash_class
#endif

static inline bool hf_assigns_strings(const mrb_state *mrb,
                                      const struct RClass *class_) {
#if HF_ASSIGNS_CHARACTERS
  return class_ == mrb->idx_class[MRB_IDX_OP_STR_ASET];
#else
  (void)mrb, (void)class_;
  return false;
#endif
}

#endif
