#include "example.h"
#include <mruby/string.h>

#define ACROSS(name, call)                                                     \
  char name(mrb_state *mrb, mrb_value text) {                                  \
    const char *bytes = RSTRING_PTR(text);                                     \
    call;                                                                      \
    return bytes[0];                                                           \
  }

ACROSS(harmless_file, example_count(mrb))
ACROSS(harmful_file, example_notify(mrb, text))
ACROSS(sealed_library, zip_level())
ACROSS(open_library, timer_run())

char late_in_other_file(mrb_state *mrb, mrb_value text) {
  return example_initial(mrb, RSTRING_PTR(text), text);
}

int is_ours(mrb_state *mrb, mrb_sym name) {
  return name == MRB_SYM(example) || name == MRB_IVSYM(example);
}
