/* The private layout of instance variables, constants and globals. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_TABLES_H
#define HOLDFAST_RUNTIME_MRUBY_VM_TABLES_H

#include "vm/heap.h"

/* A table of ivars, constants or globals: `capacity` values, then as many
 * symbols, which are placed by open addressing or else sorted. */
typedef struct {
  int size, capacity;
  mrb_value *values;
} hf_table;

static inline mrb_sym *hf_table_keys(const hf_table *table) {
  return (mrb_sym *)(table->values + table->capacity);
}

typedef void hf_key_visitor(void *context, const mrb_sym *key);

static inline int hf_search_sorted(const hf_table *table, mrb_sym symbol,
                                   hf_key_visitor *visit, void *context) {
  const mrb_sym *keys = hf_table_keys(table);
  int low = 0;
  for (int high = table->size; low != high;) {
    const int middle = (low + high) / 2;
    if (keys[middle] == symbol)
      return middle;
    if (keys[middle] < symbol)
      low = middle + 1;
    else
      high = middle;
  }
  if (visit && low)
    visit(context, &keys[low - 1]);
  if (visit && low < table->size)
    visit(context, &keys[low]);
  return -1;
}

/* The slot that holds the symbol, or -1. A visitor, if there is one, is then
 * shown the keys that prove it absent. */
static inline int hf_table_search(const hf_table *table, mrb_sym symbol,
                                  hf_key_visitor *visit, void *context) {
  if (!table || !table->capacity)
    return -1;
  if (HF_SORTS_TABLES)
    return hf_search_sorted(table, symbol, visit, context);
  const mrb_sym *keys = hf_table_keys(table);
  uint32_t slot =
      (symbol ^ (symbol << 2) ^ (symbol >> 2)) & (table->capacity - 1);
  for (int left = table->capacity; left; --left) {
    if (keys[slot] && keys[slot] == symbol)
      return (int)slot;
    if (visit)
      visit(context, &keys[slot]);
    if (!keys[slot])
      break;
    slot = (slot + 1) & (table->capacity - 1);
  }
  return -1;
}

static inline int hf_table_find(const hf_table *table, mrb_sym symbol) {
  return hf_table_search(table, symbol, NULL, NULL);
}

/* What an object with a shape has in place of a table. */
typedef struct hf_shape {
  const struct hf_shape *parent, *children, *sibling;
  mrb_sym last_name;
  uint16_t count;
} hf_shape;

typedef struct {
  const hf_shape *shape;
  mrb_value values[];
} hf_shaped;

static inline const hf_shape *hf_empty_shape(const mrb_state *mrb) {
#if HF_HAS_SHAPES
  return (const hf_shape *)mrb->root_shape;
#else
  (void)mrb;
  return NULL;
#endif
}

static inline bool hf_is_shaped(const struct RBasic *object) {
  return object->tt == MRB_TT_OBJECT && (object->flags & HF_SHAPED);
}

/* For an object that hf_is_shaped. */
static inline const hf_shape *hf_shape_of(const mrb_state *mrb,
                                          const struct RBasic *object) {
  const hf_shaped *shaped =
      (const hf_shaped *)((const struct RObject *)object)->iv;
  return shaped ? shaped->shape : hf_empty_shape(mrb);
}

enum {
  HF_TYPES_WITH_IVARS = 1 << MRB_TT_OBJECT | 1 << MRB_TT_CLASS |
                        1 << MRB_TT_MODULE | 1 << MRB_TT_SCLASS |
                        1 << MRB_TT_HASH | 1 << MRB_TT_DATA |
                        1 << MRB_TT_EXCEPTION
};

static inline bool hf_has_ivars(mrb_value value) {
  return !mrb_immediate_p(value) &&
         (HF_TYPES_WITH_IVARS >> mrb_basic_ptr(value)->tt & 1);
}

static inline hf_table **hf_ivars(const void *object) {
  return (hf_table **)&((struct RObject *)object)->iv;
}

/* Where an object that can have ivars keeps one, or null. This and all that
 * looks into a table or a shape needs HF_FINDS_VARIABLES. */
static inline mrb_value *hf_find_ivar(const struct RBasic *object,
                                      mrb_sym name) {
  hf_table *table = *hf_ivars(object);
  if (table && hf_is_shaped(object)) {
    hf_shaped *shaped = (hf_shaped *)table;
    for (const hf_shape *shape = shaped->shape; shape->count;
         shape = shape->parent)
      if (shape->last_name == name)
        return &shaped->values[shape->count - 1];
    return NULL;
  }
  const int slot = hf_table_find(table, name);
  return slot < 0 ? NULL : &table->values[slot];
}

/* An ivar or a constant of an object that can have them, or undef. */
static inline mrb_value hf_get_ivar(mrb_state *mrb, const void *object,
                                    mrb_sym name) {
  if (!HF_FINDS_VARIABLES)
    return mrb_obj_iv_defined(mrb, (struct RObject *)object, name)
               ? mrb_obj_iv_get(mrb, (struct RObject *)object, name)
               : mrb_undef_value();
  const mrb_value *found = hf_find_ivar(object, name);
  return found ? *found : mrb_undef_value();
}

#endif
