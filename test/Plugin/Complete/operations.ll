; The operations keep their meaning through the optimiser.
;
; RUN: %{shadow} | %{opt} -passes='default<O2>,holdfast-lower,holdfast-verify' | FileCheck %s
; RUN: %{execute}

; CHECK-LABEL: define {{.*}} @unbox_of_box(
; CHECK-NEXT: ret i64 %word
define CC i64 @unbox_of_box(i64 %word) GC {
  %boxed = call ptr addrspace(1) @holdfast.box(i64 %word)
  %again = ptrtoint ptr addrspace(1) %boxed to i64
  ret i64 %again
}

; PRINTS: 1 0
define CC void @kept_alive(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 1)
  call void @collect()
  %before = call i64 @count_objects()
  call void @print(i64 %before)
  call void @holdfast.keep_alive(ptr addrspace(1) %object)
  call void @collect()
  %after = call i64 @count_objects()
  call void @print(i64 %after)
  ret void
}

; A plain icmp would sink to its use, and take both references across the call.
; CHECK-LABEL: define {{.*}} @compared_early(
; CHECK-NOT: holdfast.root
; CHECK: icmp eq
; CHECK-NOT: !holdfast.root
; CHECK: ret
define CC i1 @compared_early(ptr "holdfast-state" %state, ptr addrspace(1) %a, ptr addrspace(1) %b, i1 %wanted) noinline GC {
entry:
  %same = call i1 @holdfast.same(ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @collect()
  br i1 %wanted, label %yes, label %no
yes:
  call void @print(i64 8)
  ret i1 %same
no:
  ret i1 false
}

; PRINTS-ANYWAY: 8 1 0
define CC void @comparison_keeps_nothing(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 1)
  %same = call CC i1 @compared_early(ptr %state, ptr addrspace(1) %object, ptr addrspace(1) %object, i1 true)
  %number = zext i1 %same to i64
  call void @print(i64 %number)
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  ret void
}

; The collector is handed an immediate that it must pass over, or never sees it.
; PRINTS: 9 2
define CC void @immediate_or_object(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 2)
  %word = call i64 @opaque(i64 9)
  %boxed = call ptr addrspace(1) @holdfast.box(i64 %word)
  %odd = trunc i64 %word to i1
  %either = select i1 %odd, ptr addrspace(1) %boxed, ptr addrspace(1) %object
  call void @collect()
  call void @print_digest(ptr addrspace(1) %either)
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; The helper may treat the reference as an integer, as Clang's code does.
define internal i64 @read_value(ptr addrspace(1) %object) "holdfast-inline-late" {
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %plain = inttoptr i64 %bits to ptr
  %value = load i64, ptr %plain
  ret i64 %value
}

; RUN: %{shadow} | %{llc} | FileCheck %s --check-prefix=ASM --implicit-check-not=read_value
; ASM: late_helper:
; CHECK-LABEL: define {{.*}} @late_helper(
; CHECK: call {{.*}} @read_value(
; PRINTS: 6
define CC void @late_helper(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 3)
  %before = call i64 @read_value(ptr addrspace(1) %object)
  call void @collect()
  %after = call i64 @read_value(ptr addrspace(1) %object)
  %sum = add i64 %before, %after
  call void @print(i64 %sum)
  ret void
}

; The code generator is free to move a load of constant memory across the call.
; CHECK-LABEL: define {{.*}} @reads_constant(
; CHECK-NOT: noalias
; CHECK-NOT: invariant.load
; CHECK: ret i64
define CC i64 @reads_constant(ptr "holdfast-state" %state, ptr addrspace(1) noalias readonly dereferenceable(32) %object, i1 %wanted) noinline GC {
entry:
  %value = load i64, ptr addrspace(1) %object, !invariant.load !{}
  call void @collect()
  br i1 %wanted, label %yes, label %no
yes:
  call void @print(i64 %value)
  ret i64 %value
no:
  ret i64 0
}

; PRINTS-ANYWAY: 3
define CC void @constant_field(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 3)
  call CC i64 @reads_constant(ptr %state, ptr addrspace(1) %object, i1 true)
  ret void
}
