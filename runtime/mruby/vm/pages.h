/* The private accounting of the collector, and the pages of its heap. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_PAGES_H
#define HOLDFAST_RUNTIME_MRUBY_VM_PAGES_H

#include "vm/heap.h"

#if HF_PACES_COLLECTOR
/* How many objects may be made before one takes a step of collection. */
static inline ptrdiff_t hf_library_room(const mrb_gc *gc) {
#if HF_HAS_DEBT
  return -gc->gc_debt;
#else
  return (ptrdiff_t)(gc->threshold - gc->live);
#endif
}

static inline void hf_set_library_room(mrb_gc *gc, ptrdiff_t room) {
#if HF_HAS_DEBT
  gc->gc_debt = -room;
#else
  gc->threshold = gc->live + room;
#endif
}

/* Readies a collector that has finished a cycle for a sweep of every page. */
static inline void hf_restart_sweep(mrb_gc *gc) {
  gc->state = MRB_GC_STATE_SWEEP;
  gc->sweeps = HF_HAS_PUBLIC_PAGES ? gc->heaps : NULL;
  gc->live_after_mark = gc->live;
#if HF_HAS_GRAY_STACK
  gc->gray_stack_top = 0;
  gc->gray_overflow = false;
#else
  gc->gray_list = gc->atomic_gray_list = NULL;
#endif
}

#if HF_HAS_OLDGEN_THRESHOLD
#define HF_OLD_THRESHOLD oldgen_threshold
#else
#define HF_OLD_THRESHOLD majorgc_old_threshold
#endif
#endif

#if HF_TAKES_CELLS
#ifndef MRB_HEAP_PAGE_SIZE
#define MRB_HEAP_PAGE_SIZE 1024
#endif

/* A cell of the heap that holds no object. */
typedef struct {
  MRB_OBJECT_HEADER;
  struct RBasic *next;
  void *rest[2];
} hf_free_cell;

#if !HF_HAS_PUBLIC_PAGES
struct mrb_heap_page {
  struct RBasic *freelist;
  struct mrb_heap_page *next, *free_next;
  bool old : 1; /* It has no young object. */
};
#endif

static inline hf_free_cell *hf_cells_of(const struct mrb_heap_page *page) {
  return (hf_free_cell *)(page + 1);
}

/* For a full page that gains free cells. Where the pages are private, each
 * sweep makes their list anew. */
static inline void hf_enlist_page(HF_UNUSED mrb_gc *gc,
                                  HF_UNUSED struct mrb_heap_page *page) {
#if HF_HAS_PUBLIC_PAGES
  page->free_next = gc->free_heaps;
  if (page->free_next)
    page->free_next->free_prev = page;
  gc->free_heaps = page;
#endif
}

/* Takes the first page with free cells off their list, once it has none. */
static inline void hf_retire_page(mrb_gc *gc) {
  struct mrb_heap_page *page = gc->free_heaps;
  gc->free_heaps = page->free_next;
#if HF_HAS_PUBLIC_PAGES
  if (page->free_next)
    page->free_next->free_prev = NULL;
  page->free_next = NULL;
#endif
}

/* There must be a free page. */
static inline void *hf_pop_cell(mrb_gc *gc, enum mrb_vtype type,
                                struct RClass *class_, uint32_t flags) {
  struct mrb_heap_page *page = gc->free_heaps;
  hf_free_cell *cell = (hf_free_cell *)page->freelist;
  page->freelist = cell->next;
  __builtin_prefetch(cell->next, /*rw=*/1);
  if (HF_UNLIKELY(!page->freelist))
    hf_retire_page(gc);
  ++gc->live;
#if HF_HAS_DEBT
  ++gc->gc_debt;
#endif
  *cell = (hf_free_cell){.c = class_,
                         .tt = type,
                         .HF_COLOUR = gc->current_white_part,
                         .flags = type == MRB_TT_OBJECT ? HF_SHAPED : flags};
  return cell;
}
#endif

#endif
