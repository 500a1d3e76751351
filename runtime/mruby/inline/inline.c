/* What mruby-aot inlines into compiled code. This file is compiled to bitcode,
 * and is no part of the runtime's object file.
 *
 * A question must answer for any value at all, since LLVM may move it ahead of
 * the guards that make it meaningful. What it does to a cache cannot be seen,
 * so it counts as only reading. */

#define HF_COMPILED_CODE

#include "load/load.h"

#pragma GCC visibility push(hidden)

/* Questions about objects. */

bool holdfast_is_object(hf_reference value) { return HF_IS_OBJECT(value); }

bool holdfast_has_type(hf_reference value, uint32_t type) {
  return HF_IS_OBJECT(value) && value->tt == type;
}

bool holdfast_has_type_in(hf_reference value, uint32_t types) {
  return HF_IS_OBJECT(value) && (types >> value->tt & 1);
}

bool holdfast_is_frozen(hf_reference value) {
  return !HF_IS_OBJECT(value) || mrb_frozen_p(value);
}

#if HF_BOXES_VALUES
hf_class holdfast_class_of(const hf_unit *unit, hf_reference value) {
  return hf_class_by_tag(unit, value, hf_word(value) % HF_TAG_COUNT);
}
#else
hf_class holdfast_class_of(const hf_unit *unit, hf_reference object,
                           hf_value value) {
  return hf_class_by_tag(unit, object, hf_tag(value));
}

uint32_t holdfast_type_of(hf_reference value) {
  return mrb_type(hf_value_of(value));
}

/* These two are inlined only once roots are placed. NoBoxing.cpp says why. */
hf_reference holdfast_reference_in(hf_value value) {
  return mrb_immediate_p(value) ? NULL : (hf_reference)mrb_fixnum(value);
}

void holdfast_use(hf_reference value) { (void)value; }
#endif

/* Every cell is as large as an Array's, so these may read any object. */
int64_t holdfast_array_length(hf_reference value) {
  if (!HF_IS_OBJECT(value))
    return 0;
  const struct RArray HF_HEAP *array = (struct RArray HF_HEAP *)value;
  /* ARY_EMBED_LEN subtracts before it widens. LLVM would merge that with the
   * test, and go over the whole function again each time. */
  const int64_t embedded = (int64_t)(array->flags & MRB_ARY_EMBED_MASK) - 1,
                apart = array->as.heap.len;
  return ARY_EMBED_P(array) ? embedded : apart;
}

mrb_value *holdfast_array_elements(hf_reference value) {
  if (!HF_IS_OBJECT(value))
    return NULL;
  struct RArray HF_HEAP *array = (struct RArray HF_HEAP *)value;
  mrb_value *apart = array->as.heap.ptr;
  return ARY_EMBED_P(array) ? (mrb_value *)array->as.ary : apart;
}

/* Questions about variables. */

const hf_table *holdfast_ivar_table(const hf_unit *unit, hf_reference value,
                                    bool has_ivars) {
  const void *own =
      HF_LIKELY(has_ivars) ? ((struct RObject HF_HEAP *)value)->iv : NULL;
  return HF_LIKELY(own) ? own : (const void *)unit->empty_table;
}

/* A table's key is checked where it last was. A shape vouches for every slot.
 * The holder is undef for the table of globals. */
mrb_value *holdfast_variable(hf_unit *unit, uint32_t name, hf_slot_cache *cache,
                             hf_value holder, hf_table *table) {
  const uint32_t slot = cache->slot, symbol = cache->symbol;
  if (HF_LIKELY(HF_SORTS_TABLES ? *(const uint64_t *)table == cache->layout
                                : slot < (uint32_t)table->capacity)) {
    if (HF_HAS_SHAPES && HF_LIKELY(!symbol))
      return ((hf_shaped *)table)->values + slot;
    if (HF_LIKELY(hf_table_keys(table)[slot] == symbol))
      return table->values + slot;
  }
  return holdfast_find_variable(unit, name, cache, holder);
}

/* The same where a shape is expected. */
mrb_value *holdfast_field(hf_unit *unit, uint32_t name, hf_slot_cache *cache,
                          hf_value holder, hf_shaped *shaped) {
  return HF_LIKELY((uintptr_t)shaped->shape == cache->layout)
             ? shaped->values + cache->slot
             : holdfast_find_field(unit, name, cache, holder);
}

/* Questions about definitions. */

bool holdfast_has_method(hf_unit *unit, const hf_guard_site *site,
                         hf_reference class_, const hf_cache *cache) {
  const hf_reference *seen = (const hf_reference *)cache->classes;
  if (__builtin_expect_with_probability(seen[0] == class_, true, 8.0 / 9))
    return true;
  return HF_LIKELY(seen[1] == class_) ||
         holdfast_check_method(unit, site, hf_value_of(class_));
}

/* The same where one class is expected. */
bool holdfast_one_has_method(hf_unit *unit, const hf_guard_site *site,
                             hf_reference class_, const hf_cache *cache) {
  return HF_LIKELY(*(const hf_reference *)cache->classes == class_) ||
         holdfast_check_method(unit, site, hf_value_of(class_));
}

/* A cache that only ever sees one class needs only to be armed. */
bool holdfast_core_has_method(hf_unit *unit, const hf_guard_site *site,
                              hf_reference class_, const hf_cache *cache) {
  return HF_LIKELY(*(const hf_reference *)cache->classes) ||
         holdfast_check_method(unit, site, hf_value_of(class_));
}

hf_value holdfast_constant(hf_unit *unit, const hf_constant_site *site,
                           const void *scope, const hf_constant_cache *cache) {
  return HF_LIKELY(cache->scope == scope)
             ? *(const hf_value *)&cache->value
             : holdfast_find_constant(unit, site, scope);
}

hf_value holdfast_class_variable_holder(hf_unit *unit,
                                        const hf_constant_site *site,
                                        const void *scope,
                                        const hf_constant_cache *cache) {
  return HF_LIKELY(cache->scope == scope)
             ? *(const hf_value *)&cache->value
             : holdfast_find_class_variable(unit, site, scope);
}

hf_value holdfast_scoped_constant(hf_unit *unit, const hf_constant_site *site,
                                  hf_reference module,
                                  const hf_constant_cache *cache) {
  /* Without boxing a C pointer is null here, like a cache that is not armed. */
  return HF_LIKELY(*(const hf_reference *)&cache->scope == module) &&
                 (HF_BOXES_VALUES || HF_LIKELY(module))
             ? *(const hf_value *)&cache->value
             : holdfast_find_scoped_constant(unit, site, hf_value_of(module));
}

/* Barriers, which follow a store. */

void holdfast_write_barrier(hf_unit *unit, hf_reference holder,
                            hf_reference value) {
  hf_write_barrier(unit, holder, value);
}

/* An environment is no reference, since the running proc keeps it alive. */
void holdfast_env_barrier(hf_unit *unit, struct RBasic *env,
                          hf_reference value) {
  if (HF_NEEDS_BARRIER(env, value))
    holdfast_note_env_store(unit, env);
}

/* Direct calls. All but the state, the unit and the pcs are constants. */

/* Pushes the inlined frames up to `at`, and the frame of the method that the
 * guard has admitted. `entry` is null unless that has optional parameters. */
void holdfast_push_call(mrb_state *mrb, hf_unit *unit, const hf_point *at,
                        uint32_t frame, uint32_t depth, const mrb_code *pc,
                        const hf_cache *guard, uint32_t argc, uint32_t base,
                        const mrb_code *entry) {
  mrb_callinfo *root = mrb->c->ci, *callee = root + depth + 1;
  mrb_value *stack = root->stack + base;
  hf_prepare_frames_at(unit, at, root, frame, depth, pc);
  hf_set_admitted_callinfo(callee, argc, guard, stack);
  if (entry)
    callee->pc = entry;
  mrb->c->ci = callee;
}

void holdfast_pop_call(mrb_state *mrb, uint32_t depth) {
  hf_pop_call(mrb, depth);
}

#pragma GCC visibility pop
