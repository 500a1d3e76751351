/* The C functions that are YIELDING run their block without sending it `call`,
 * so a proc of the runtime's can stand in for it. */

#include "configure/experiment.h"
#include "vm/frames.h"

static const struct {
  const char *owner, *names;
  bool yields;
} rows[] = {
#define METHODS(type, list, clauses)                                           \
  {.owner = (type), .names = (list), clauses},
#define BUILTIN(id, type, list, clauses) METHODS(type, list, clauses)
#define YIELDING .yields = true
#include "abi/core_methods.def"
};

static mrb_value block(HF_UNUSED mrb_state *mrb, HF_UNUSED mrb_value self) {
  return mrb_fixnum_value(1);
}

static void try_method(mrb_state *mrb, mrb_sym name) {
  struct RClass *owner = mrb->array_class;
  if (!hf_describe_method(mrb_method_search_vm(mrb, &owner, name), name)
           .function)
    return;
  const mrb_value two = mrb_fixnum_value(2);
  mrb_funcall_with_block(mrb, mrb_assoc_new(mrb, two, two), name,
                         name == mrb_intern_lit(mrb, "initialize"), &two,
                         mrb_obj_value(mrb_proc_new_cfunc(mrb, block)));
  /* One that takes no block here has other errors. */
  EXPECT(!mrb->exc || mrb->exc->c != E_NOMETHOD_ERROR);
  mrb->exc = NULL;
}

static void experiment(mrb_state *mrb) {
  mrb_undef_method(mrb, mrb->proc_class, "call");
  for (size_t i = 0; i < HF_COUNT(rows); ++i)
    for (const char *name = rows[i].names; rows[i].yields && *name;) {
      EXPECT(!strcmp(rows[i].owner, "Array"));
      const size_t length = strcspn(name, " ");
      try_method(mrb, mrb_intern(mrb, name, length));
      name += length + (name[length] == ' ');
    }
}
