/* The slow paths of instance variables, globals and constants. */

#include "runtime.h"

/* Finds a variable whose cached slot was wrong. */
HF_RARE mrb_value *holdfast_find_variable(hf_unit *unit, uint32_t name,
                                          hf_slot_cache *cache,
                                          mrb_value *values, int capacity) {
  const mrb_sym symbol = hf_symbol(unit, name);
  const int slot = hf_table_find(&(hf_table){0, capacity, values}, symbol);
  if (slot < 0)
    return (mrb_value *)&unit->missing;
  *cache = (hf_slot_cache){slot, symbol};
  return &values[slot];
}

/* Places a new key in a table that has a free or deleted slot. As in mruby, a
 * deleted slot is reused only when no free one is left. */
static void insert(hf_table *table, mrb_sym symbol, mrb_value value) {
  mrb_sym *keys = hf_table_keys(table);
  uint32_t slot = hf_home_slot(symbol, table->capacity);
  int deleted = -1;
  for (int left = table->capacity; left && keys[slot]; --left) {
    if (deleted < 0 && keys[slot] == HF_DELETED_KEY)
      deleted = (int)slot;
    slot = (slot + 1) & (table->capacity - 1);
  }
  if (keys[slot])
    slot = deleted;
  keys[slot] = symbol;
  table->values[slot] = value;
  ++table->size;
}

static bool grow(hf_state *state, hf_table *table) {
  const hf_table old = *table;
  const int capacity = old.capacity ? old.capacity * 2 : 4;
  const size_t size = capacity * (sizeof(mrb_value) + sizeof(mrb_sym));
  mrb_value *values = hf_try_reallocate(state, NULL, size);
  if (!values)
    return false;
  *table = (hf_table){0, capacity, memset(values, 0, size)};
  for (int i = 0; i < old.capacity; ++i)
    insert(table, hf_table_keys(&old)[i], old.values[i]);
  mrb_free(state->mrb, old.values);
  return true;
}

/* Adds a variable that the table lacks, leaving it in the order that mruby
 * would. Returns false if there is no memory without a collection. */
bool hf_add_variable(hf_state *state, hf_table **table, mrb_sym symbol,
                     mrb_value value) {
  if (!*table) {
    if (!(*table = hf_try_reallocate(state, NULL, sizeof **table)))
      return false;
    **table = (hf_table){0};
  }
  if ((*table)->size == (*table)->capacity && !grow(state, *table))
    return false;
  insert(*table, symbol, value);
  return true;
}

/* Returns false if the VM must do it. */
bool holdfast_add_ivar(hf_unit *unit, uint32_t name, mrb_value object,
                       mrb_value value) {
  if (!hf_has_ivars(object) || MRB_FROZEN_P(mrb_basic_ptr(object)) ||
      !hf_add_variable(unit->state, hf_ivars(mrb_ptr(object)),
                       hf_symbol(unit, name), value))
    return false;
  hf_write_barrier(unit->mrb, mrb_ptr(object), value);
  return true;
}

static const mrb_value *own_constant(const struct RClass *class_,
                                     mrb_sym name) {
  const hf_table *table = class_ ? *hf_ivars(class_) : NULL;
  const int slot = hf_table_find(table, name);
  return slot < 0 ? NULL : &table->values[slot];
}

static const mrb_value *inherited_constant(const struct RClass *class_,
                                           mrb_sym name) {
  const mrb_value *found = NULL;
  for (; class_ && !found; class_ = class_->super)
    if (!(class_->flags & MRB_FL_CLASS_IS_PREPENDED))
      found = own_constant(class_, name);
  return found;
}

/* A module falls back on Object. */
static const mrb_value *constant_from(mrb_state *mrb, const struct RClass *base,
                                      const struct RClass *start,
                                      mrb_sym name) {
  const mrb_value *found = inherited_constant(start, name);
  return found || base->tt != MRB_TT_MODULE
             ? found
             : inherited_constant(mrb->object_class, name);
}

/* Looks in the innermost class, then in the scopes around it from `outer` on,
 * then in the ancestors of that class or of what it is the singleton of. */
static const mrb_value *lexical_constant(hf_state *state, struct RClass *inner,
                                         const struct RProc *outer,
                                         mrb_sym name) {
  if (!inner)
    inner = state->mrb->object_class;
  const mrb_value *found = own_constant(inner, name);
  for (; outer && !found; outer = outer->upper)
    found = own_constant(MRB_PROC_TARGET_CLASS(outer), name);
  if (found)
    return found;

  struct RClass *attached = inner;
  while (attached && attached->tt == MRB_TT_SCLASS) {
    const mrb_value *object = own_constant(attached, state->attached);
    attached = object ? mrb_class_ptr(*object) : NULL;
  }
  if (attached &&
      (attached->tt == MRB_TT_CLASS || attached->tt == MRB_TT_MODULE))
    inner = attached;
  return constant_from(state->mrb, inner, inner->super, name);
}

static const mrb_value *constant_at(hf_unit *unit, const hf_site *site,
                                    mrb_sym name) {
  const mrb_callinfo *ci = unit->mrb->c->ci;
  const struct RProc *proc = ci->proc;
  if (site->at.frame) {
    const hf_frame *frame = hf_frame_at(unit, site->at.frame);
    struct RClass *found_in = mrb_vm_ci_target_class(ci);
    if (frame->guard) {
      const hf_cache *guard = hf_cache_at(unit, frame->guard);
      proc = guard->as.method.proc;
      found_in = guard->as.method.owner;
      /* The lookup has been moved ahead of the guard. */
      if (!proc)
        return NULL;
    }
    /* A block takes the class of the frame that made it. */
    if (frame->kind == HF_FRAME_BLOCK)
      return lexical_constant(unit->state, found_in, proc, name);
  }
  return lexical_constant(unit->state, MRB_PROC_TARGET_CLASS(proc), proc->upper,
                          name);
}

static mrb_value remember(hf_unit *unit, const hf_site *site, const void *scope,
                          const mrb_value *found) {
  if (!found)
    return mrb_undef_value();
  hf_constant_cache *cache = hf_cache_at(unit, site->cache);
  if (!cache->scope) {
    cache->next_armed = unit->state->armed_constants;
    unit->state->armed_constants = cache;
  }
  cache->scope = scope;
  cache->value = found->w;
  return *found;
}

/* A bare constant, or undef. `scope` tells apart the frames that reach the site
 * with different classes around them. */
HF_RARE mrb_value holdfast_find_constant(hf_unit *unit, const hf_site *site,
                                         const void *scope) {
  return remember(unit, site, scope,
                  constant_at(unit, site, hf_symbol(unit, site->name)));
}

/* module::NAME, or undef. */
HF_RARE mrb_value holdfast_find_scoped_constant(hf_unit *unit,
                                                const hf_site *site,
                                                mrb_value scope) {
  if (!mrb_class_p(scope) && !mrb_module_p(scope) && !mrb_sclass_p(scope))
    return mrb_undef_value();
  const struct RClass *module = mrb_class_ptr(scope);
  return remember(
      unit, site, module,
      constant_from(unit->mrb, module, module, hf_symbol(unit, site->name)));
}
