/* The function by which a Hash places its keys can be called. */

#include "configure/experiment.h"
#include "vm/hashes.h"

static void experiment(mrb_state *mrb) {
  EXPECT(hf_hash_code(mrb, mrb_fixnum_value(1)) !=
         hf_hash_code(mrb, mrb_fixnum_value(2)));
}
