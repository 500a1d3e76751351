/* The runtime's own types, and what its files ask of one another.
 *
 * Functions named holdfast_* are called by compiled code; hf_* are internal.
 * While native code runs, mrb->c->ci is the callinfo of the running native
 * function. A callee leaves its callinfo for its caller to pop. */

#ifndef HOLDFAST_RUNTIME_MRUBY_RUNTIME_H
#define HOLDFAST_RUNTIME_MRUBY_RUNTIME_H

#include "abi/abi.h"
#include "vm_frames.h"
#include "vm_heap.h"

#pragma GCC visibility push(hidden)

/* For the slow path of a guard: the hot path around it keeps its registers. */
#define HF_RARE __attribute__((preserve_most, cold))

/* What a native function returns once it has handed its frames to the VM. */
#define HF_EXITED mrb_undef_value()

typedef struct hf_state hf_state;
typedef struct hf_target hf_target;

typedef mrb_value (*hf_native)(mrb_state *, hf_unit *, mrb_value self,
                               mrb_value r1, mrb_value r2, mrb_value r3);

/* An irep that has native code. mruby frees it like any other. */
typedef struct hf_irep {
  mrb_irep irep;
  hf_unit *unit;
  const hf_code *code;
  hf_native function;
  hf_native resume;
  /* The count of arguments that need no rearranging, or -1. */
  int plain_argc;
  /* Stands in the callinfo of an inlined block, for backtraces, or for a method
   * whose own proc is read-only. */
  struct RProc placeholder;
} hf_irep;

enum { HF_IREP_NATIVE = 0x80 };

static inline const hf_irep *hf_native_irep(const struct RProc *proc) {
  const mrb_irep *irep = proc->body.irep;
  return !MRB_PROC_CFUNC_P(proc) && irep && (irep->flags & HF_IREP_NATIVE)
             ? (const hf_irep *)irep
             : NULL;
}

/* The same for a proc that was made as a block, and so has a self of its own.
 */
static inline const hf_irep *hf_native_block(const struct RProc *proc) {
  return MRB_PROC_ENV_P(proc) && proc->e.env->stack ? hf_native_irep(proc)
                                                    : NULL;
}

/* Whether native code can go on with a frame that the VM has been running. A
 * Binding may have given it an environment that the compiler did not foresee.
 */
static inline bool hf_can_resume(const hf_irep *native,
                                 const mrb_callinfo *ci) {
  return native->resume &&
         ((native->code->flags & HF_CODE_SHARES_LOCALS) || !hf_env_of(ci));
}

/* The register that stubs work in, and the pc of a RETURN of it. */
static inline int hf_stub_register(const hf_irep *native) {
  return native->irep.nregs - 2;
}

static inline const mrb_code *hf_return_pc(const hf_irep *native) {
  return native->irep.iseq + native->code->return_pc;
}

/* Runs a target on mrb->c->ci, which has been pushed for it. */
typedef mrb_value hf_invoker(hf_state *, const hf_target *, mrb_value self,
                             mrb_value r1, mrb_value r2, mrb_value r3);

/* Does a C method's work with no callinfo, or declines by returning undef. It
 * neither raises nor collects. */
typedef mrb_value (*hf_shortcut)(hf_state *, const hf_target *, mrb_value self,
                                 mrb_value r1, mrb_value r2, mrb_value r3);

/* What a C function may do, as known_methods.def explains. */
enum hf_reach { HF_ANYTHING, HF_DEFINING, HF_HARMLESS };

/* What a name means for one class. A target keeps nothing alive, and is right
 * only in the epoch that it has. */
struct hf_target {
  struct RClass *receiver_class;
  mrb_sym name;
  mrb_sym mid;     /* An alias may run under its first name. */
  int native_argc; /* The count that `native` takes as it is, or -1. */
  hf_invoker *invoke;
  hf_shortcut shortcuts[HF_REGISTER_ARGUMENTS + 1]; /* By count, or null. */
  struct RClass *owner;
  const struct RProc *proc;
  mrb_func_t function;
  const hf_irep *native;
  const hf_target *initialize; /* For Class#new. */
  uint32_t variable; /* An accessor's ivar, or the index of its member. */
  mrb_aspec arity;
  uint32_t visibility;
  uint64_t epoch, collections;  /* When it was last known to be right. */
  enum mrb_vtype instance_type; /* What Class#new makes. */
  bool is_proc_call;
  bool is_member; /* A Struct's accessor. */
  bool is_super;  /* Of a missing method. */
  bool is_spare;  /* Memory is short, so it is soon used again. */
  bool quiet;     /* It defines no constant or method unless it calls Ruby. */
  hf_target *next;
};

/* What the VM is to do once every native frame has been handed over. */
enum hf_handover {
  HF_RESUME, /* Run the top frame from its pc. */
  HF_CALL,   /* Call `function` on the top frame. */
  HF_RESULT, /* Take `value`, which the top frame's C function returned. */
  HF_THROW,  /* Go on unwinding for mrb->exc. */
};

typedef struct {
  enum hf_handover action;
  uint32_t reasons; /* HF_EXIT_CALL once it has been counted. */
  ptrdiff_t depth;  /* Of the lowest callinfo that is complete so far. */
  mrb_func_t function;
  mrb_value value;
  struct mrb_context *context; /* The fiber to do it in, if that is another. */
  /* A break or return that a native caller may finish: `value` is the result of
   * the callinfo at this depth. 0 if there is none. */
  ptrdiff_t unwind_depth;
} hf_pending;

/* The options of a library, as experiments find them. */
typedef struct {
  uint32_t hash; /* Of all that follows, and of the layouts. */
  bool characters_are_bytes, has_big_integers;
  /* No longer one is made but by the library, which checks its own limits. */
  uint32_t longest_array, longest_string;
} hf_configuration;

enum {
  HF_TARGET_BUCKETS = 1024,
  HF_SPARE_TARGETS = 8,
  HF_CANARIES = 8,
  HF_ENTRY_HINTS = 1024,
  /* Up to so many bytes, a buffer counts for no more than its object. */
  HF_SMALL_BUFFER = 256,
  /* What a stack of 64 KiB can spare beside the VM. */
  HF_SMALL_STACK_BUDGET = 20 << 10,
  HF_KNOWN_PLACES = 1024, /* More than known_methods.def has names. */
};

/* Spreads addresses over a table, in the high bits of a product. */
#define HF_GOLDEN_RATIO 0x9e3779b97f4a7c15U

/* Shared by the units of one mrb_state. */
struct hf_state {
  hf_shared shared;
  mrb_state *mrb;
  struct mrb_cache_entry *canary;
  uint64_t epoch; /* Counts the times that a method may have changed. */
  /* Counts the collections that were noticed, now and as the epoch began. */
  uint64_t collections, collections_at_epoch;
  hf_constant_cache *armed_constants;
  hf_cache *armed_methods;
  hf_pending pending;
  hf_unit *units;
  hf_unit *core;
  size_t stack_budget; /* The bytes of C stack that native code may take. */
  hf_configuration configuration;
  bool is_ready; /* The first load has got to its end. */

  bool may_allocate;       /* Once, although a collection is due. */
  bool is_pooled;          /* The allocator is ours, and counts every byte. */
  bool is_short_of_memory; /* An allocation has failed. */
  size_t growth, live_when_paced;
  mrb_irep *saturated; /* Its count of references can go no higher. */
  unsigned stress;
  uint64_t random;
  struct hf_statistics *statistics; /* Null unless they were asked for. */

  size_t target_count, spares_taken;
  hf_target *retired_targets;
  hf_target yield; /* For HF_LOOKUP_YIELD. */
  hf_target spare_targets[HF_SPARE_TARGETS];
  hf_target *targets[HF_TARGET_BUCKETS];
  uint32_t entry_hints[HF_ENTRY_HINTS];

  mrb_func_t builtins[HF_BUILTIN_COUNT];
  mrb_func_t attr_reader, attr_writer, member_reader, member_writer;
  const struct RProc *class_new, *proc_call, *not_equal;
  /* The hashes of their code. */
  uint32_t comparable_equal, symbol_to_proc, not_equal_hash;
  const struct RProc *native_not_equal;
  const hf_irep *symbol_lambda; /* What Symbol#to_proc makes. */
  mrb_func_t known[HF_KNOWN_PLACES];
  uint8_t reaches[HF_KNOWN_PLACES];
  mrb_sym allocate, attached, initialize, initialize_copy, method_missing,
      equal, compare, hash_default, default_value, members, keyword_init, send,
      method_body;
};

static inline mrb_value *hf_symbols(hf_unit *unit) {
  return (mrb_value *)(unit + 1);
}

static inline void *hf_cache_at(hf_unit *unit, uint32_t offset) {
  return (char *)unit + offset;
}

static inline const hf_frame *hf_frame_at(const hf_unit *unit, uint32_t index) {
  return (const hf_frame *)(unit->table + index);
}

static inline const mrb_code *hf_pc(const hf_unit *unit, uint32_t offset) {
  return unit->bytecode[offset >> 31] + (offset & ~HF_CORE);
}

static inline hf_irep *hf_irep_at(const hf_unit *unit, uint32_t code) {
  return unit->ireps[code >> 31][code & ~HF_CORE];
}

static inline struct RClass *hf_class_of(const hf_unit *unit, mrb_value value) {
  return mrb_immediate_p(value)
             ? unit->immediate_classes[value.w % HF_TAG_COUNT]
             : mrb_basic_ptr(value)->c;
}

/* state.c */
hf_unit *hf_new_unit(mrb_state *mrb, const hf_program *program);
hf_state *hf_state_of(mrb_state *mrb);

/* load.c */
hf_unit *hf_add_unit(hf_state *state, const hf_program *program);
void hf_free_unit(hf_unit *unit);
mrb_irep *hf_read_file(hf_unit *unit, uint32_t index);
mrb_value hf_run_files(hf_unit *unit);
mrb_sym hf_symbol(hf_unit *unit, uint32_t index);

/* configuration.c */
bool hf_is_same_release(mrb_state *mrb);
bool hf_is_same_layout(mrb_state *mrb);
mrb_noreturn void hf_refuse(mrb_state *mrb, const hf_program *program);
hf_configuration hf_measure_configuration(mrb_state *scratch);

/* scratch.c */
mrb_state *hf_open_scratch(void);

/* collector.c */
typedef void hf_work(mrb_state *, void *context);
bool hf_attempt(mrb_state *mrb, hf_work *work, void *context);
void hf_count_bytes(mrb_gc *gc, size_t *growth, size_t bytes);
void hf_catch_up(hf_state *state);
void hf_pace_if_large(hf_state *state, mrb_value result, size_t live);
bool hf_is_alive(mrb_state *mrb, const void *pointer);

/* An executable's allocator sees every byte, unless the program uses a gem. */
static inline bool hf_sees_every_byte(const hf_state *state) {
  return state->is_pooled && !state->units->program->counts_spared;
}

static inline uint64_t hf_spared(const hf_state *state) {
  return hf_sees_every_byte(state) ? 0 : state->shared.spared;
}

/* Called where code that is not ours may have made objects of any size. */
static inline void hf_pace(hf_state *state) {
  const mrb_gc *gc = &state->mrb->gc;
  if (HF_UNLIKELY(gc->live + hf_spared(state) > gc->threshold) &&
      gc->live != state->live_when_paced)
    hf_catch_up(state);
}

/* Called with the result of one of the library's functions, and the count of
 * objects before it. Only a host's allocator hides the bytes that it took. */
static inline void hf_weigh_result(hf_state *state, mrb_value result,
                                   size_t live) {
  if (!state->is_pooled && !mrb_immediate_p(result))
    hf_pace_if_large(state, result, live);
}

/* A number that has changed if any object may have been freed since. */
static inline uint64_t hf_collections(hf_state *state) {
  mrb_value *canary = hf_last_slot(state->mrb);
  if (HF_UNLIKELY(canary->w != mrb_undef_value().w)) {
    *canary = mrb_undef_value();
    ++state->collections;
  }
  return state->collections;
}

/* handover.c */
mrb_value hf_enter_function(mrb_state *mrb, mrb_value self);
mrb_value hf_enter_loop(mrb_state *mrb, mrb_value self);
mrb_value hf_hand_over(hf_state *state, enum hf_handover action,
                       uint32_t reasons);
void hf_start_unwinding(hf_state *state, bool is_break, mrb_value value);
bool hf_finish_unwinding(hf_state *state, ptrdiff_t depth);

/* frames.c */
void hf_make_room(mrb_state *mrb, ptrdiff_t frames, ptrdiff_t registers);
void hf_write_frames(hf_unit *unit, const hf_point *at, mrb_callinfo *root,
                     uint32_t written);

/* Readies the callinfos of the running function for a call from a point. Once
 * it returns, the point's frame must be made the unit's written_frame. */
static inline void hf_prepare_frames(hf_unit *unit, const hf_point *at,
                                     mrb_callinfo *root) {
  if (at->frame && at->frame != unit->written_frame)
    hf_write_frames(unit, at, root, unit->written_frame);
  else
    root[at->depth].pc = hf_pc(unit, at->pc);
}
void hf_pop_frames(mrb_state *mrb, ptrdiff_t depth);

static inline uintptr_t hf_stack_pointer(void) {
  return (uintptr_t)__builtin_frame_address(0);
}

/* statistics.c */
void hf_start_statistics(hf_state *state);
void hf_count_entry(hf_state *state);
void hf_count_call(hf_state *state, const mrb_callinfo *ci);
void hf_count_exit(hf_state *state, const mrb_callinfo *ci, bool inside_call,
                   uint32_t reasons);
void hf_report_statistics(hf_state *state);

/* methods.c */
const hf_target *hf_find_target(hf_state *state, struct RClass *receiver_class,
                                mrb_sym mid);
const hf_target *hf_fill_cache(hf_unit *unit, const hf_site *site,
                               struct RClass *receiver_class, hf_target *bad);
void hf_arm(hf_state *state, hf_cache *cache);
void hf_forget_methods(hf_state *state);
void hf_free_targets(hf_state *state);
void hf_notice_definitions(hf_state *state);

/* Called wherever code that is not ours may have defined something, or made a
 * class in the place of one that has been collected. */
static inline void hf_synchronize(hf_state *state) {
  if (HF_CLEARS_CACHE_BY_NAME || state->armed_constants ||
      !hf_canary_alive(state->canary) ||
      hf_collections(state) != state->collections_at_epoch)
    hf_notice_definitions(state);
}

/* library.c */
bool hf_survey_library(hf_state *state);
enum hf_reach hf_reach_of(const hf_state *state, mrb_func_t function);

/* relay.c */
hf_invoker hf_invoke_missing, hf_invoke_hidden;
const hf_target *hf_find_method_missing(hf_state *state, struct RClass *class_);

/* invoke.c */
void hf_choose_invoker(hf_state *state, hf_target *target);

/* arguments.c */
int hf_arrange_arguments(hf_state *state, uint32_t signature, bool strict);

/* shortcuts.c */
void hf_choose_shortcut(hf_state *state, hf_target *target);
/* hashes.c */
mrb_value holdfast_hash_lookup(hf_unit *unit, mrb_value hash, mrb_value key);
mrb_value holdfast_hash_contains(hf_unit *unit, mrb_value hash, mrb_value key);
mrb_value hf_copy_keywords(hf_state *state, mrb_value hash);
bool holdfast_no_keywords(mrb_value hash);
bool hf_hash_store(hf_state *state, mrb_value hash, mrb_value key,
                   mrb_value value);
struct RArray *hf_hash_column(hf_state *state, mrb_value hash, bool values);

/* strings.c */
bool holdfast_string_equals(mrb_value string, const char *bytes,
                            int64_t length);
struct RString *hf_join_strings(hf_unit *unit, mrb_value left, mrb_value right);

/* send.c */
typedef mrb_value (*hf_action)(hf_state *, const void *context,
                               const mrb_value *values);
mrb_value hf_run_protected(hf_state *state, ptrdiff_t depth, hf_action action,
                           const void *context, const mrb_value *values);
mrb_value holdfast_send(hf_unit *unit, const hf_site *site, mrb_value self,
                        mrb_value r1, mrb_value r2, mrb_value r3);
const hf_target *hf_find_super(hf_unit *unit, const hf_site *site,
                               struct RClass *receiver_class, hf_target *bad);

/* guards.c */
bool hf_has_admitted(hf_state *state, hf_cache *guard);
bool holdfast_is_a(const struct RClass *class_, struct RClass *module);

/* variables.c */
bool hf_add_ivar(mrb_state *mrb, mrb_value object, mrb_sym name,
                 mrb_value value);

/* objects.c */
struct RBasic *hf_try_allocate(hf_state *state, enum mrb_vtype type,
                               struct RClass *class_);
void *hf_try_reallocate(hf_state *state, void *memory, size_t size);
struct RArray *holdfast_new_array(hf_unit *unit, int64_t length);
struct RArray *hf_copy_values(hf_state *state, const mrb_value *values,
                              mrb_int length);
struct RHash *hf_new_hash(hf_state *state, uint32_t size);
struct RString *hf_new_buffer(hf_state *state, mrb_int length);
struct RString *holdfast_new_string(hf_unit *unit, const char *bytes,
                                    int64_t length);
bool holdfast_array_store(hf_unit *unit, struct RArray *array, int64_t index,
                          mrb_value value);
bool holdfast_string_append(hf_unit *unit, mrb_value string, mrb_value part);
bool hf_append_bytes(hf_state *state, struct RString *string, const char *bytes,
                     size_t length);
hf_work hf_box_float;

enum { HF_DIGITS = 20 };
char *hf_format_integer(char *buffer, mrb_int value);

/* stress.c */
void hf_start_stress(hf_state *state, unsigned modes);
void hf_stress_collect(hf_state *state);

/* identity.c */
extern const mrb_irep hf_not_equal_code;
uint32_t hf_irep_hash(mrb_state *mrb, const mrb_irep *irep);
void hf_adopt_core_methods(mrb_state *mrb, const mrb_irep *methods);

/* allocator.c */
void *hf_use_malloc(void *memory, size_t size);
mrb_state *hf_open_pooled(bool *is_pooled);

#pragma GCC visibility pop

#endif
