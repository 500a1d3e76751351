; With holdfast.fixed-homes, every reference has a slot for the whole call.
;
; RUN: %{shadow-r15} | %{llc} -O0 | FileCheck %s

; The homes are emptied on entry, and a dead one again before a call.
; CHECK-LABEL: pair_up:
; CHECK:       leaq 24(%r15), %r
; CHECK:       cmpq
; CHECK:       movq $1, -24(%r15)
; CHECK:       movq $1, -16(%r15)
; CHECK:       movq $1, -8(%r15)
; CHECK:       movq %r{{..}}, -24(%r15)
; CHECK:       movq %r{{..}}, -16(%r15)
; CHECK:       callq print_digest
; CHECK:       movq $1, -16(%r15)
; CHECK:       callq allocate
; CHECK:       movq %r{{..}}, -8(%r15)
; CHECK:       movq -24(%r15), %r
; CHECK:       leaq -24(%r15), %r15
; CHECK:       retq
; CHECK:       callq out_of_roots
define CC ptr addrspace(1) @pair_up(ptr addrspace(1) %kept, ptr addrspace(1) %dead) GC {
  call void @print_digest(ptr addrspace(1) %dead)
  %new = call ptr addrspace(1) @allocate(i64 1)
  store ptr addrspace(1) %kept, ptr addrspace(1) %new
  ret ptr addrspace(1) %new
}

!llvm.module.flags = !{!0, !1, !2, !3}
!0 = !{i32 1, !"holdfast.fixed-homes", i32 1}
!1 = !{i32 1, !"holdfast.empty-slot", i64 1}
!2 = !{i32 1, !"holdfast.root-end", !"end_of_roots"}
!3 = !{i32 1, !"holdfast.root-overflow", !"out_of_roots"}
