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
  mrb_value *found =
      object ? hf_recall_ivar(hf_core_of(unit), object, symbol) : NULL;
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

/* Gives an object the shape that has one more ivar, if there is one already.
 * Returns the ivar's place, which must be filled at once. */
static mrb_value *extend_shape(hf_unit *unit, struct RBasic *object,
                               mrb_sym name) {
  hf_shaped *shaped = (hf_shaped *)*hf_ivars(object);
  const hf_shape *next =
      (shaped ? shaped->shape : hf_empty_shape(unit->mrb))->children;
  while (next && next->last_name != name)
    next = next->sibling;
  if (!next || next->count > HF_MOST_SHAPED ||
      !(shaped = hf_try_reallocate(hf_heap_of(unit), shaped,
                                   sizeof *shaped +
                                       sizeof(mrb_value) * next->count)))
    return NULL;
  shaped->shape = next;
  *hf_ivars(object) = (hf_table *)shaped;
  return &shaped->values[next->count - 1];
}

static bool add_ivar(hf_unit *unit, mrb_value object, mrb_sym name,
                     mrb_value value) {
  mrb_value *place = HF_FINDS_VARIABLES && hf_is_shaped(mrb_ptr(object))
                         ? extend_shape(unit, mrb_ptr(object), name)
                         : NULL;
  if (!place)
    return hf_attempt(unit->mrb, set_ivar, &(assignment){object, name, value});
  *place = value;
  hf_write_barrier(unit, mrb_ptr(object), value);
  return true;
}

static bool takes_ivars(mrb_value object) {
  return hf_has_ivars(object) && !mrb_frozen_p(mrb_basic_ptr(object));
}

/* Returns false if the VM must do it, as do the next two. */
bool hf_set_ivar(hf_unit *unit, mrb_value object, mrb_sym name,
                 mrb_value value) {
  if (!takes_ivars(object))
    return false;
  mrb_value *place = HF_FINDS_VARIABLES ? hf_recall_ivar(hf_core_of(unit),
                                                         mrb_ptr(object), name)
                                        : NULL;
  if (!place)
    return add_ivar(unit, object, name, value);
  *place = value;
  hf_write_barrier(unit, mrb_ptr(object), value);
  return true;
}

/* The object lacks the ivar, unless compiled code cannot find any. */
bool holdfast_add_ivar(hf_unit *unit, uint32_t name, mrb_value object,
                       mrb_value value) {
  return takes_ivars(object) &&
         add_ivar(unit, object, hf_symbol(unit, name), value);
}

bool holdfast_add_global(hf_unit *unit, uint32_t name, mrb_value value) {
  return hf_attempt(
      unit->mrb, set_global,
      &(assignment){.name = hf_symbol(unit, name), .value = value});
}
