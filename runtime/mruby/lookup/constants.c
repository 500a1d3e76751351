/* Looking constants up, and filling the caches of their sites. */

#include "lookup/lookup.h"

/* Each of these gives undef for a constant that it does not find. */
static mrb_value own_constant(mrb_state *mrb, const struct RClass *class_,
                              mrb_sym name) {
  if (HF_SHARES_MODULE_TABLES && class_ && class_->tt == MRB_TT_ICLASS)
    class_ = class_->c;
  return class_ ? hf_get_ivar(mrb, class_, name) : mrb_undef_value();
}

static mrb_value inherited_constant(mrb_state *mrb, const struct RClass *class_,
                                    const struct RClass *end, mrb_sym name) {
  mrb_value found = mrb_undef_value();
  for (; class_ && class_ != end && mrb_undef_p(found); class_ = class_->super)
    if (!(class_->flags & MRB_FL_CLASS_IS_PREPENDED))
      found = own_constant(mrb, class_, name);
  return found;
}

/* A module falls back on Object. */
static mrb_value constant_from(mrb_state *mrb, const struct RClass *base,
                               const struct RClass *start, mrb_sym name) {
  if (HF_SCOPE_EXCLUDES_OBJECT && start == base)
    return inherited_constant(
        mrb, start, start == mrb->object_class ? NULL : mrb->object_class,
        name);
  mrb_value found = inherited_constant(mrb, start, NULL, name);
  return !mrb_undef_p(found) || base->tt != MRB_TT_MODULE
             ? found
             : inherited_constant(mrb, mrb->object_class, NULL, name);
}

/* Looks in the innermost class, then in the scopes around it from `outer` on,
 * then in the ancestors of that class or of what it is the singleton of. */
static mrb_value lexical_constant(hf_lookup_state *state, struct RClass *inner,
                                  const struct RProc *outer, mrb_sym name) {
  mrb_state *mrb = state->vm.mrb;
  if (!inner)
    inner = mrb->object_class;
  mrb_value found = own_constant(mrb, inner, name);
  for (; outer && mrb_undef_p(found); outer = outer->upper) {
    const struct RClass *scope = MRB_PROC_TARGET_CLASS(outer);
    found = own_constant(
        mrb, scope || !HF_SCOPE_EXCLUDES_OBJECT ? scope : mrb->object_class,
        name);
  }
  if (mrb_undef_p(found) && HF_SEARCHES_SINGLETON_ANCESTORS &&
      inner->tt == MRB_TT_SCLASS)
    found = inherited_constant(mrb, inner->super, NULL, name);
  if (!mrb_undef_p(found))
    return found;

  struct RClass *attached = inner;
  while (attached && attached->tt == MRB_TT_SCLASS) {
    mrb_value object = own_constant(mrb, attached, state->attached);
    attached = mrb_undef_p(object) ? NULL : mrb_class_ptr(object);
  }
  if (attached &&
      (attached->tt == MRB_TT_CLASS || attached->tt == MRB_TT_MODULE))
    inner = attached;
  return constant_from(mrb, inner, inner->super, name);
}

static mrb_value constant_at(hf_unit *unit, const hf_constant_site *site,
                             mrb_sym name) {
  const mrb_callinfo *ci = unit->mrb->c->ci;
  const struct RProc *proc = ci->proc;
  if (site->at.frame) {
    const hf_frame *frame = hf_frame_at(unit, site->at.frame);
    struct RClass *found_in = hf_target_class_of(ci);
    if (frame->guard) {
      hf_cache *guard = hf_cache_at(unit, frame->guard);
      /* The lookup may have been moved ahead of the guard. */
      if (!hf_has_admitted(hf_lookup_of(unit), guard))
        return mrb_undef_value();
      proc = guard->as.method.proc;
      found_in = guard->as.method.owner;
    }
    /* A block takes the class of the frame that made it. */
    if (frame->kind == HF_FRAME_BLOCK)
      return lexical_constant(hf_lookup_of(unit), found_in, proc, name);
  }
  return lexical_constant(hf_lookup_of(unit), MRB_PROC_TARGET_CLASS(proc),
                          proc->upper, name);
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

/* A bare constant, or undef. `scope` tells apart the frames that reach the site
 * with different classes around them. */
HF_RARE mrb_value holdfast_find_constant(hf_unit *unit,
                                         const hf_constant_site *site,
                                         const void *scope) {
  return remember(unit, site, scope,
                  constant_at(unit, site, hf_symbol(unit, site->name)));
}

/* module::NAME, or undef. */
HF_RARE mrb_value holdfast_find_scoped_constant(hf_unit *unit,
                                                const hf_constant_site *site,
                                                mrb_value scope) {
  if (mrb_immediate_p(scope) || !hf_is_module_type(mrb_basic_ptr(scope)->tt))
    return mrb_undef_value();
  const struct RClass *module = mrb_class_ptr(scope);
  return remember(
      unit, site, module,
      constant_from(unit->mrb, module, module, hf_symbol(unit, site->name)));
}
