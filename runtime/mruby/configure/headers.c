/* Compiles only if HF_EXPRESSION, a row of headers.def, does. */

#include "vm/headers.h"

void ask(mrb_state *mrb, mrb_callinfo *ci, struct RBasic *object,
         mrb_method_t method) {
  (void)mrb, (void)ci, (void)object, (void)method;
#ifdef HF_EXPRESSION
  (void)(HF_EXPRESSION);
#endif
}
