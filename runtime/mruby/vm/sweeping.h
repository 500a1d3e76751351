/* Sweeping after a minor cycle, for HF_SWEEPS_PAGES.
 *
 * mruby's sweep passes by a page that is flagged as old. So a cycle with every
 * page flagged only marks. The common kinds of object are then freed here, in
 * half the steps, and mruby sweeps again for the rest and for its accounts. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_SWEEPING_H
#define HOLDFAST_RUNTIME_MRUBY_VM_SWEEPING_H

#include "vm/pages.h"

/* Any more young pages than these are left to mruby. */
typedef struct {
  struct mrb_heap_page *pages[512];
} hf_young_pages;

#if HF_SWEEPS_PAGES

/* Frees what an object holds. Returns false, having done nothing, unless it is
 * of a common kind. No class or method is. */
static inline bool hf_release(mrb_state *mrb, struct RBasic *object) {
  struct RArray *array = (struct RArray *)object;
  const struct RProc *proc = (struct RProc *)object;
  const struct REnv *env = (struct REnv *)object;
  switch (object->tt) {
  case MRB_TT_HASH:
    mrb_gc_free_iv(mrb, (struct RObject *)object);
    mrb_gc_free_hash(mrb, (struct RHash *)object);
    return true;
  case MRB_TT_OBJECT:
    mrb_gc_free_iv(mrb, (struct RObject *)object);
    return true;
  case MRB_TT_STRING:
    mrb_gc_free_str(mrb, (struct RString *)object);
    return true;
  case MRB_TT_ARRAY:
  case MRB_TT_STRUCT:
    if (ARY_SHARED_P(array))
      mrb_ary_decref(mrb, array->as.heap.aux.shared);
    else if (!ARY_EMBED_P(array))
      mrb_free(mrb, array->as.heap.ptr);
    return true;
#if HF_HAS_BIG_INTEGERS
  case MRB_TT_BIGINT:
    mrb_gc_free_bint(mrb, object);
    return true;
#endif
  case MRB_TT_INTEGER:
    return true;
  case MRB_TT_RANGE:
    mrb_gc_free_range(mrb, (struct RRange *)object);
    return true;
  case MRB_TT_ENV:
    if (!MRB_ENV_ONSTACK_P(env))
      mrb_free(mrb, env->stack);
    return true;
  case MRB_TT_PROC:
    if ((proc->flags & ~(MRB_PROC_STRICT | MRB_PROC_ORPHAN)) !=
            MRB_PROC_ENVSET ||
        !proc->body.irep)
      return false;
    mrb_irep_decref(mrb, (mrb_irep *)proc->body.irep);
    return true;
  default:
    return false;
  }
}

/* Returns false if it has stopped at an object that mruby must free. */
static inline bool hf_sweep_page(mrb_state *mrb, struct mrb_heap_page *page) {
  /* By type, the flags that say that an object holds nothing. */
  static const uint32_t bare[UINT8_MAX + 1] = {
      [MRB_TT_STRING] = MRB_STR_EMBED,
      [MRB_TT_ARRAY] = MRB_ARY_EMBED_MASK,
      [MRB_TT_STRUCT] = MRB_ARY_EMBED_MASK};
  const uint32_t dead =
      HF_HEADER(.HF_COLOUR = ~mrb->gc.current_white_part & HF_WHITE);
  const uint32_t vacant = HF_HEADER(.tt = MRB_TT_FREE);
  struct RBasic *list = page->freelist;
  hf_free_cell *cell = hf_cells_of(page);
  const hf_free_cell *const end = cell + MRB_HEAP_PAGE_SIZE;
  size_t freed = 0;
  for (; cell != end; ++cell) {
    if (!(hf_header_of(cell) & dead))
      continue;
    if (!(cell->flags & bare[cell->tt]) && cell->tt != MRB_TT_FLOAT) {
      if (cell->tt == MRB_TT_FREE)
        continue;
      if (!hf_release(mrb, (struct RBasic *)cell))
        break;
    }
    memcpy((char *)cell + HF_HEADER_WORD, &vacant, sizeof vacant);
    cell->next = list;
    list = (struct RBasic *)cell;
    ++freed;
  }
  if (freed && !page->freelist)
    hf_enlist_page(&mrb->gc, page);
  page->freelist = list;
  mrb->gc.live -= freed;
  return cell == end;
}

static inline bool hf_is_empty(const struct mrb_heap_page *page) {
  for (size_t i = 0; i < MRB_HEAP_PAGE_SIZE; ++i)
    if (hf_cells_of(page)[i].tt != MRB_TT_FREE)
      return false;
  return true;
}

/* Leaves mruby to free the empty pages that the next cycle will not need. */
static inline void hf_shed_pages(const mrb_gc *gc,
                                 struct mrb_heap_page *const *pages,
                                 size_t count) {
  enum { FEW_PAGES = 16 };
  const size_t wanted = FEW_PAGES + gc->live / MRB_HEAP_PAGE_SIZE;
  for (size_t i = 0, empty = 0; empty + count - i > wanted && i < count; ++i)
    if (hf_is_empty(pages[i]) && ++empty > wanted)
      pages[i]->old = false;
}

/* Does a whole minor cycle. Returns true only if it has freed no class, module
 * or method. */
static inline bool hf_collect_young(mrb_state *mrb, hf_young_pages *young) {
  mrb_gc *gc = &mrb->gc;
  size_t count = 0;
  for (struct mrb_heap_page *page = gc->heaps;
       page && count != HF_COUNT(young->pages); page = page->next)
    if (!page->old) {
      young->pages[count++] = page;
      page->old = true;
    }
  const size_t threshold = gc->HF_OLD_THRESHOLD;
  gc->HF_OLD_THRESHOLD = SIZE_MAX;
  mrb_incremental_gc(mrb);
  gc->HF_OLD_THRESHOLD = threshold;

  /* mruby sets the flags anew at the end of each sweep. */
  for (struct mrb_heap_page *page = gc->heaps; page; page = page->next)
    page->old = true;
  bool is_all_ours = count != HF_COUNT(young->pages);
  for (size_t i = 0; i < count; ++i) {
    young->pages[i]->old = hf_sweep_page(mrb, young->pages[i]);
    is_all_ours &= young->pages[i]->old;
  }
  hf_shed_pages(gc, young->pages, count);
  hf_restart_sweep(gc);
  mrb_incremental_gc(mrb);
  return is_all_ours;
}

#endif

#endif
