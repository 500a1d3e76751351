/* Taking a cell does all that mrb_obj_alloc does, and the cell is collected. */

#include "configure/experiment.h"
#include "vm/pages.h"

/* Leaves the arena as it was. */
static struct RBasic *allocate(mrb_state *mrb) {
  const int arena = mrb_gc_arena_save(mrb);
  struct RBasic *made = (struct RBasic *)new_object(mrb);
  mrb_gc_arena_restore(mrb, arena);
  return made;
}

static void compare_with_library(mrb_state *mrb) {
  mrb_gc *gc = &mrb->gc;
  mrb_gc before, ours;
  memcpy(&before, gc, sizeof *gc);
  struct mrb_heap_page *page = gc->free_heaps;
  const struct mrb_heap_page whole_page = *page;
  hf_free_cell *cell = (hf_free_cell *)page->freelist;
  const hf_free_cell was = *cell;

  EXPECT(hf_pop_cell(gc, MRB_TT_OBJECT, mrb->object_class, 0) == cell);
  const hf_free_cell filled = *cell;
  const struct RBasic *next = page->freelist;
  memcpy(&ours, gc, sizeof *gc);

  memcpy(gc, &before, sizeof *gc);
  *page = whole_page;
  *cell = was;
  EXPECT(allocate(mrb) == (struct RBasic *)cell && page->freelist == next);
  EXPECT(hf_header_of(cell) == hf_header_of(&filled) && cell->c == filled.c);
  EXPECT(!memcmp((const char *)&ours, (const char *)gc, sizeof *gc));
}

static void experiment(mrb_state *mrb) {
  mrb_gc *gc = &mrb->gc;
  mrb_full_gc(mrb);
  const size_t live = gc->live;
  gc->disabled = true;
  for (int i = 0; i < 5000; ++i)
    if (gc->free_heaps)
      compare_with_library(mrb);
    else
      allocate(mrb);
  gc->disabled = false;
  for (int i = 0; i < 20000; ++i)
    if (gc->free_heaps && hf_library_room(gc) >= 0)
      hf_pop_cell(gc, MRB_TT_OBJECT, mrb->object_class, 0);
    else
      allocate(mrb);
  mrb_full_gc(mrb);
  EXPECT(gc->live == live);
}
