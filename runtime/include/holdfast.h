//===- holdfast.h - Root walking for any collector ------------------------===//
//
// Link with libholdfast_roots.a. A collector that moves objects calls
// holdfast_visit_roots, and writes each object's new address to its slot.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_H
#define HOLDFAST_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Is given each root. A slot may hold null, the empty word or an immediate,
/// and several slots may hold one object.
typedef void holdfast_visitor(void **slot, void *context);

/// Visits the calling thread's roots, of both moving lowerings, and those of
/// every coroutine.
void holdfast_visit_roots(holdfast_visitor *visit, void *context);

/// Is also given the root's llvm.gcroot metadata. If that is not null, the slot
/// has the front end's own type and size.
typedef void holdfast_metadata_visitor(void **slot, const void *metadata,
                                       void *context);

void holdfast_visit_roots_with_metadata(holdfast_metadata_visitor *visit,
                                        void *context);

//===-- References in C and C++ -------------------------------------------===//

/// Makes a pointer a reference, as in `struct object HOLDFAST_REF *`.
#define HOLDFAST_REF __attribute__((address_space(1)))

/// Says of a function that it never collects.
#define HOLDFAST_LEAF __attribute__((annotate("gc-leaf-function")))

/// Says of a function that it returns a new object, which barriers take for
/// fresh.
#define HOLDFAST_ALLOCATOR __attribute__((annotate("holdfast-allocator")))

/// Make a function a barrier. `skips` is a string that lists when the access
/// alone will do: "fresh", "immediate", both with a comma, or neither.
#define HOLDFAST_WRITE_BARRIER(skips)                                          \
  __attribute__((annotate("holdfast-write-barrier=" skips)))
#define HOLDFAST_READ_BARRIER(skips)                                           \
  __attribute__((annotate("holdfast-read-barrier=" skips)))

/// If HOLDFAST_STRATEGY is defined as `shadow` or `statepoint`, every function
/// in the file gets that strategy. Without the plugin, the file does not link.
#ifdef HOLDFAST_STRATEGY
#define HOLDFAST_JOIN_(first, second) first##second
#define HOLDFAST_NEEDS_(name)                                                  \
  HOLDFAST_JOIN_(holdfast_plugin_is_needed_for_, name)
extern const char HOLDFAST_NEEDS_(HOLDFAST_STRATEGY);
__attribute__((used, retain)) static const char *const holdfast_strategy =
    &HOLDFAST_NEEDS_(HOLDFAST_STRATEGY);
#endif

/// If HOLDFAST_POLLS is defined too, those functions get polls.
#if defined(HOLDFAST_STRATEGY) && defined(HOLDFAST_POLLS)
extern const char holdfast_plugin_is_needed_for_polls;
__attribute__((used)) static const char *const holdfast_polls =
    &holdfast_plugin_is_needed_for_polls;
#endif

//===-- Threads on one heap -----------------------------------------------===//

/// Returns once every other attached thread is in a poll or a blocked call. If
/// another thread has asked first, this one is stopped first, so it may
/// collect. Until it resumes them, holdfast_visit_roots visits their roots too.
void holdfast_stop_threads(void);
void holdfast_resume_threads(void);

/// Calls `function`, which may wait as long as it likes, while others collect.
/// It must not touch a reference or an object, and must leave by returning.
void *holdfast_call_blocked(void *(*function)(void *), void *argument);

/// Within a blocked call, calls a `function` that may use the heap again.
void *holdfast_call_unblocked(void *(*function)(void *), void *argument);

/// A poll reads this, and calls the function unless it is zero. C code may call
/// that directly. It does nothing in a blocked call, or in a thread that is not
/// attached.
extern char holdfast_stop_requested;
void holdfast_poll(void);

//===-- Coroutines --------------------------------------------------------===//

/// Visits only the references in coroutines' frames, whatever thread made them.
void holdfast_visit_coroutines(holdfast_visitor *visit, void *context);

/// A compiled coroutine calls these as its frame is made and freed.
void holdfast_add_coroutine(void *list);
void holdfast_remove_coroutine(void *list);

//===-- The shadow stack --------------------------------------------------===//

/// The calling thread's root area. The slots from begin to top are in use. C
/// code that catches a longjmp or an exception from compiled code must put back
/// the top that it saw before.
extern __thread void **holdfast_root_begin;
extern __thread void **holdfast_root_top;
extern __thread void **holdfast_root_end;

/// Gives the calling thread a root area of `bytes`, or of 64 MiB for 0, in
/// place of any that it has. Pages are used only once touched. No frame may be
/// pushed at the time. Returns 0, or -1 with errno set. From then on,
/// holdfast_stop_threads waits for the thread, whatever its strategy. The
/// thread that loads the runtime starts attached.
int holdfast_attach_thread(size_t bytes);

/// Frees the calling thread's root area. A thread that ends does so by itself.
void holdfast_detach_thread(void);

/// Visits any shadow stack, such as that of a thread that has stopped.
void holdfast_visit_shadow_stack(void **begin, void **top,
                                 holdfast_visitor *visit, void *context);

/// Compiled code calls this when a frame does not fit. It prints a message and
/// aborts, unless the program defines its own.
__attribute__((noreturn)) void holdfast_root_overflow(void);

//===-- Statepoints -------------------------------------------------------===//

/// Visits the calling thread's statepoint frames. The code between them must
/// have unwind tables that rely on no register but the stack and frame
/// pointers, as a compiler's do.
void holdfast_visit_frames(holdfast_visitor *visit, void *context);

/// Visits only the innermost unbroken series of statepoint frames, which saves
/// a microsecond or two. It suits a language without callbacks from C.
/// A variadic call breaks the series too, as does one that returns more than
/// two scalars or 16 bytes.
void holdfast_visit_innermost_frames(holdfast_visitor *visit, void *context);

/// Each compiled object file calls these as it is loaded and unloaded. A JIT
/// calls them itself. A null table has no sites.
void holdfast_register_stack_map(const void *table);
void holdfast_unregister_stack_map(const void *table);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // HOLDFAST_H
