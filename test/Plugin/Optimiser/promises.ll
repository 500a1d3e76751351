; A language that promises more gets its loads hoisted and its integers kept.
;
; RUN: %{opt} -passes='default<O2>,holdfast-lower,holdfast-verify' %s | FileCheck %s --check-prefixes=CHECK,PROMISED
; RUN: sed '/^!/d' %s | %{opt} -passes='default<O2>,holdfast-lower,holdfast-verify' | FileCheck %s --check-prefixes=CHECK,BARE

declare void @collect()
declare void @show(ptr addrspace(1)) "gc-leaf-function"

; CHECK-LABEL: @guarded(
; PROMISED:    load ptr addrspace(1), ptr addrspace(1) %cell
; CHECK:       @collect()
; BARE:        load ptr addrspace(1), ptr addrspace(1) %cell
; CHECK:       @show(
define void @guarded(ptr addrspace(1) align 8 dereferenceable(8) %cell, ptr %wanted) gc "holdfast-shadow" {
entry:
  br label %loop
loop:
  call void @collect()
  %is_ref = load i1, ptr %wanted
  br i1 %is_ref, label %follow, label %loop
follow:
  %object = load ptr addrspace(1), ptr addrspace(1) %cell, align 8, !invariant.load !{}
  call void @show(ptr addrspace(1) %object)
  br label %loop
}

; CHECK-LABEL: @unboxed(
; PROMISED:    ptrtoint
; CHECK:       @collect()
; BARE:        ptrtoint
; CHECK:       ret i64
define i64 @unboxed(ptr addrspace(1) %immediate) gc "holdfast-shadow" {
  %word = ptrtoint ptr addrspace(1) %immediate to i64
  call void @collect()
  ret i64 %word
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"holdfast.no-unions", i64 1}
!1 = !{i32 1, !"holdfast.no-address-bits", i64 1}
