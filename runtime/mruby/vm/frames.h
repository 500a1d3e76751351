/* How the VM keeps its frames and methods. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_FRAMES_H
#define HOLDFAST_RUNTIME_MRUBY_VM_FRAMES_H

#include "vm/vm.h"

/* Where a line of the VM's method cache has its name: it may lie above the
 * method's flags. */
#if HF_NAMES_CACHE_LINES
#define HF_NAME_IN(line) (line)->mid
enum { HF_NAME_SHIFT = 0 };
#else
#define HF_NAME_IN(line) (line)->m.flags
enum { HF_NAME_SHIFT = HF_HAS_VISIBILITY ? 4 : 2 };
#endif

/* A line that no lookup can match, since no class has an odd address. The
 * number tells it from any other. */
static inline void hf_plant_canary(struct mrb_cache_entry *line, mrb_sym name,
                                   uintptr_t number) {
  *line = (struct mrb_cache_entry){.c = (struct RClass *)(2 * number + 1)};
  HF_NAME_IN(line) = name << HF_NAME_SHIFT;
}

static inline bool hf_is_canary(const struct mrb_cache_entry *line) {
  return (uintptr_t)line->c & 1;
}

static inline bool hf_is_canary_for(const struct mrb_cache_entry *line,
                                    mrb_sym name) {
  return hf_is_canary(line) && HF_NAME_IN(line) == name << HF_NAME_SHIFT;
}

/* This changes when a class is given a whole table of methods, which clears
 * nothing from that cache. */
static inline const void *hf_constant_method_tables(const mrb_state *mrb) {
#if HF_HAS_CONSTANT_TABLES
  return mrb->rom_mt;
#else
  return mrb;
#endif
}

/* What a call needs to know of a method. */
typedef struct {
  const struct RProc *proc;
  mrb_func_t function;
  mrb_sym mid; /* For its callinfo. */
  /* What the VM checks a C function's arguments against. */
  mrb_aspec arity;
  uint32_t visibility; /* 0 if it is public. */
} hf_method;

static inline bool hf_is_alias(const struct RProc *proc) {
#if HF_HAS_ALIAS_PROCS
  return MRB_PROC_ALIAS_P(proc);
#else
  (void)proc;
  return false;
#endif
}

/* Both pointers are null if the name is not defined. */
static inline hf_method hf_describe_method(mrb_method_t method, mrb_sym name) {
  hf_method result = {.mid = name, .arity = MRB_ARGS_ANY()};
  if (MRB_METHOD_UNDEF_P(method))
    return result;
  if (MRB_METHOD_PROC_P(method))
    result.proc = MRB_METHOD_PROC(method);
#if HF_HAS_ALIAS_PROCS
  if (result.proc && MRB_PROC_ALIAS_P(result.proc)) {
    result.mid = result.proc->body.mid;
    result.proc = result.proc->upper;
  }
  if (result.proc && MRB_PROC_NOARG_P(result.proc))
    result.arity = MRB_ARGS_NONE();
#endif
  if (!result.proc)
    result.function = MRB_METHOD_FUNC(method);
  else if (MRB_PROC_CFUNC_P(result.proc))
    result.function = MRB_PROC_CFUNC(result.proc);
#if HF_CHECKS_ALL_ARITIES
  if (!result.proc)
    result.arity = MRB_MT_ASPEC(method.flags);
#else
  if (!result.proc && MRB_METHOD_NOARG_P(method))
    result.arity = MRB_ARGS_NONE();
#endif
#if HF_HAS_VISIBILITY
  result.visibility = MRB_METHOD_VISIBILITY(method);
#endif
  return result;
}

static inline int hf_least_arguments(mrb_aspec arity) {
  return MRB_ASPEC_REQ(arity) + MRB_ASPEC_POST(arity);
}

/* -1 if there is no limit. */
static inline int hf_most_arguments(mrb_aspec arity) {
  return MRB_ASPEC_REST(arity)
             ? -1
             : hf_least_arguments(arity) + (int)MRB_ASPEC_OPT(arity);
}

static inline bool hf_accepts(mrb_aspec arity, mrb_int argc) {
  return argc >= hf_least_arguments(arity) &&
         (MRB_ASPEC_REST(arity) || argc <= hf_most_arguments(arity));
}

/* Whether a signature has only required parameters, and perhaps a block. */
static inline bool hf_is_plain(mrb_aspec signature) {
  return !(signature & ~(MRB_ARGS_REQ(~0) | MRB_ARGS_BLOCK()));
}

static inline int hf_count_positional(mrb_aspec signature) {
  return hf_least_arguments(signature) +
         (int)(MRB_ASPEC_OPT(signature) + MRB_ASPEC_REST(signature));
}

/* The register in which OP_ENTER leaves the block. */
static inline int hf_block_parameter(mrb_aspec signature) {
  return hf_count_positional(signature) + 1 +
         (MRB_ASPEC_KEY(signature) || MRB_ASPEC_KDICT(signature));
}

/* The same method with another C function, which must have had one. */
static inline mrb_method_t hf_with_function(mrb_method_t method,
                                            mrb_func_t function) {
  mrb_method_t changed;
  MRB_METHOD_FROM_FUNC(changed, function);
#if HF_HAS_METHOD_FLAGS
  changed.flags = method.flags;
#else
  if (MRB_METHOD_NOARG_P(method))
    MRB_METHOD_NOARG_SET(changed);
#endif
  return changed;
}

static inline bool hf_is_protected(uint32_t visibility) {
#if HF_HAS_VISIBILITY
  return visibility && !(visibility & MRB_METHOD_PRIVATE_FL);
#else
  (void)visibility;
  return false;
#endif
}

/* The adjective in the VM's error for a method that is not public. */
static inline const char *hf_visibility_name(uint32_t visibility) {
  return !hf_is_protected(visibility) ? "private"
         : HF_MISSPELLS_PROTECTED     ? "proteced"
                                      : "protected";
}

static inline struct REnv *hf_env_of(const mrb_callinfo *ci) {
  return ci->u.env && ci->u.env->tt == MRB_TT_ENV ? ci->u.env : NULL;
}

static inline struct RClass *hf_target_class_of(const mrb_callinfo *ci) {
  return hf_env_of(ci) ? ci->u.env->c : ci->u.target_class;
}

/* Moves a callinfo's environment, if it has one, off the stack. */
static inline void hf_detach_env(mrb_state *mrb, mrb_callinfo *ci) {
  struct REnv *env = hf_env_of(ci);
  if (!env)
    return;
  ci->u.target_class = env->c;
#if HF_UNSHARES_QUIETLY
  mrb_env_unshare(mrb, env, false);
#else
  mrb_env_unshare(mrb, env);
#endif
}

#if HF_CALLINFO_HAS_BLOCK
#define HF_BLOCK_OFFSET offsetof(mrb_callinfo, blk)
#else
#define HF_BLOCK_OFFSET 0
#endif

/* Records the block that may break out of a call. Either popping the callinfo
 * orphans it, or it is orphaned at once and the callinfo has a mark. */
static inline void hf_set_block(mrb_callinfo *ci, struct RProc *block) {
  if (HF_CALLINFO_HAS_BLOCK)
    *(struct RProc **)((char *)ci + HF_BLOCK_OFFSET) = block;
#ifdef MRB_CI_COMPANION_BLOCK
  if (block && !MRB_PROC_CFUNC_P(block) && !MRB_PROC_ORPHAN_P(block) &&
      MRB_PROC_ENV_P(block) && block->e.env == ci[-1].u.env) {
    ci->flags = MRB_CI_COMPANION_BLOCK;
    block->flags |= MRB_PROC_ORPHAN;
  }
#endif
}

/* Whether a block may break out of a call that its maker is making. */
static inline bool hf_may_break(const struct RProc *block,
                                const mrb_callinfo *call) {
#ifdef MRB_CI_COMPANION_BLOCK
  (void)block;
  return call->flags & MRB_CI_COMPANION_BLOCK;
#else
  (void)call;
  return !MRB_PROC_ORPHAN_P(block);
#endif
}

static inline struct RProc *hf_block_of(const mrb_callinfo *ci) {
  return HF_CALLINFO_HAS_BLOCK
             ? *(struct RProc *const *)((const char *)ci + HF_BLOCK_OFFSET)
             : NULL;
}

/* The register of a call's block. */
static inline int hf_block_register(const mrb_callinfo *ci) {
  return (ci->n == 15 ? 1 : ci->n) + (ci->nk ? 1 : 0) + 1;
}

static inline void hf_set_callinfo(mrb_callinfo *ci, unsigned argc, mrb_sym mid,
                                   const struct RProc *proc, mrb_value *stack,
                                   struct RClass *owner) {
  /* n, nk, cci and mid share a word. */
  const uint64_t header = argc | (uint64_t)mid << 32;
  memcpy(ci, &header, sizeof header);
  ci->proc = proc;
  hf_set_block(ci, NULL);
  ci->stack = stack;
  ci->u.target_class = owner;
}

/* The mid of the blocks that a frame makes: an alias keeps the first name. */
static inline mrb_sym hf_block_mid(const struct RProc *proc, mrb_sym mid) {
  return MRB_PROC_ENV_P(proc) && !proc->e.env->cxt ? proc->e.env->mid : mid;
}

/* The name that `super` looks for. */
static inline mrb_sym hf_super_mid(const struct RProc *proc, mrb_sym mid) {
  return !HF_HAS_ALIAS_PROCS && MRB_PROC_ENV_P(proc) && proc->e.env->mid
             ? proc->e.env->mid
             : mid;
}

/* Class#new ends with its send of initialize and a two-byte RETURN. */
static inline const mrb_code *
hf_pc_after_initialize(const struct RProc *class_new) {
  return class_new->body.irep->iseq + class_new->body.irep->ilen - 2;
}

/* A block cannot break out of a call that has returned. */
static inline void hf_orphan_block(struct RProc *proc,
                                   const mrb_callinfo *maker) {
  if (proc && proc->tt == MRB_TT_PROC && !MRB_PROC_STRICT_P(proc) &&
      MRB_PROC_ENV(proc) == hf_env_of(maker))
    proc->flags |= MRB_PROC_ORPHAN;
}

/* What the VM's Return does for the top frame, where popping it does not. */
static inline void hf_orphan_own_block(const struct mrb_context *context) {
  const mrb_callinfo *ci = context->ci;
  if (HF_CALLINFO_HAS_BLOCK || !ci->mid || ci == context->cibase)
    return;
  const mrb_value block = ci->stack[hf_block_register(ci)];
  if (mrb_proc_p(block))
    hf_orphan_block(mrb_proc_ptr(block), ci - 1);
}

#if defined(MRB_SYMBOL_MAX) && MRB_SYMBOL_MAX > 0
#define HF_COLLECTS_SYMBOLS 1
#else
#define HF_COLLECTS_SYMBOLS 0
#endif

/* The handler of the frame that the VM would choose at its pc, or null. */
static inline const struct mrb_irep_catch_handler *
hf_find_handler(const mrb_callinfo *ci, bool ensure_only) {
  if (!ci->proc || MRB_PROC_CFUNC_P(ci->proc))
    return NULL;
  const mrb_irep *irep = ci->proc->body.irep;
  for (int i = irep ? irep->clen : 0; i--;) {
    const struct mrb_irep_catch_handler *handler =
        mrb_irep_catch_handler_table(irep) + i;
    const ptrdiff_t pc = ci->pc - irep->iseq;
    if ((!ensure_only || handler->type == MRB_CATCH_ENSURE) &&
        pc > mrb_irep_catch_handler_unpack(handler->begin) &&
        pc <= mrb_irep_catch_handler_unpack(handler->end))
      return handler;
  }
  return NULL;
}

#endif
