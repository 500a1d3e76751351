/* The slow paths of instance variables and globals. */

#include "core/core.h"

/* Finds a variable whose cached slot was wrong. A table is told from a shape by
 * the holder, which is undef for the table of globals. */
HF_RARE mrb_value *holdfast_find_variable(hf_unit *unit, uint32_t name,
                                          hf_slot_cache *cache,
                                          mrb_value holder) {
  const mrb_sym symbol = hf_symbol(unit, name);
  const struct RObject globals = {.tt = MRB_TT_MODULE,
                                  .iv = unit->mrb->globals};
  const struct RBasic *object = mrb_undef_p(holder)
                                    ? (const struct RBasic *)&globals
                                : hf_has_ivars(holder) ? mrb_ptr(holder)
                                                       : NULL;
  mrb_value *found = object ? hf_find_ivar(object, symbol) : NULL;
  if (!found)
    return (mrb_value *)&unit->missing;
  const hf_table *table = *hf_ivars(object);
  const bool shaped = hf_is_shaped(object);
  cache->slot = (uint32_t)(found - (shaped ? ((const hf_shaped *)table)->values
                                           : table->values));
  cache->symbol = shaped ? 0 : symbol;
  memcpy(&cache->layout, table, sizeof cache->layout);
  return found;
}

/* These two are for where compiled code cannot find a variable by itself. */
mrb_value holdfast_get_ivar(hf_unit *unit, uint32_t name, mrb_value object) {
  return mrb_iv_get(unit->mrb, object, hf_symbol(unit, name));
}

mrb_value holdfast_get_global(hf_unit *unit, uint32_t name) {
  return mrb_gv_get(unit->mrb, hf_symbol(unit, name));
}

typedef struct {
  mrb_value object;
  mrb_sym name;
  mrb_value value;
} assignment;

static void set_ivar(mrb_state *mrb, void *data) {
  const assignment *to = data;
  mrb_obj_iv_set(mrb, mrb_obj_ptr(to->object), to->name, to->value);
}

static void set_global(mrb_state *mrb, void *data) {
  const assignment *to = data;
  mrb_gv_set(mrb, to->name, to->value);
}

/* Returns false if the VM must do it, as do the next two. */
bool hf_add_ivar(mrb_state *mrb, mrb_value object, mrb_sym name,
                 mrb_value value) {
  return hf_has_ivars(object) && !mrb_frozen_p(mrb_basic_ptr(object)) &&
         hf_attempt(mrb, set_ivar, &(assignment){object, name, value});
}

bool holdfast_add_ivar(hf_unit *unit, uint32_t name, mrb_value object,
                       mrb_value value) {
  return hf_add_ivar(unit->mrb, object, hf_symbol(unit, name), value);
}

bool holdfast_add_global(hf_unit *unit, uint32_t name, mrb_value value) {
  return hf_attempt(
      unit->mrb, set_global,
      &(assignment){.name = hf_symbol(unit, name), .value = value});
}
