/* What the names of methods and constants mean, and for how long. */

#ifndef HOLDFAST_RUNTIME_MRUBY_LOOKUP_LOOKUP_H
#define HOLDFAST_RUNTIME_MRUBY_LOOKUP_LOOKUP_H

#include "heap/heap.h"
#include "lookup/witnesses.h"

#pragma GCC visibility push(hidden)

typedef struct hf_lookup_state hf_lookup_state;
typedef struct hf_target hf_target;

/* A target has room for the ways to run it. Higher layers choose and call them,
 * with their own parts of the state. */
struct hf_core_state;
struct hf_dispatch_state;

/* Runs a target on mrb->c->ci, which has been pushed for it. */
typedef mrb_value hf_invoker(struct hf_dispatch_state *, const hf_target *,
                             mrb_value self, mrb_value r1, mrb_value r2,
                             mrb_value r3);

/* Does all of a send to the unit's target, from a site that has no flags. */
typedef mrb_value hf_sender(hf_unit *, const hf_call_site *, mrb_value self,
                            mrb_value r1, mrb_value r2, mrb_value r3);

/* Does a C method's work with no callinfo, or declines by returning undef. It
 * neither raises nor collects. */
typedef mrb_value (*hf_shortcut)(struct hf_core_state *, const hf_target *,
                                 mrb_value self, mrb_value r1, mrb_value r2,
                                 mrb_value r3);

/* What a name means for one class. A target keeps nothing alive, and is right
 * only in the round that it has. */
struct hf_target {
  struct RClass *receiver_class;
  mrb_sym name;
  mrb_sym mid;     /* An alias may run under its first name. */
  int native_argc; /* The count that `native` takes as it is, or -1. */
  hf_invoker *invoke;
  hf_sender *send;
  hf_shortcut shortcuts[HF_REGISTER_ARGUMENTS + 1]; /* By count, or null. */
  struct RClass *owner;
  const struct RProc *proc;
  mrb_func_t function;
  const hf_irep *native;
  const hf_target *initialize; /* For Class#new. */
  uint32_t variable; /* An accessor's ivar, or the index of its member. */
  mrb_aspec arity;
  uint32_t counts; /* As bits, those of plain arguments that it accepts. */
  uint32_t visibility;
  uint64_t round, epoch, collections; /* When it was last known to be right. */
  struct mrb_cache_entry *canary;
  const struct RClass *canary_mark; /* What that held as its class. */
  enum mrb_vtype instance_type;     /* What Class#new makes. */
  bool is_member;                   /* A Struct's accessor. */
  bool is_super;                    /* Of a missing method. */
  bool is_spare; /* Memory is short, so it is soon used again. */
  bool quiet;    /* It defines no constant or method unless it calls Ruby. */
  hf_target *next;
};

/* An invoker's address cannot tell, since it may be in another shared object's
 * copy of the runtime. */
static inline bool hf_is_missing(const hf_target *target) {
  return !target->function && !target->proc;
}

/* Chooses how to run a target. Unless it is new, it has its shortcuts. */
typedef void hf_preparer(hf_lookup_state *, hf_target *, bool is_new);

enum { HF_TARGET_BUCKETS = 1024, HF_SPARE_TARGETS = 8 };

struct hf_lookup_state {
  union {
    hf_vm_state vm;
    hf_library_state library;
    hf_heap_state heap;
  };
  uint64_t round; /* Counts the times that the methods' caches were disarmed. */
  uint64_t epoch; /* Counts those when every target had to be found again. */
  uint64_t collections_at_epoch; /* Their count as the epoch began. */
  const void *constant_tables;
  uintptr_t canaries; /* Counts those that were planted. */
  hf_constant_cache *armed_constants;
  hf_cache *armed_methods;
  hf_preparer *prepare;
  const struct RProc *native_not_equal;
  mrb_sym attached;

  hf_witnesses of_methods, of_constants;
  /* Only its cache of methods is used, and that for one round. */
  mrb_state blank;
  uint64_t round_of_blank; /* 0 if it may have a line for any class and name. */
  uint64_t wanted_until[MRB_METHOD_CACHE_SIZE];
  size_t target_count, spares_taken;
  hf_target *retired_targets;
  hf_target spare_targets[HF_SPARE_TARGETS];
  hf_target *targets[HF_TARGET_BUCKETS];
};

static inline hf_lookup_state *hf_lookup_of(const hf_unit *unit) {
  return (hf_lookup_state *)unit->state;
}

/* The last round in which a line of the VM's cache is likely to be of use. */
static inline uint64_t *hf_wanted_until(hf_lookup_state *state,
                                        const struct mrb_cache_entry *line) {
  return &state->wanted_until[line - state->vm.mrb->cache];
}

/* methods.c */
const hf_target *hf_find_target(hf_lookup_state *state,
                                struct RClass *receiver_class, mrb_sym mid);
bool hf_has_admitted(hf_lookup_state *state, hf_cache *guard);
void hf_retire_targets(hf_lookup_state *state);
void hf_free_targets(hf_lookup_state *state);

static inline bool hf_resolves_to(hf_lookup_state *state, struct RClass *class_,
                                  mrb_sym name, enum hf_builtin builtin) {
  return hf_find_target(state, class_, name)->function ==
         state->library.builtins[builtin];
}

/* definitions.c */
struct mrb_cache_entry *hf_watch_name(hf_lookup_state *state, mrb_sym name);
void hf_arm(hf_lookup_state *state, hf_cache *cache);
void hf_forget_methods(hf_lookup_state *state);
void hf_synchronize(hf_lookup_state *state);

/* constants.c */
HF_ENTRY(HF_RARE hf_value, holdfast_find_constant, hf_unit *unit,
         const hf_constant_site *site, const void *scope);
HF_ENTRY(HF_RARE hf_value, holdfast_find_scoped_constant, hf_unit *unit,
         const hf_constant_site *site, hf_value scope);

HF_ENTRY(HF_RARE hf_value, holdfast_find_class_variable, hf_unit *unit,
         const hf_constant_site *site, const void *scope);
mrb_value hf_peek_constant(hf_lookup_state *state, const struct RProc *proc,
                           mrb_sym name);
mrb_value hf_peek_scoped_constant(hf_lookup_state *state, mrb_value scope,
                                  mrb_sym name);

#pragma GCC visibility pop

#endif
