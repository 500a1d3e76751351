/* A minor cycle that we sweep leaves what one of mruby's would: the same
 * objects, the same free cells, and as many blocks of memory. */

#include "configure/experiment.h"
#include "vm/sweeping.h"

static long blocks;

static void *count_blocks(void *memory, size_t size) {
  blocks += (size != 0) - (memory != NULL);
  return hf_use_malloc(memory, size);
}

#if HF_HAS_GLOBAL_ALLOCATOR
void *__wrap_mrb_basic_alloc_func(void *memory, size_t size) {
  return count_blocks(memory, size);
}
#else
static void *counting_allocf(HF_UNUSED mrb_state *mrb, void *memory,
                             size_t size, HF_UNUSED void *data) {
  return count_blocks(memory, size);
}
#endif

static mrb_irep code = {.refcnt = 1};

static mrb_value make_block(mrb_state *mrb) {
  struct REnv *env = (struct REnv *)mrb_obj_alloc(mrb, MRB_TT_ENV, NULL);
  env->stack = mrb_calloc(mrb, 1, sizeof *env->stack);
  MRB_ENV_CLOSE(env);
  struct RProc *proc = mrb_proc_new(mrb, &code);
  proc->flags |= MRB_PROC_ENVSET;
  proc->e.env = env;
  return mrb_obj_value(proc);
}

/* Each kind, in each of its forms, and at times one that mruby must free. */
static void make_objects(mrb_state *mrb, mrb_value kept, int number,
                         bool has_rare) {
  const int size = number % 7 * 11;
  const mrb_value object = mrb_obj_value(new_object(mrb)),
                  text = mrb_str_new(mrb, NULL, size), list = mrb_ary_new(mrb),
                  hash = mrb_hash_new(mrb);
  for (int i = 0; i < size / 2; ++i) {
    mrb_iv_set(mrb, object, nth_name(mrb, i), text);
    mrb_ary_push(mrb, list, text);
    mrb_hash_set(mrb, hash, mrb_fixnum_value(i), text);
  }
  if (number % 2)
    mrb_iv_set(mrb, hash, nth_name(mrb, 0), text);
  mrb_str_dup(mrb, text);
  mrb_ary_subseq(mrb, list, 0, size / 3);
  mrb_range_new(mrb, mrb_fixnum_value(0), mrb_fixnum_value(size), false);
  mrb_float_value(mrb, 1e300);
  mrb_int_value(mrb, MRB_INT_MAX);
#if HF_HAS_BIG_INTEGERS
  mrb_bint_lshift(mrb, mrb_bint_new_int(mrb, 1), 64 * size);
#endif
  make_block(mrb);
  if (has_rare && number % 100 == 0)
    mrb_module_new(mrb);
  if (number % 3 == 0)
    mrb_ary_push(mrb, kept, object);
}

typedef struct {
  long blocks, live, references;
} growth;

static void check_free_cells(const mrb_gc *gc) {
  size_t cells = 0, listed = 0;
  for (const struct mrb_heap_page *page = gc->heaps; page; page = page->next) {
    cells += MRB_HEAP_PAGE_SIZE;
    EXPECT(page->old == !page->freelist);
  }
  for (const struct mrb_heap_page *page = gc->free_heaps; page;
       page = page->free_next)
    for (struct RBasic *cell = page->freelist; cell;
         cell = ((hf_free_cell *)cell)->next, ++listed)
      EXPECT(cell->tt == MRB_TT_FREE);
  EXPECT(listed == cells - gc->live && gc->state == MRB_GC_STATE_ROOT);
}

static growth measure(mrb_state *mrb) {
  growth now = {blocks, (long)mrb->gc.live, code.refcnt};
  for (const struct mrb_heap_page *page = mrb->gc.heaps; page;
       page = page->next)
    --now.blocks;
  return now;
}

static growth collect(mrb_state *mrb, bool is_ours, bool has_rare) {
  static hf_young_pages young;
  mrb_gc *gc = &mrb->gc;
  const mrb_value kept = mrb_ary_new(mrb);
  mrb_full_gc(mrb);
  EXPECT(gc->generational && !gc->full);
  const growth before = measure(mrb);
  const int arena = mrb_gc_arena_save(mrb);
  gc->disabled = true;
  for (int i = 0; i < 500; ++i) {
    make_objects(mrb, kept, i, has_rare);
    mrb_gc_arena_restore(mrb, arena);
  }
  gc->disabled = false;
  gc->HF_OLD_THRESHOLD = SIZE_MAX;
  if (is_ours)
    EXPECT(hf_collect_young(mrb, &young) == !has_rare);
  else
    mrb_incremental_gc(mrb);
  check_free_cells(gc);
  const growth after = measure(mrb);
  return (growth){after.blocks - before.blocks, after.live - before.live,
                  after.references - before.references};
}

static void experiment(mrb_state *mrb) {
#if !HF_HAS_GLOBAL_ALLOCATOR
  mrb->allocf = counting_allocf;
#endif
  /* The first round also makes symbols and shapes. */
  EXPECT(collect(mrb, false, true).blocks > 0);
  for (int has_rare = 0; has_rare < 2; ++has_rare) {
    const growth theirs = collect(mrb, false, has_rare),
                 ours = collect(mrb, true, has_rare);
    EXPECT(!memcmp(&theirs, &ours, sizeof ours));
  }
}
