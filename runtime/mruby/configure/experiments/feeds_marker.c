/* hf_mark_heap keeps all that is reachable, and nothing else. */

#include "configure/experiment.h"
#include "vm/marking.h"

#if HF_HAS_GRAY_STACK

enum { ROWS = 5 * MRB_GRAY_STACK_SIZE };

static size_t count_objects(const mrb_gc *gc) {
  size_t count = 0;
  for (const struct mrb_heap_page *page = gc->heaps; page; page = page->next)
    for (size_t i = 0; i < MRB_HEAP_PAGE_SIZE; ++i)
      count += hf_cells_of(page)[i].tt != MRB_TT_FREE;
  return count;
}

/* Gives each row a new Array of one object, and makes as much garbage. */
static void fill(mrb_state *mrb, mrb_value table) {
  mrb->gc.disabled = true;
  for (int row = 0; row < ROWS; ++row) {
    const int arena = mrb_gc_arena_save(mrb);
    const mrb_value object = mrb_obj_value(new_object(mrb));
    mrb_ary_set(mrb, table, row, mrb_ary_new_from_values(mrb, 1, &object));
    new_object(mrb);
    mrb_gc_arena_restore(mrb, arena);
  }
  mrb->gc.disabled = false;
}

static void collect(mrb_state *mrb) {
  hf_mark_heap(mrb);
  EXPECT(mrb->gc.state == MRB_GC_STATE_MARK && !mrb->gc.gray_stack_top);
  mrb->gc.HF_OLD_THRESHOLD = 0;
  mrb_incremental_gc(mrb);
  EXPECT(mrb->gc.full && count_objects(&mrb->gc) == mrb->gc.live);
}

static void experiment(mrb_state *mrb) {
  mrb_gc *gc = &mrb->gc;
  const mrb_value table = mrb_ary_new(mrb);
  mrb_full_gc(mrb);
  const size_t before = gc->live;
  EXPECT(gc->generational && count_objects(gc) == before);
  /* A minor cycle, which is followed by a major one. */
  for (int cycle = 0; cycle < 2; ++cycle) {
    fill(mrb, table);
    collect(mrb);
    EXPECT(gc->live == before + 2 * (size_t)ROWS);
  }
}

#else

/* A list of gray objects cannot overflow. */
static void experiment(mrb_state *mrb) { EXPECT(mrb); }

#endif
