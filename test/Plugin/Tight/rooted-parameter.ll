; A parameter that the function keeps alive by itself gets no slot.
; MRuby/Optimizations/roots.rb runs such a function under a collector.
;
; RUN: %{opt} -passes=holdfast-lower,holdfast-verify %s | FileCheck %s

target triple = "x86_64-pc-linux-gnu"

declare void @collect() "holdfast-arena-neutral"

; CHECK-LABEL: define i64 @one_of_two(
; CHECK-NOT:   select {{.*}} %kept
; CHECK:       select {{.*}} %other
; CHECK-NOT:   select {{.*}} %kept
; CHECK:       call void @collect()
define i64 @one_of_two(ptr "holdfast-state" %state,
                       ptr addrspace(1) "holdfast-rooted" %kept,
                       ptr addrspace(1) %other) gc "holdfast-arena" {
  %field = getelementptr i8, ptr addrspace(1) %kept, i64 8
  call void @collect()
  %left = load i64, ptr addrspace(1) %field
  %right = load i64, ptr addrspace(1) %other
  %sum = add i64 %left, %right
  ret i64 %sum
}

; What may be another value is rooted as usual.
; CHECK-LABEL: define i64 @either(
; CHECK:       select {{.*}} %chosen
; CHECK:       call void @collect()
define i64 @either(ptr "holdfast-state" %state, i1 %which,
                   ptr addrspace(1) "holdfast-rooted" %kept,
                   ptr addrspace(1) %other) gc "holdfast-arena" {
  %chosen = select i1 %which, ptr addrspace(1) %kept, ptr addrspace(1) %other
  call void @collect()
  %word = load i64, ptr addrspace(1) %chosen
  ret i64 %word
}
