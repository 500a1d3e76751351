/* Prints the value of a program: the bytecode in the file that is named, or the
 * compiled library that HF_LOAD loads. */

#include "vm/vm.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef HF_LOAD
mrb_value HF_LOAD(mrb_state *);
#endif

static mrb_value evaluate(mrb_state *mrb, const char *path) {
#ifdef HF_LOAD
  return HF_LOAD(mrb);
#else
  FILE *file = fopen(path, "rb");
  if (!file)
    exit(EXIT_FAILURE);
  const mrb_value value = mrb_load_irep_file(mrb, file);
  fclose(file);
  return value;
#endif
}

int main(int argc, char **argv) {
  mrb_state *mrb = mrb_open();
  if (!mrb)
    return EXIT_FAILURE;
  mrb_define_global_const(mrb, "CALL_LEVEL_MAX",
                          mrb_fixnum_value(MRB_CALL_LEVEL_MAX));
  const mrb_value value = evaluate(mrb, argv[argc - 1]);
  const bool has_failed = mrb->exc;
  if (has_failed)
    mrb_print_error(mrb);
  else
    fputs(mrb_string_cstr(mrb, mrb_obj_as_string(mrb, value)), stdout);
  mrb_close(mrb);
  return has_failed;
}
