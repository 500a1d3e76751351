/* Making and growing objects without a chance of a collection.
 *
 * These functions give up, returning null or false, when a collection is due or
 * memory is short. Native code then calls holdfast_collect and tries again, so
 * only that rare path has to root what it holds. */

#include "runtime.h"

void *hf_try_reallocate(hf_state *state, void *memory, size_t size) {
  if (size > HF_SMALL_BUFFER && !state->is_pooled)
    hf_count_bytes(&state->mrb->gc, &state->growth, size);
  void *result = hf_reallocate(state->mrb, memory, size);
  state->is_short_of_memory |= !result;
  return result;
}

static inline bool can_allocate(const hf_state *state) {
  const mrb_gc *gc = &state->mrb->gc;
  return gc->free_heaps && (gc->live <= gc->threshold || state->may_allocate);
}

/* Takes a cell, which can_allocate has promised. The caller fills its body. */
static inline void *take_cell(hf_state *state, enum mrb_vtype type,
                              struct RClass *class_, uint32_t flags) {
  mrb_gc *gc = &state->mrb->gc;
  struct mrb_heap_page *page = gc->free_heaps;
  hf_free_cell *cell = (hf_free_cell *)page->freelist;
  page->freelist = cell->next;
  if (HF_UNLIKELY(!page->freelist))
    hf_retire_page(gc);
  ++gc->live;
  state->may_allocate = false;
  *cell = (hf_free_cell){.c = class_,
                         .tt = type,
                         .HF_COLOUR = gc->current_white_part,
                         .flags = type == MRB_TT_OBJECT ? HF_SHAPED : flags};
  return cell;
}

struct RBasic *hf_try_allocate(hf_state *state, enum mrb_vtype type,
                               struct RClass *class_) {
  return can_allocate(state) ? take_cell(state, type, class_, 0) : NULL;
}

/* An Array whose elements the caller must store at once. */
struct RArray *holdfast_new_array(hf_unit *unit, int64_t length) {
  hf_state *state = unit->state;
  struct RClass *class_ = unit->mrb->array_class;
  if (!can_allocate(state))
    return NULL;
  if (length <= MRB_ARY_EMBED_LEN_MAX)
    return take_cell(state, MRB_TT_ARRAY, class_, length + 1);
  mrb_value *elements =
      hf_try_reallocate(state, NULL, sizeof(mrb_value) * length);
  if (!elements)
    return NULL;
  struct RArray *array = take_cell(state, MRB_TT_ARRAY, class_, 0);
  array->as.heap.ptr = elements;
  array->as.heap.len = array->as.heap.aux.capa = length;
  return array;
}

struct RArray *hf_copy_values(hf_state *state, const mrb_value *values,
                              mrb_int length) {
  struct RArray *array = length <= state->configuration.longest_array
                             ? holdfast_new_array(state->core, length)
                             : NULL;
  for (mrb_int i = 0; array && i < length; ++i)
    ARY_PTR(array)[i] = values[i];
  return array;
}

/* A String whose bytes the caller must store. */
struct RString *hf_new_buffer(hf_state *state, mrb_int length) {
  if (!can_allocate(state) || length > state->configuration.longest_string)
    return NULL;
  char *buffer = NULL;
  if (!RSTR_EMBEDDABLE_P(length) &&
      !(buffer = hf_try_reallocate(state, NULL, length + 1)))
    return NULL;
  struct RString *string =
      take_cell(state, MRB_TT_STRING, state->mrb->string_class, 0);
  if (buffer) {
    string->as.heap.ptr = buffer;
    string->as.heap.len = string->as.heap.aux.capa = length;
  } else {
    string->flags = MRB_STR_EMBED;
    RSTR_SET_EMBED_LEN(string, length);
    buffer = RSTR_EMBED_PTR(string);
  }
  buffer[length] = '\0';
  return string;
}

struct RString *holdfast_new_string(hf_unit *unit, const char *bytes,
                                    int64_t length) {
  struct RString *string = hf_new_buffer(unit->state, length);
  if (string && length == 1)
    *RSTR_EMBED_PTR(string) = *bytes;
  else if (string)
    memcpy(RSTR_PTR(string), bytes, length);
  return string;
}

/* Both ends must be integers. */
struct RRange *holdfast_new_range(hf_unit *unit, mrb_value begin, mrb_value end,
                                  int64_t exclusive) {
  enum { INITIALIZED = 1 };
  if (!can_allocate(unit->state))
    return NULL;
  struct RRange *range =
      take_cell(unit->state, MRB_TT_RANGE, unit->mrb->range_class, INITIALIZED);
  range->beg = begin;
  range->end = end;
  range->excl = exclusive;
  return range;
}

/* A small Hash whose entries the caller must store at once. */
struct RHash *hf_new_hash(hf_state *state, uint32_t size) {
  hf_hash_entry *entries = NULL;
  if (!can_allocate(state) ||
      (size &&
       !(entries = hf_try_reallocate(state, NULL, sizeof *entries * size))))
    return NULL;
  struct RHash *hash = take_cell(state, MRB_TT_HASH, state->mrb->hash_class, 0);
  hash->size = hash->ea_capa = hash->ea_n_used = size;
  hash->hsh.ea = entries;
  return hash;
}

/* The same with a site's keys, whose values the caller must store. */
struct RHash *holdfast_new_hash(hf_unit *unit, const hf_site *site) {
  struct RHash *hash = hf_new_hash(unit->state, site->argc);
  for (uint32_t i = 0; hash && i < site->argc; ++i)
    hash->hsh.ea[i].key = hf_symbols(unit)[unit->table[site->name + i]];
  return hash;
}

typedef struct {
  hf_unit *unit;
  const hf_site *site;
} allocation;

/* Has mruby assign a site's ivars in order. The cache then holds the shape; or
 * else a mark, the table's keys, and each ivar's slot. */
static void learn_layout(mrb_state *mrb, void *data) {
  hf_unit *unit = ((const allocation *)data)->unit;
  const hf_site *site = ((const allocation *)data)->site;
  uint32_t *layout = hf_cache_at(unit, site->cache);
  const uint32_t *names = unit->table + site->name;
  struct RObject *sample =
      (struct RObject *)mrb_obj_alloc(mrb, MRB_TT_OBJECT, mrb->object_class);
  /* Without a class, ObjectSpace passes it by. */
  sample->c = NULL;
  for (uint32_t i = 0; i < site->argc; ++i)
    mrb_obj_iv_set(mrb, sample, hf_symbol(unit, names[i]), mrb_nil_value());

  const hf_table *table = *hf_ivars(sample);
  if (HF_HAS_SHAPES) {
    memcpy(layout, table, sizeof(hf_shape *));
    return;
  }
  layout[0] = true;
  memcpy(layout + 1, hf_table_keys(table), sizeof(mrb_sym) * site->operand);
  for (uint32_t i = 0; i < site->argc; ++i)
    layout[1 + site->operand + i] =
        hf_table_find(table, hf_symbol(unit, names[i]));
}

static inline void *new_shaped(hf_state *state, const hf_site *site,
                               const uint32_t *layout) {
  hf_shaped *shaped = hf_try_reallocate(
      state, NULL, sizeof *shaped + sizeof(mrb_value) * site->argc);
  return shaped ? memcpy(shaped, layout, sizeof *shaped) : NULL;
}

static inline hf_table *new_table(hf_state *state, const hf_site *site,
                                  const uint32_t *layout) {
  const uint32_t capacity = site->operand;
  mrb_value *values = hf_try_reallocate(
      state, NULL, capacity * (sizeof(mrb_value) + sizeof(mrb_sym)));
  hf_table *table =
      values ? hf_try_reallocate(state, NULL, sizeof *table) : NULL;
  if (!table) {
    mrb_free(state->mrb, values);
    return NULL;
  }
  *table = (hf_table){(int)site->argc, (int)capacity, values};
  for (uint32_t i = 0; i < capacity; i += 4)
    memcpy(hf_table_keys(table) + i, layout + 1 + i, 4 * sizeof(mrb_sym));
  return table;
}

/* An object with site->argc ivars; if they are in a table, its capacity is
 * site->operand. The caller must store their values at once. */
struct RObject *holdfast_new_object(hf_unit *unit, const hf_site *site,
                                    struct RClass *class_) {
  hf_state *state = unit->state;
  uint32_t *layout = hf_cache_at(unit, site->cache);
  if (HF_UNLIKELY(site->argc && !(layout[0] | layout[1])) &&
      !hf_attempt(unit->mrb, learn_layout, &(allocation){unit, site})) {
    state->is_short_of_memory = true;
    return NULL;
  }
  if (!can_allocate(state))
    return NULL;
  hf_table *ivars = NULL;
  if (site->argc && !(ivars = HF_HAS_SHAPES ? new_shaped(state, site, layout)
                                            : new_table(state, site, layout)))
    return NULL;
  struct RObject *object = take_cell(state, MRB_TT_OBJECT, class_, 0);
  *hf_ivars(object) = ivars;
  return object;
}

/* The environment of the native function's frame, made if need be. */
struct REnv *holdfast_new_env(hf_unit *unit) {
  struct mrb_context *context = unit->mrb->c;
  mrb_callinfo *ci = context->ci;
  struct REnv *env = hf_env_of(ci);
  if (env || !can_allocate(unit->state))
    return env;
  env = take_cell(unit->state, MRB_TT_ENV, ci->u.target_class, 0);
  MRB_ENV_SET_LEN(env, ci->proc->body.irep->nlocals);
  MRB_ENV_SET_BIDX(env, hf_block_register(ci));
#ifdef MRB_ENV_COPY_FLAGS_FROM_CI
  MRB_ENV_COPY_FLAGS_FROM_CI(env, ci);
#endif
  env->mid = hf_block_mid(ci->proc, ci->mid);
  env->stack = ci->stack;
  env->cxt = context;
  return ci->u.env = env;
}

/* A block or lambda over the environment that holdfast_new_env has made. */
struct RProc *holdfast_new_block(hf_unit *unit, uint32_t code, int64_t strict) {
  mrb_state *mrb = unit->mrb;
  mrb_irep *irep = &hf_irep_at(unit, code)->irep;
  if (HF_UNLIKELY(irep->refcnt == UINT16_MAX)) {
    unit->state->saturated = irep;
    return NULL;
  }
  if (!can_allocate(unit->state))
    return NULL;
  ++irep->refcnt;
  struct RProc *proc =
      take_cell(unit->state, MRB_TT_PROC, mrb->proc_class,
                MRB_PROC_ENVSET | (strict ? MRB_PROC_STRICT : 0));
  proc->body.irep = irep;
  proc->upper = mrb->c->ci->proc;
  proc->e.env = mrb->c->ci->u.env;
  return proc;
}

/* Gives an Array a buffer of its own with room for `length` elements. */
static bool reserve_elements(hf_state *state, struct RArray *array,
                             mrb_int length) {
  const bool owned = !ARY_EMBED_P(array) && !ARY_SHARED_P(array);
  const mrb_int used = ARY_LEN(array);
  mrb_int capacity = ARY_SHARED_P(array) ? used : ARY_CAPA(array);
  if (capacity < 4)
    capacity = 4;
  while (capacity < length)
    capacity *= 2;
  mrb_value *elements = hf_try_reallocate(
      state, owned ? array->as.heap.ptr : NULL, sizeof(mrb_value) * capacity);
  if (!elements)
    return false;
  if (!owned && used)
    memcpy(elements, ARY_PTR(array), sizeof(mrb_value) * used);
  if (ARY_SHARED_P(array))
    mrb_ary_decref(state->mrb, array->as.heap.aux.shared);
  ARY_UNSET_SHARED_FLAG(array);
  ARY_UNSET_EMBED_FLAG(array);
  array->as.heap.ptr = elements;
  array->as.heap.len = used;
  array->as.heap.aux.capa = capacity;
  return true;
}

typedef struct {
  struct RArray *array;
  mrb_int index;
  mrb_value value;
} element_store;

static void store_through_library(mrb_state *mrb, void *data) {
  const element_store *store = data;
  mrb_ary_set(mrb, mrb_obj_value(store->array), store->index, store->value);
}

/* Array#[]= with an integer. Returns false if the VM must do it. */
bool holdfast_array_store(hf_unit *unit, struct RArray *array, int64_t index,
                          mrb_value value) {
  const mrb_int length = ARY_LEN(array);
  if (index < 0)
    index += length;
  if (index < 0 || index >= INT32_MAX || mrb_frozen_p(array))
    return false;
  hf_state *state = unit->state;
  if (ARY_SHARED_P(array) || index >= ARY_CAPA(array)) {
    const mrb_int needed = index < length ? length : index + 1;
    if (needed > state->configuration.longest_array) {
      if (!state->is_pooled)
        hf_count_bytes(&unit->mrb->gc, &state->growth, sizeof value * needed);
      return hf_attempt(unit->mrb, store_through_library,
                        &(element_store){array, index, value});
    }
    if (!reserve_elements(state, array, needed))
      return false;
  }
  mrb_value *elements = ARY_PTR(array);
  for (mrb_int i = length; i < index; ++i)
    elements[i] = mrb_nil_value();
  elements[index] = value;
  if (index >= length)
    ARY_SET_LEN(array, index + 1);
  hf_write_barrier(unit->mrb, array, value);
  return true;
}

/* For a store that compiled code cannot do in place. */
HF_RARE bool holdfast_store_element(hf_unit *unit, struct RArray *array,
                                    int64_t index, mrb_value value) {
  return holdfast_array_store(unit, array, index, value);
}

/* For an index that is negative or past the end. */
HF_RARE mrb_value holdfast_load_element(mrb_value array, int64_t index) {
  return mrb_ary_entry(array, index);
}

/* The Array must not be frozen. */
mrb_value holdfast_array_pop(struct RArray *array) {
  const mrb_int length = ARY_LEN(array);
  if (!length)
    return mrb_nil_value();
  ARY_SET_LEN(array, length - 1);
  return ARY_PTR(array)[length - 1];
}

/* Appends to a String that owns its bytes, which `bytes` must not be among. */
bool hf_append_bytes(hf_state *state, struct RString *string, const char *bytes,
                     size_t length) {
  if (mrb_frozen_p(string) || RSTR_SHARED_P(string) || RSTR_FSHARED_P(string) ||
      RSTR_NOFREE_P(string))
    return false;
  const size_t used = RSTR_LEN(string), total = used + length;
  size_t capacity = RSTR_CAPA(string);
  if (total >= capacity && length) {
    const bool embedded = RSTR_EMBED_P(string);
    for (capacity += !capacity; capacity <= total;)
      capacity *= 2;
    if (capacity > state->configuration.longest_string)
      return false;
    char *buffer = hf_try_reallocate(
        state, embedded ? NULL : string->as.heap.ptr, capacity + 1);
    if (!buffer)
      return false;
    if (embedded)
      memcpy(buffer, RSTR_EMBED_PTR(string), used);
    string->flags &= ~(MRB_STR_EMBED | MRB_STR_EMBED_LEN_MASK);
    string->as.heap.ptr = buffer;
    string->as.heap.aux.capa = (mrb_ssize)capacity;
  }
  char *end = RSTR_PTR(string) + used;
  if (length == 1)
    *end = *bytes;
  else
    memcpy(end, bytes, length);
  end[length] = '\0';
  RSTR_SET_LEN(string, (mrb_ssize)total);
  RSTR_UNSET_ASCII_FLAG(string);
  return true;
}

bool holdfast_append_literal(hf_unit *unit, mrb_value string, const char *bytes,
                             int64_t length) {
  return mrb_string_p(string) &&
         hf_append_bytes(unit->state, mrb_str_ptr(string), bytes, length);
}

/* Interpolates a String, Symbol or Integer. Returns false for anything else. */
bool holdfast_string_append(hf_unit *unit, mrb_value string, mrb_value part) {
  char digits[HF_DIGITS];
  const char *bytes;
  mrb_int length;
  if (mrb_fixnum_p(part)) {
    bytes = hf_format_integer(digits, mrb_fixnum(part));
    length = digits + sizeof digits - bytes;
  } else if (mrb_symbol_p(part)) {
    bytes = mrb_sym_name_len(unit->mrb, mrb_symbol(part), &length);
  } else if (mrb_string_p(part) && part.w != string.w) {
    bytes = RSTRING_PTR(part);
    length = RSTRING_LEN(part);
  } else {
    return false;
  }
  return holdfast_append_literal(unit, string, bytes, length);
}

/* Writes a decimal at the end of HF_DIGITS bytes, and returns its start. */
char *hf_format_integer(char *buffer, mrb_int value) {
  char *digit = buffer + HF_DIGITS;
  uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
  do
    *--digit = (char)('0' + magnitude % 10);
  while (magnitude /= 10);
  if (value < 0)
    *--digit = '-';
  return digit;
}

HF_RARE void holdfast_write_barrier(hf_unit *unit, struct RBasic *holder,
                                    mrb_value value) {
  hf_write_barrier(unit->mrb, holder, value);
}

/* Replaces the bits of a Float by its word. */
void hf_box_float(mrb_state *mrb, void *word) {
  double number;
  memcpy(&number, word, sizeof number);
  *(mrb_value *)word = mrb_float_value(mrb, number);
}

/* For a Float that compiled code cannot box by itself. Returns nil if it needs
 * the heap while a collection is due, or memory is short. */
HF_RARE mrb_value holdfast_box_float(hf_unit *unit, uint64_t bits) {
  const mrb_gc *gc = &unit->mrb->gc;
  mrb_value boxed = {bits};
  return hf_attempt(unit->mrb, hf_box_float, &boxed) &&
                 (mrb_immediate_p(boxed) || gc->live <= gc->threshold ||
                  gc->disabled || (unit->state->stress & HF_STRESS_GC))
             ? boxed
             : mrb_nil_value();
}

HF_RARE uint64_t holdfast_unbox_float(mrb_value value) {
  const double number = mrb_float_p(value) ? hf_float(value) : 0;
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}
