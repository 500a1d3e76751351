; Calls that cannot collect, and values that cannot be objects, cost nothing.
;
; RUN: %{shadow} | %{opt} -passes=holdfast-lower,holdfast-verify | FileCheck %s
; RUN: %{arena} | %{opt} -passes=holdfast-lower,holdfast-verify | FileCheck %s
; RUN: %{execute}

define i64 @even(i64 %n) noinline {
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %done, label %more
done:
  ret i64 1
more:
  %less = sub i64 %n, 1
  %result = call i64 @odd(i64 %less)
  ret i64 %result
}

define i64 @odd(i64 %n) noinline {
  %less = sub i64 %n, 1
  %result = call i64 @even(i64 %less)
  call void @print(i64 %n)
  ret i64 %result
}

; CHECK-LABEL: define void @across_recursive_leaves(
; CHECK-NOT: !holdfast.root
; CHECK:     ret void
; PRINTS-ANYWAY: 1 3 7
define CC void @across_recursive_leaves(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 7)
  call i64 @even(i64 4)
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

define void @outer() noinline {
  call void @inner()
  ret void
}

define void @inner() noinline {
  call void @collect()
  ret void
}

; CHECK-LABEL: define void @across_a_deep_collection(
; CHECK: !holdfast.root
; CHECK: call void @outer()
; PRINTS: 8
define CC void @across_a_deep_collection(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 8)
  call void @outer()
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

define weak void @replaceable() {
  ret void
}

; The linker may choose another definition, which collects.
; CHECK-LABEL: define {{.*}} @across_a_weak_function(
; CHECK: !holdfast.root
; CHECK: call void @replaceable()
define CC ptr addrspace(1) @across_a_weak_function(ptr "holdfast-state" %state, ptr addrspace(1) %object) GC {
  call void @replaceable()
  ret ptr addrspace(1) %object
}

; CHECK-LABEL: define void @known_immediates(
; CHECK-NOT: !holdfast.root
; CHECK:     ret void
; PRINTS-ANYWAY: 9 17
define CC void @known_immediates(ptr "holdfast-state" %state) GC {
entry:
  %word = call i64 @opaque(i64 17)
  %boxed = call ptr addrspace(1) @holdfast.box(i64 %word)
  br label %loop
loop:
  %value = phi ptr addrspace(1) [ inttoptr (i64 9 to ptr addrspace(1)), %entry ], [ %boxed, %loop ]
  %more = phi i1 [ true, %entry ], [ false, %loop ]
  call void @collect()
  call void @print_digest(ptr addrspace(1) %value)
  br i1 %more, label %loop, label %done
done:
  ret void
}
