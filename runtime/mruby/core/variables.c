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

/* The same for a site that believes its cache only of a shape. */
HF_RARE mrb_value *holdfast_find_field(hf_unit *unit, uint32_t name,
                                       hf_slot_cache *cache, mrb_value holder) {
  hf_table *table = hf_has_ivars(holder) ? *hf_ivars(mrb_ptr(holder)) : NULL;
  if (table && !hf_is_shaped(mrb_ptr(holder)) && cache->symbol &&
      cache->slot < (uint32_t)table->size &&
      hf_table_keys(table)[cache->slot] == cache->symbol)
    return table->values + cache->slot;
  mrb_value *found = holdfast_find_variable(unit, name, cache, holder);
  if (cache->symbol)
    cache->layout = UINT64_MAX;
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

/* The shape that an object would have with one more ivar, if there is one
 * already. */
static const hf_shape *next_shape(const hf_unit *unit,
                                  const struct RBasic *object, mrb_sym name) {
  const hf_shape *next = hf_shape_of(unit->mrb, object)->children;
  while (next && next->last_name != name)
    next = next->sibling;
  return next && next->count <= HF_MOST_SHAPED ? next : NULL;
}

static inline bool extend_shape(hf_unit *unit, struct RBasic *object,
                                const hf_shape *next, mrb_value value) {
  hf_shaped *shaped =
      hf_try_reallocate(hf_heap_of(unit), *hf_ivars(object),
                        sizeof *shaped + sizeof value * next->count);
  if (!shaped)
    return false;
  shaped->shape = next;
  shaped->values[next->count - 1] = value;
  *hf_ivars(object) = (hf_table *)shaped;
  hf_write_barrier(unit, object, value);
  return true;
}

static bool has_shape(mrb_value object) {
  return HF_FINDS_VARIABLES && hf_is_shaped(mrb_ptr(object));
}

static bool add_ivar(hf_unit *unit, mrb_value object, mrb_sym name,
                     mrb_value value) {
  const hf_shape *next =
      has_shape(object) ? next_shape(unit, mrb_ptr(object), name) : NULL;
  return (next && extend_shape(unit, mrb_ptr(object), next, value)) ||
         hf_attempt(unit->mrb, set_ivar, &(assignment){object, name, value});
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

/* For an ivar that is likely to be new. The cache has the shape that it last
 * led to, unless that is all ones. */
bool holdfast_set_ivar(hf_unit *unit, mrb_value object, mrb_value value,
                       hf_slot_cache *cache, uint32_t name) {
  if (takes_ivars(object) && has_shape(object)) {
    const hf_shape *next = (const hf_shape *)cache->layout;
    if (cache->layout == UINT64_MAX ||
        next->parent != hf_shape_of(unit->mrb, mrb_ptr(object)))
      next = next_shape(unit, mrb_ptr(object), hf_symbol(unit, name));
    if (next && extend_shape(unit, mrb_ptr(object), next, value)) {
      cache->layout = (uintptr_t)next;
      return true;
    }
  }
  return hf_set_ivar(unit, object, hf_symbol(unit, name), value);
}

bool holdfast_add_global(hf_unit *unit, uint32_t name, mrb_value value) {
  return hf_attempt(
      unit->mrb, set_global,
      &(assignment){.name = hf_symbol(unit, name), .value = value});
}
