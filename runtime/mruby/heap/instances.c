/* Making a plain object with its instance variables already in place. */

#include "heap/cells.h"

typedef struct {
  hf_unit *unit;
  const hf_fields *fields;
} allocation;

/* Has mruby assign the ivars in order, and fills their cache. */
static void learn_layout(mrb_state *mrb, void *data) {
  hf_unit *unit = ((const allocation *)data)->unit;
  const hf_fields *fields = ((const allocation *)data)->fields;
  uint32_t *layout = hf_cache_at(unit, fields->cache);
  const uint32_t *names = unit->table + fields->names;
  struct RObject *sample =
      (struct RObject *)mrb_obj_alloc(mrb, MRB_TT_OBJECT, mrb->object_class);
  /* Without a class, ObjectSpace passes it by. */
  sample->c = NULL;
  for (uint32_t i = 0; i < fields->count; ++i)
    mrb_obj_iv_set(mrb, sample, hf_symbol(unit, names[i]), mrb_nil_value());

  const hf_table *table = *hf_ivars(sample);
  if (HF_HAS_SHAPES) {
    memcpy(layout, table, sizeof(hf_shape *));
    return;
  }
  layout[0] = true;
  memcpy(layout + 1, hf_table_keys(table),
         sizeof(mrb_sym) *
             (HF_SORTS_TABLES ? fields->count : fields->capacity));
  for (uint32_t i = 0; i < fields->count; ++i)
    layout[1 + fields->capacity + i] =
        hf_table_find(table, hf_symbol(unit, names[i]));
}

static inline void *new_shaped(hf_heap_state *state, const hf_fields *fields,
                               const uint32_t *layout) {
  hf_shaped *shaped = hf_try_reallocate(
      state, NULL, sizeof *shaped + sizeof(mrb_value) * fields->count);
  return shaped ? memcpy(shaped, layout, sizeof *shaped) : NULL;
}

static inline hf_table *new_table(hf_heap_state *state, const hf_fields *fields,
                                  const uint32_t *layout) {
  const uint32_t capacity = fields->capacity;
  mrb_value *values = hf_try_reallocate(
      state, NULL, capacity * (sizeof(mrb_value) + sizeof(mrb_sym)));
  hf_table *table =
      values ? hf_try_reallocate(state, NULL, sizeof *table) : NULL;
  if (!table) {
    mrb_free(state->vm.mrb, values);
    return NULL;
  }
  *table = (hf_table){(int)fields->count, (int)capacity, values};
  for (uint32_t i = 0; i < capacity; i += 4)
    memcpy(hf_table_keys(table) + i, layout + 1 + i, 4 * sizeof(mrb_sym));
  return table;
}

/* The caller must store the values of the ivars at once. */
struct RObject *holdfast_new_object(hf_unit *unit, const hf_fields *fields,
                                    struct RClass *class_) {
  hf_heap_state *state = hf_heap_of(unit);
  uint32_t *layout = hf_cache_at(unit, fields->cache);
  if (HF_UNLIKELY(fields->count && !(layout[0] | layout[1])) &&
      !hf_attempt(unit->mrb, learn_layout, &(allocation){unit, fields})) {
    state->is_short_of_memory = true;
    return NULL;
  }
  if (!hf_can_allocate(state))
    return NULL;
  hf_table *ivars = NULL;
  if (fields->count &&
      !(ivars = HF_HAS_SHAPES ? new_shaped(state, fields, layout)
                              : new_table(state, fields, layout)))
    return NULL;
  struct RObject *object = hf_take_cell(state, MRB_TT_OBJECT, class_, 0);
  *hf_ivars(object) = ivars;
  return object;
}

/* A copy of an object that has a shape. */
struct RObject *hf_copy_shaped(hf_heap_state *state,
                               const struct RBasic *object) {
  const hf_shaped *own = (const hf_shaped *)*hf_ivars(object);
  const size_t size =
      own ? sizeof *own + sizeof(mrb_value) * own->shape->count : 0;
  void *ivars = NULL;
  if (!hf_can_allocate(state) ||
      (own && !(ivars = hf_try_reallocate(state, NULL, size))))
    return NULL;
  struct RObject *copy = hf_take_cell(state, MRB_TT_OBJECT, object->c, 0);
  *hf_ivars(copy) = own ? memcpy(ivars, own, size) : NULL;
  return copy;
}
