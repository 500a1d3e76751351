; Frames from several object files, a shared library and four threads, in a
; position-independent executable with no text relocations.
;
; RUN: split-file %s %t
; RUN: %{target-cc} -c -fPIC %{inputs}/heap.c -o %t/heap.o
; RUN: %{target-cc} -c -fPIC %t/main.c -o %t/main.o
;
; DEFINE: %{strategy} =
; DEFINE: %{heap} = moving
; DEFINE: %{passes} = default<O2>,holdfast-lower
; DEFINE: %{compile} = sed 's/ GC / gc "holdfast-%{strategy}" /' %{inputs}/heap.ll - | \
; DEFINE:   %{opt} -mtriple=%{target-triple} -passes='%{passes}' | %{llc} -filetype=obj -o
; DEFINE: %{link} = cat %t/outer.ll | %{compile} %t/outer.o && \
; DEFINE:   cat %t/middle.ll | %{compile} %t/middle.o && \
; DEFINE:   cat %t/library.ll | %{compile} %t/library.o && \
; DEFINE:   %{target-cc} -shared -Wl,-z,text,--gc-sections %t/library.o -o %t/library.so && \
; DEFINE:   %{target-cxx} -pie -rdynamic -Wl,-z,text,--gc-sections %t/main.o %t/outer.o %t/middle.o \
; DEFINE:     %t/heap.o %{target-roots} -o %t/program
; DEFINE: %{run} = env HEAP=%{heap} %{target-run} %t/program %t/library.so
;
; REDEFINE: %{strategy} = shadow
; RUN: %{link} && %{run} | FileCheck %s
; REDEFINE: %{strategy} = statepoint
; RUN: %{link} && %{run} | FileCheck %s
; RUN: env INNERMOST=1 %{run} | FileCheck %s
; REDEFINE: %{strategy} = arena
; REDEFINE: %{heap} = arena
; RUN: %{link} && %{run} | FileCheck %s
; REDEFINE: %{passes} = holdfast-lower<unsafe-no-roots>
; RUN: %{link} && not %{run} | FileCheck %s --check-prefix=UNROOTED
;
; CHECK-COUNT-8: 61500
; UNROOTED: stale reference

;--- outer.ll
declare i64 @middle(ptr, ptr)

define i64 @outer(ptr "holdfast-state" %state, ptr %inner) GC {
  %object = call ptr addrspace(1) @allocate(i64 100)
  %result = call i64 @middle(ptr %state, ptr %inner)
  %digest = call i64 @digest(ptr addrspace(1) %object)
  %sum = add i64 %result, %digest
  ret i64 %sum
}

;--- middle.ll
define i64 @middle(ptr "holdfast-state" %state, ptr %inner) GC {
  %object = call ptr addrspace(1) @allocate(i64 20)
  %result = call i64 %inner(ptr %state)
  %digest = call i64 @digest(ptr addrspace(1) %object)
  %sum = add i64 %result, %digest
  ret i64 %sum
}

;--- library.ll
define i64 @inner(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 3)
  call void @collect()
  %digest = call i64 @digest(ptr addrspace(1) %object)
  ret i64 %digest
}

;--- main.c
#include <dlfcn.h>
#include <holdfast.h>
#include <pthread.h>

long outer(void *state, void *inner);
void *get_state(void);
void print(long number);
void reset(void);

static void *work(void *inner) {
  holdfast_attach_thread(4096);
  long sum = 0;
  for (int i = 0; i != 500; ++i)
    sum += outer(get_state(), inner);
  reset();
  print(sum);
  holdfast_detach_thread();
  return 0;
}

// The second round loads the library again, after its table was taken away.
int main(int argc, char **argv) {
  for (int round = 0; round != 2; ++round) {
    void *library = dlopen(argv[1], RTLD_NOW);
    pthread_t threads[4];
    for (int i = 0; i != 4; ++i)
      pthread_create(&threads[i], 0, work, dlsym(library, "inner"));
    for (int i = 0; i != 4; ++i)
      pthread_join(threads[i], 0);
    dlclose(library);
  }
}
