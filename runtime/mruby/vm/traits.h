/* How the releases of mruby differ. The runtime asks these questions wherever
 * it matters, and the compiler gets the answers as facts. */

#ifndef HOLDFAST_RUNTIME_MRUBY_VM_TRAITS_H
#define HOLDFAST_RUNTIME_MRUBY_VM_TRAITS_H

#include <mruby/version.h>

#define HF_SINCE(major, minor)                                                 \
  (MRUBY_RELEASE_NO >= (major) * 10000 + (minor) * 100)

/* Its private functions are declared in <mruby/internal.h>. */
#define HF_HAS_INTERNAL_HEADER HF_SINCE(3, 3)
/* A definition clears only its own name from the VM's method cache. */
#define HF_CLEARS_CACHE_BY_NAME HF_SINCE(3, 3)
/* A callinfo holds its block, which is orphaned however the call ends. */
#define HF_CALLINFO_HAS_BLOCK HF_SINCE(3, 3)
/* An alias is a proc of its own, and `super` goes by the callinfo alone. */
#define HF_HAS_ALIAS_PROCS HF_SINCE(3, 3)
/* `return` in a block is thrown through C functions, and is no error. */
#define HF_RETURN_CROSSES_C HF_SINCE(3, 3)
/* A method that takes keywords always counts them in its callinfo, and one with
 * only required parameters takes an empty Hash of keywords for an argument. */
#define HF_COUNTS_EMPTY_KEYWORDS HF_SINCE(3, 3)
/* A::B does not find Object's constants. */
#define HF_SCOPE_EXCLUDES_OBJECT HF_SINCE(3, 3)
/* Heap pages are private, and singly linked. */
#define HF_HAS_PRIVATE_PAGES HF_SINCE(3, 3)
/* An Integer that is on the heap is compared by its address. */
#define HF_COMPARES_INTEGER_WORDS (!HF_SINCE(3, 3))

#define HF_HAS_VISIBILITY HF_SINCE(3, 4)
/* `frozen` is a field of the header, before the flags. */
#define HF_HAS_FROZEN_FIELD HF_SINCE(3, 4)
/* `return` in a block finds its frame by environment, and not by proc. */
#define HF_RETURNS_BY_ENVIRONMENT HF_SINCE(3, 4)
/* An included module has no table of its own. */
#define HF_SHARES_MODULE_TABLES HF_SINCE(3, 4)
/* OP_EQ sends nothing to a Symbol. */
#define HF_COMPARES_SYMBOLS_ITSELF HF_SINCE(3, 4)
/* Integer#<=> does not go through Float. */
#define HF_COMPARES_INTEGERS_EXACTLY HF_SINCE(3, 4)
/* Hash#[]= looks for its key beyond a bucket that has been deleted. */
#define HF_SEARCHES_PAST_DELETED HF_SINCE(3, 4)
/* method_missing gets the keywords of a call that has no other argument. */
#define HF_KEEPS_MISSING_KEYWORDS HF_SINCE(3, 4)
#define HF_NAMES_RECEIVER_OF_SUPER HF_SINCE(3, 4)
/* The callinfos double exactly, and so overflow at MRB_CALL_LEVEL_MAX. */
#define HF_DOUBLES_CALLINFOS HF_SINCE(3, 4)

/* Plain objects have shapes, and tables of variables are sorted. */
#define HF_HAS_SHAPES HF_SINCE(4, 0)
/* A Float keeps every bit, and is on the heap if its exponent is extreme. */
#define HF_HAS_EXACT_FLOATS HF_SINCE(4, 0)
/* OP_GETIDX and OP_SETIDX do the work for the core classes, and only those. */
#define HF_INDEXES_EXACT_CLASSES HF_SINCE(4, 0)
/* A method takes its keywords out of the caller's own Hash. */
#define HF_SHARES_KEYWORDS HF_SINCE(4, 0)
/* The VM checks every C function's count of arguments. */
#define HF_CHECKS_ALL_ARITIES HF_SINCE(4, 0)
/* One function allocates for every state, and there are no lists of gray
 * objects. */
#define HF_HAS_GLOBAL_ALLOCATOR HF_SINCE(4, 0)
#define HF_HAS_GRAY_STACK HF_SINCE(4, 0)
/* An irep that has been read is one block of memory with its tables. */
#define HF_CONSOLIDATES_IREPS HF_SINCE(4, 0)
/* A bare constant is looked for in a singleton class's own ancestors. */
#define HF_SEARCHES_SINGLETON_ANCESTORS HF_SINCE(4, 0)
#define HF_EXPORTS_HASH_CODE HF_SINCE(4, 0)
#define HF_MISSPELLS_PROTECTED (!HF_SINCE(4, 0))

/* The VM stops before its next instruction when a flag in its state is set. */
#ifdef MRB_USE_TASK_SCHEDULER
#define HF_IS_PREEMPTIVE 1
#define HF_PREEMPTION_OFFSET offsetof(mrb_state, task.switching)
#else
#define HF_IS_PREEMPTIVE 0
#define HF_PREEMPTION_OFFSET 0
#endif

/* Errors are C++ exceptions, and not jumps. */
#ifdef MRB_USE_CXX_EXCEPTION
#define HF_RAISES_BY_UNWINDING 1
#else
#define HF_RAISES_BY_UNWINDING 0
#endif

#define HF_FINDS_VARIABLES 1
#define HF_MOST_VIRTUAL_IVARS (HF_HAS_SHAPES ? HF_MOST_SHAPED : UINT32_MAX)
#define HF_MOST_VIRTUAL_KEYS HF_SMALL_HASH

#ifdef MRB_UTF8_STRING
#define HF_CHARACTERS_ARE_BYTES 0
#else
#define HF_CHARACTERS_ARE_BYTES 1
#endif

#ifdef MRB_USE_BIGINT
#define HF_HAS_BIG_INTEGERS 1
#else
#define HF_HAS_BIG_INTEGERS 0
#endif

#endif
