/* This file is compiled apart: as C++ if mruby's errors are C++ exceptions. */

#include "vm/try.h"

#include <mruby/throw.h>

bool hf_try(mrb_state *mrb, hf_work *work, void *context) {
  struct mrb_jmpbuf *const outer = mrb->jmp;
  struct mrb_jmpbuf inner;
  /* clang-format off */
  MRB_TRY(&inner) {
    mrb->jmp = &inner;
    work(mrb, context);
  } MRB_CATCH(&inner) {
    mrb->jmp = outer;
    return false;
  } MRB_END_EXC(&inner);
  /* clang-format on */
  mrb->jmp = outer;
  return true;
}

void hf_throw(mrb_state *mrb) { MRB_THROW(mrb->jmp); }
