/* The allocator of executables, and of hosts that want it: free lists by size
 * for small blocks, such as ivar tables and short buffers, and malloc for the
 * rest.
 *
 * Small blocks come from chunks of one reserved range, so an address tells
 * whether a block is small, and its chunk tells its size. */

#include "heap/heap.h"

#if HF_POOLS_MEMORY
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
  GRAIN = 16,
  LARGEST = 384,
  CHUNK = 1 << 13,
  CHUNKS = 1 << 20,
};

typedef struct block {
  struct block *next;
} block;

typedef struct holdfast_pool {
  block *free[LARGEST / GRAIN + 1];
  char *start;
  size_t chunks_used;
  hf_heap_state *watcher; /* Null until the program is loaded. */
  uint8_t grains[CHUNKS]; /* The size of each chunk's blocks. */
} pool;

static void *reserve(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

/* Null if the address space is limited, or a sanitizer should see malloc. */
pool *holdfast_new_pool(void) {
#if __has_feature(address_sanitizer)
  return NULL;
#else
  pool *made = reserve(sizeof(pool));
  if (made && (made->start = reserve((size_t)CHUNK * CHUNKS)))
    return made;
  holdfast_free_pool(made);
  return NULL;
#endif
}

void holdfast_free_pool(pool *p) {
  if (p && p->start)
    munmap(p->start, (size_t)CHUNK * CHUNKS);
  if (p)
    munmap(p, sizeof *p);
}

static void count_growth(pool *p, size_t bytes) {
  if (p->watcher)
    hf_count_bytes(p->watcher, bytes);
}

__attribute__((noinline)) static void *take_from_new_chunk(pool *p,
                                                           size_t grains) {
  const size_t size = grains * GRAIN;
  if (p->chunks_used == CHUNKS)
    return malloc(size);
  count_growth(p, CHUNK);
  char *chunk = p->start + p->chunks_used * CHUNK;
  p->grains[p->chunks_used++] = (uint8_t)grains;
  for (size_t i = CHUNK / size - 1; i; --i) {
    block *spare = (block *)(chunk + i * size);
    spare->next = p->free[grains];
    p->free[grains] = spare;
  }
  return chunk;
}

__attribute__((noinline)) static void *take_large(pool *p, void *memory,
                                                  size_t size) {
  const size_t before = memory ? malloc_usable_size(memory) : 0;
  count_growth(p, size > before ? size - before : 0);
  return realloc(memory, size);
}

static inline void *take(pool *p, size_t size) {
  if (size > LARGEST)
    return take_large(p, NULL, size);
  const size_t grains = (size + GRAIN - 1) / GRAIN;
  block *taken = p->free[grains];
  if (!taken)
    return take_from_new_chunk(p, grains);
  p->free[grains] = taken->next;
  __builtin_prefetch(taken->next, /*rw=*/1);
  return taken;
}

static inline void give_back(pool *p, void *memory, size_t grains) {
  ((block *)memory)->next = p->free[grains];
  p->free[grains] = memory;
}

__attribute__((noinline)) static void *resize(pool *p, void *memory,
                                              size_t grains, size_t size) {
  if (size <= grains * GRAIN)
    return memory;
  void *moved = take(p, size);
  if (moved) {
    memcpy(moved, memory, grains * GRAIN);
    give_back(p, memory, grains);
  }
  return moved;
}

static inline void *reallocate(pool *p, void *memory, size_t size) {
  if (!memory)
    return size ? take(p, size) : NULL;
  const size_t chunk = ((uintptr_t)memory - (uintptr_t)p->start) / CHUNK;
  if (chunk >= CHUNKS)
    return size ? take_large(p, memory, size) : hf_use_malloc(memory, 0);
  if (size)
    return resize(p, memory, p->grains[chunk], size);
  give_back(p, memory, p->grains[chunk]);
  return NULL;
}

void *holdfast_reallocate(pool *p, void *memory, size_t size) {
  return p ? reallocate(p, memory, size) : hf_use_malloc(memory, size);
}

/* Has a state count the pool's bytes, or none if that is null. */
void hf_watch_pool(hf_heap_state *state, holdfast_pool *watched) {
  if (state)
    state->is_pooled = watched;
  if (watched)
    watched->watcher = state;
}

#if HF_HAS_GLOBAL_ALLOCATOR
static pool *the_pool;

/* An executable is linked with --wrap, so the library's allocations come here.
 */
void *__wrap_mrb_basic_alloc_func(void *memory, size_t size) {
  return holdfast_reallocate(the_pool, memory, size);
}

mrb_state *hf_open_pooled(holdfast_pool **made) {
  *made = the_pool = holdfast_new_pool();
  return mrb_open();
}
#else
static void *pooled_allocf(mrb_state *mrb, void *memory, size_t size,
                           void *data) {
  (void)mrb;
  return reallocate(data, memory, size);
}

mrb_state *hf_open_pooled(holdfast_pool **made) {
  *made = holdfast_new_pool();
  return *made ? mrb_open_allocf(pooled_allocf, *made) : mrb_open();
}
#endif
#else
holdfast_pool *holdfast_new_pool(void) { return NULL; }
void holdfast_free_pool(HF_UNUSED holdfast_pool *p) {}

void *holdfast_reallocate(HF_UNUSED holdfast_pool *p, void *memory,
                          size_t size) {
  return hf_use_malloc(memory, size);
}

mrb_state *hf_open_pooled(holdfast_pool **made) {
  *made = NULL;
  return mrb_open();
}

void hf_watch_pool(hf_heap_state *state, holdfast_pool *watched) {
  (void)state, (void)watched;
}
#endif
