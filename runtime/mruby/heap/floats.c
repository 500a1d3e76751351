/* Boxing and unboxing the Floats that compiled code cannot. */

#include "heap/heap.h"

/* Replaces the bits of a Float by its word. */
void hf_box_float(mrb_state *mrb, void *word) {
  double number;
  memcpy(&number, word, sizeof number);
  *(mrb_value *)word = mrb_float_value(mrb, number);
}

/* For a Float that compiled code cannot box by itself. Returns nil if it needs
 * the heap while a collection is due, or memory is short. */
HF_RARE mrb_value holdfast_box_float(hf_unit *unit, uint64_t bits) {
  const mrb_gc *gc = &unit->mrb->gc;
  mrb_value boxed;
  memcpy(&boxed, &bits, sizeof bits);
  return hf_attempt(unit->mrb, hf_box_float, &boxed) &&
                 (mrb_immediate_p(boxed) || !hf_is_due(hf_heap_of(unit)) ||
                  gc->disabled || (hf_heap_of(unit)->stress & HF_STRESS_GC))
             ? boxed
             : mrb_nil_value();
}

HF_RARE uint64_t holdfast_unbox_float(mrb_value value) {
  const double number = mrb_float_p(value) ? hf_float(value) : 0;
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}
