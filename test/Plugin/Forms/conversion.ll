; The compilers' --roots option writes SSA references in the other two forms.
;
; RUN: %{shadow} | %{opt} -passes='holdfast-convert<gcroot>' | FileCheck %s --check-prefix=GCROOT
; RUN: %{shadow} | %{opt} -passes='holdfast-convert<statepoint>' | FileCheck %s --check-prefix=STATEPOINT

; GCROOT:      call void @llvm.gcroot(ptr %root, ptr null)
; GCROOT:      store ptr addrspace(1) %kept, ptr %root
; GCROOT-NEXT: call void @collect()
; GCROOT-NEXT: %[[MOVED:.*]] = load ptr addrspace(1), ptr %root
; GCROOT-NEXT: ret ptr addrspace(1) %[[MOVED]]

; STATEPOINT:      @collect, {{.*}} "gc-live"(ptr addrspace(1) %kept)
; STATEPOINT-NEXT: %[[MOVED:.*]] = call {{.*}}gc.relocate
; STATEPOINT-NEXT: ret ptr addrspace(1) %[[MOVED]]
define ptr addrspace(1) @hold(ptr addrspace(1) %kept) GC {
  call void @collect()
  ret ptr addrspace(1) %kept
}

; The slot is filled on the edge that leaves an empty entry block.
; GCROOT-LABEL: @loops_at_once(
; GCROOT:       call void @llvm.gcroot(ptr %root, ptr null)
; GCROOT:       store ptr addrspace(1) %kept, ptr %root
; GCROOT-NEXT:  br label %loop
define ptr addrspace(1) @loops_at_once(ptr addrspace(1) %kept, i1 %more) GC {
  br label %loop
loop:
  call void @collect()
  br i1 %more, label %loop, label %done
done:
  ret ptr addrspace(1) %kept
}
