/* Looking constants and class variables up, and filling the caches of their
 * sites. */

#include "lookup/lookup.h"

typedef struct {
  hf_lookup_state *state;
  mrb_sym name;
  hf_witnesses *witnesses; /* Null if the answer will not be kept. */
} query;

static query watched_search(hf_unit *unit, const hf_constant_site *site) {
  hf_lookup_state *state = hf_lookup_of(unit);
  query made = {state, hf_symbol(unit, site->name), NULL};
  if (HF_FINDS_VARIABLES && HF_WATCHES_METHOD_CACHE &&
      state->of_constants.uses_left) {
    made.witnesses = &state->of_constants;
    hf_witness_word(made.witnesses, (const void *)&hf_watch_name(state, 0)->c);
  } else {
    state->of_constants.uses_left = 0;
  }
  return made;
}

/* A table has its values before its keys, so a word ends with each. */
static void witness_key(void *witnesses, const mrb_sym *key) {
  hf_witness_word(witnesses, (const char *)(key + 1) - sizeof(uint64_t));
}

/* Where a class's own table has the name, or null. */
static const mrb_value *witness_entry(const query *how,
                                      const struct RClass *class_) {
  const hf_table *table = *hf_ivars(class_);
  hf_witness_word(how->witnesses, (const void *)hf_ivars(class_));
  if (!table)
    return NULL;
  hf_witness_word(how->witnesses, table);
  hf_witness_word(how->witnesses, (const void *)&table->values);
  const int slot = hf_table_find(table, how->name);
  if (slot < 0) {
    hf_table_search(table, how->name, witness_key, how->witnesses);
    return NULL;
  }
  witness_key(how->witnesses, &hf_table_keys(table)[slot]);
  return &table->values[slot];
}

static const struct RClass *table_owner(const struct RClass *class_) {
  return HF_SHARES_MODULE_TABLES && class_->tt == MRB_TT_ICLASS ? class_->c
                                                                : class_;
}

/* Each of these gives undef for a constant that it does not find. */
static mrb_value own_constant(const query *how, const struct RClass *class_) {
  if (!class_)
    return mrb_undef_value();
  if (!how->witnesses)
    return hf_get_ivar(how->state->vm.mrb, table_owner(class_), how->name);
  const mrb_value *found = witness_entry(how, table_owner(class_));
  for (size_t i = 0; found && i < sizeof *found; i += sizeof(uint64_t))
    hf_witness_word(how->witnesses, (const char *)found + i);
  return found ? *found : mrb_undef_value();
}

static mrb_value inherited_constant(const query *how,
                                    const struct RClass *class_,
                                    const struct RClass *end) {
  mrb_value found = mrb_undef_value();
  for (; class_ && class_ != end && mrb_undef_p(found); class_ = class_->super)
    if (!(class_->flags & MRB_FL_CLASS_IS_PREPENDED))
      found = own_constant(how, class_);
  return found;
}

/* A module falls back on Object. */
static mrb_value constant_from(const query *how, const struct RClass *base,
                               const struct RClass *start) {
  const struct RClass *object = how->state->vm.mrb->object_class;
  if (HF_SCOPE_EXCLUDES_OBJECT && start == base)
    return inherited_constant(how, start, start == object ? NULL : object);
  mrb_value found = inherited_constant(how, start, NULL);
  return !mrb_undef_p(found) || base->tt != MRB_TT_MODULE
             ? found
             : inherited_constant(how, object, NULL);
}

/* A method's class changes if its proc is defined in another class too. */
static struct RClass *class_around(const query *how, const struct RProc *proc) {
  if (how->witnesses && MRB_PROC_STRICT_P(proc) && !MRB_PROC_ENV_P(proc))
    hf_witness_word(how->witnesses, &proc->e);
  return MRB_PROC_TARGET_CLASS(proc);
}

/* The innermost class around some code, and the proc around that. */
typedef struct {
  struct RClass *inner;
  const struct RProc *outer;
} nesting;

/* Looks in the innermost class, then in the scopes around it, then in the
 * ancestors of that class or of what it is the singleton of. */
static mrb_value lexical_constant(const query *how, nesting at) {
  mrb_state *mrb = how->state->vm.mrb;
  struct RClass *inner = at.inner ? at.inner : mrb->object_class;
  mrb_value found = own_constant(how, inner);
  for (const struct RProc *outer = at.outer; outer && mrb_undef_p(found);
       outer = outer->upper) {
    const struct RClass *scope = class_around(how, outer);
    if (scope != inner)
      found = own_constant(
          how, scope || !HF_SCOPE_EXCLUDES_OBJECT ? scope : mrb->object_class);
  }
  if (mrb_undef_p(found) && HF_SEARCHES_SINGLETON_ANCESTORS &&
      inner->tt == MRB_TT_SCLASS)
    found = inherited_constant(how, inner->super, NULL);
  if (!mrb_undef_p(found))
    return found;

  struct RClass *attached = inner;
  while (attached && attached->tt == MRB_TT_SCLASS) {
    mrb_value object = hf_get_ivar(mrb, attached, how->state->attached);
    attached = mrb_undef_p(object) ? NULL : mrb_class_ptr(object);
  }
  if (attached &&
      (attached->tt == MRB_TT_CLASS || attached->tt == MRB_TT_MODULE))
    inner = attached;
  return constant_from(how, inner, inner->super);
}

static mrb_value scoped_constant(const query *how, mrb_value scope) {
  return !mrb_immediate_p(scope) && hf_is_module_type(mrb_basic_ptr(scope)->tt)
             ? constant_from(how, mrb_class_ptr(scope), mrb_class_ptr(scope))
             : mrb_undef_value();
}

/* The one class or module that has a class variable. If two of the ancestors
 * have it, the VM reads one and writes the other. */
static mrb_value variable_holder(const query *how, nesting at) {
  while (at.outer && (!at.inner || at.inner->tt == MRB_TT_SCLASS))
    at = (nesting){class_around(how, at.outer), at.outer->upper};
  const struct RClass *holder = NULL;
  for (const struct RClass *above = at.inner; above; above = above->super) {
    const struct RClass *owner = table_owner(above);
    if (how->witnesses ? !witness_entry(how, owner)
                       : mrb_undef_p(own_constant(how, owner)))
      continue;
    if (owner->tt == MRB_TT_ICLASS)
      owner = owner->c;
    if (holder && holder != owner)
      return mrb_undef_value();
    holder = owner;
  }
  return holder ? mrb_obj_value((void *)holder) : mrb_undef_value();
}

/* Where the VM caches bare constants, remove_const leaves one in its cache. So
 * an answer goes there too, and one that the VM would not give is left to it.
 * An object does not, since the collector would free it there. */
static mrb_value agree_with_vm(HF_UNUSED mrb_state *mrb,
                               HF_UNUSED const mrb_irep *irep,
                               HF_UNUSED mrb_sym name, mrb_value found) {
#if HF_CACHES_CONSTANTS
  struct mrb_const_cache_entry *line =
      &mrb->const_cache[mrb_int_hash_func(mrb, (intptr_t)irep ^ name) %
                        MRB_CONST_CACHE_SIZE];
  if (line->irep == irep && line->sym == name)
    return hf_same(line->value, found) ? found : mrb_undef_value();
  if (mrb_immediate_p(found) && !mrb_undef_p(found))
    *line = (struct mrb_const_cache_entry){
        .irep = irep, .sym = name, .value = found};
#endif
  return found;
}

typedef mrb_value lexical_search(const query *, nesting);

static mrb_value search_at(hf_unit *unit, const hf_constant_site *site,
                           lexical_search *find) {
  const query how = watched_search(unit, site);
  const mrb_callinfo *ci = unit->mrb->c->ci;
  const struct RProc *proc = ci->proc;
  if (site->at.frame) {
    const hf_frame *frame = hf_frame_at(unit, site->at.frame);
    struct RClass *found_in = hf_target_class_of(ci);
    if (frame->guard) {
      hf_cache *guard = hf_cache_at(unit, frame->guard);
      /* The lookup may have been moved ahead of the guard. */
      if (!hf_has_admitted(how.state, guard))
        return mrb_undef_value();
      proc = guard->as.method.proc;
      found_in = guard->as.method.owner;
    }
    /* A block takes the class of the frame that made it. */
    if (frame->kind == HF_FRAME_BLOCK)
      return find(&how, (nesting){found_in, proc});
  }
  return find(&how, (nesting){class_around(&how, proc), proc->upper});
}

static mrb_value remember(hf_unit *unit, const hf_constant_site *site,
                          const void *scope, mrb_value found) {
  if (mrb_undef_p(found))
    return found;
  hf_constant_cache *cache = hf_cache_at(unit, site->cache);
  if (!cache->scope) {
    cache->next_armed = hf_lookup_of(unit)->armed_constants;
    hf_lookup_of(unit)->armed_constants = cache;
  }
  cache->scope = scope;
  memcpy(&cache->value, &found, sizeof found);
  return found;
}

/* The code that a site is in, once the guard of its frame has passed. */
static const mrb_irep *irep_at(hf_unit *unit, const hf_point *at) {
  if (!at->frame)
    return unit->mrb->c->ci->proc->body.irep;
  const hf_frame *frame = hf_frame_at(unit, at->frame);
  const hf_cache *guard = hf_cache_at(unit, frame->guard);
  return frame->kind == HF_FRAME_BLOCK ? &hf_irep_at(unit, frame->code)->irep
                                       : guard->as.method.proc->body.irep;
}

/* A bare constant, or undef. `scope` tells apart the frames that reach the site
 * with different classes around them. */
HF_RARE mrb_value holdfast_find_constant(hf_unit *unit,
                                         const hf_constant_site *site,
                                         const void *scope) {
  mrb_value found = search_at(unit, site, lexical_constant);
  if (HF_CACHES_CONSTANTS && !mrb_undef_p(found))
    found = agree_with_vm(unit->mrb, irep_at(unit, &site->at),
                          hf_symbol(unit, site->name), found);
  return remember(unit, site, scope, found);
}

/* The same for the holder of a class variable. */
HF_RARE mrb_value holdfast_find_class_variable(hf_unit *unit,
                                               const hf_constant_site *site,
                                               const void *scope) {
  return remember(unit, site, scope, search_at(unit, site, variable_holder));
}

/* module::NAME, or undef. */
HF_RARE mrb_value holdfast_find_scoped_constant(hf_unit *unit,
                                                const hf_constant_site *site,
                                                mrb_value scope) {
  const query how = watched_search(unit, site);
  const mrb_value found = scoped_constant(&how, scope);
  return mrb_undef_p(found) ? found
                            : remember(unit, site, mrb_ptr(scope), found);
}

/* These two keep nothing. */
mrb_value hf_peek_constant(hf_lookup_state *state, const struct RProc *proc,
                           mrb_sym name) {
  return agree_with_vm(
      state->vm.mrb, proc->body.irep, name,
      lexical_constant(&(query){state, name, NULL},
                       (nesting){MRB_PROC_TARGET_CLASS(proc), proc->upper}));
}

mrb_value hf_peek_scoped_constant(hf_lookup_state *state, mrb_value scope,
                                  mrb_sym name) {
  return scoped_constant(&(query){state, name, NULL}, scope);
}
