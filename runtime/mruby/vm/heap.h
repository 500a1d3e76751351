/* The private layouts of mruby's objects and heap, in each release. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_HEAP_H
#define HOLDFAST_RUNTIME_MRUBY_VM_HEAP_H

#include "vm/values.h"

#include <stdlib.h>

/* An object's header ends with a word: its type in a byte, 3 bits of colour,
 * and then its flags. */
#define HF_HEADER_WORD (sizeof(struct RBasic) - sizeof(void *))
#if HF_HAS_FROZEN_FIELD
#define HF_COLOUR gc_color
#define HF_FLAG_SHIFT 12
#define HF_FROZEN_BIT (1U << 11)
typedef mrb_irep_pool hf_literal;
#define RSTR_UNSET_ASCII_FLAG RSTR_UNSET_SINGLE_BYTE_FLAG
#else
#define HF_COLOUR color
#define HF_FLAG_SHIFT 11
#define HF_FROZEN_BIT ((uint32_t)MRB_FL_OBJ_IS_FROZEN << HF_FLAG_SHIFT)
typedef mrb_pool_value hf_literal;
#endif

/* A table of ivars, constants or globals: `capacity` values, then as many
 * symbols, which are placed by open addressing or else sorted. */
typedef struct {
  int size, capacity;
  mrb_value *values;
} hf_table;

static inline mrb_sym *hf_table_keys(const hf_table *table) {
  return (mrb_sym *)(table->values + table->capacity);
}

/* The slot that holds the symbol, or -1. */
static inline int hf_table_find(const hf_table *table, mrb_sym symbol) {
  if (!table || !table->capacity)
    return -1;
  const mrb_sym *keys = hf_table_keys(table);
  for (int low = 0, high = table->size; HF_HAS_SHAPES;) {
    const int middle = (low + high) / 2;
    if (low == high || keys[middle] == symbol)
      return low == high ? -1 : middle;
    if (keys[middle] < symbol)
      low = middle + 1;
    else
      high = middle;
  }
  uint32_t slot =
      (symbol ^ (symbol << 2) ^ (symbol >> 2)) & (table->capacity - 1);
  for (int left = table->capacity; left && keys[slot]; --left) {
    if (keys[slot] == symbol)
      return (int)slot;
    slot = (slot + 1) & (table->capacity - 1);
  }
  return -1;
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

enum { HF_SHAPED = HF_HAS_SHAPES ? 1 << 5 : 0, HF_MOST_SHAPED = 16 };

static inline bool hf_is_shaped(const struct RBasic *object) {
  return object->tt == MRB_TT_OBJECT && (object->flags & HF_SHAPED);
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

/* Where an object that can have ivars keeps one, or null. */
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

typedef struct hash_entry {
  mrb_value key, value;
} hf_hash_entry;

struct hash_table {
  hf_hash_entry *entries;
  uint32_t index[];
};

/* Of an Integer, a Symbol or a String. */
static inline uint32_t hf_hash_code(mrb_state *mrb, mrb_value key) {
#if HF_EXPORTS_HASH_CODE
  return mrb_obj_hash_code(mrb, key);
#else
  const uint32_t code =
      mrb_immediate_p(key) ? (uint32_t)mrb_fixnum(key) : mrb_str_hash(mrb, key);
  return code ^ (code << 2) ^ (code >> 2);
#endif
}

/* A cell of the heap that holds no object. */
typedef struct {
  MRB_OBJECT_HEADER;
  struct RBasic *next;
  void *rest[2];
} hf_free_cell;

#if HF_HAS_PRIVATE_PAGES
struct mrb_heap_page {
  struct RBasic *freelist;
  struct mrb_heap_page *next, *free_next;
};
#endif

/* Takes the first page with free cells off their list, once it has none. */
static inline void hf_retire_page(mrb_gc *gc) {
  struct mrb_heap_page *page = gc->free_heaps;
  gc->free_heaps = page->free_next;
#if !HF_HAS_PRIVATE_PAGES
  if (page->free_next)
    page->free_next->free_prev = NULL;
  page->free_next = NULL;
#endif
}

/* Readies a collector that has finished a cycle for a sweep of every page. */
static inline void hf_restart_sweep(mrb_gc *gc) {
  gc->state = MRB_GC_STATE_SWEEP;
  gc->sweeps = HF_HAS_PRIVATE_PAGES ? NULL : gc->heaps;
  gc->live_after_mark = gc->live;
#if HF_HAS_GRAY_STACK
  gc->gray_stack_top = 0;
  gc->gray_overflow = false;
#else
  gc->gray_list = gc->atomic_gray_list = NULL;
#endif
}

#if HF_HAS_PRIVATE_PAGES
#define HF_OLD_THRESHOLD oldgen_threshold
#else
#define HF_OLD_THRESHOLD majorgc_old_threshold
#endif

/* The state's allocator, which unlike mrb_realloc never collects. */
static inline void *hf_reallocate(mrb_state *mrb, void *memory, size_t size) {
#if HF_HAS_GLOBAL_ALLOCATOR
  (void)mrb;
  return mrb_basic_alloc_func(memory, size);
#else
  return mrb->allocf(mrb, memory, size, mrb->allocf_ud);
#endif
}

/* The C library's allocator, as mruby would call it. */
static inline void *hf_use_malloc(void *memory, size_t size) {
  if (size)
    return realloc(memory, size);
  free(memory);
  return NULL;
}

/* Each time that the collector marks the roots, it clears the VM's stack above
 * the top frame. No frame reaches this, the last slot. */
static inline mrb_value *hf_last_slot(const mrb_state *mrb) {
  return mrb->root_c->stend - 1;
}

#endif
