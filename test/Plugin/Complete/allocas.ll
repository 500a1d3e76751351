; An alloca that cannot become SSA values is scanned where it lies.
;
; RUN: %{shadow-r15} | %{opt} -passes=holdfast-lower,holdfast-verify | FileCheck %s
; RUN: %{execute}

; CHECK-LABEL: define graalcc void @promotable(
; CHECK-NOT: = alloca
; CHECK: ret void
; PRINTS: 1
define CC void @promotable(ptr "holdfast-state" %state) GC {
  %variable = alloca ptr addrspace(1)
  %object = call ptr addrspace(1) @allocate(i64 1)
  store ptr addrspace(1) %object, ptr %variable
  call void @collect()
  %again = load ptr addrspace(1), ptr %variable
  call void @print_digest(ptr addrspace(1) %again)
  ret void
}

; The collector writes to the alloca, so no call may stay marked as `tail`.
; CHECK-LABEL: define graalcc void @address_taken(
; CHECK:     store ptr addrspace(1) null, ptr
; CHECK-NOT: tail call
; CHECK:     ret void
; PRINTS: 2
define CC void @address_taken(ptr "holdfast-state" %state) GC {
  %variable = alloca ptr addrspace(1)
  %object = tail call ptr addrspace(1) @allocate(i64 2)
  store ptr addrspace(1) %object, ptr %variable
  %digest = call i64 @collect_and_load(ptr %variable)
  call void @print(i64 %digest)
  ret void
}

; One record of three slots describes the array: a stride of 16, a count of 40.
; CHECK-LABEL: define graalcc void @array_of_structs(
; CHECK: "leaq ${1:c}(%r15), $0", "=r,i"(i64 24)
; CHECK: (i64 -8, i64 [[#mul(16, 4294967296) + 40]])
; PRINTS: 3
define CC void @array_of_structs(ptr "holdfast-state" %state) GC {
  %array = alloca [40 x { i64, ptr addrspace(1) }]
  %index = call i64 @opaque(i64 39)
  %number = getelementptr { i64, ptr addrspace(1) }, ptr %array, i64 %index, i32 0
  store i64 64, ptr %number
  %object = call ptr addrspace(1) @allocate(i64 3)
  %place = getelementptr { i64, ptr addrspace(1) }, ptr %array, i64 %index, i32 1
  store ptr addrspace(1) %object, ptr %place
  %digest = call i64 @collect_and_load(ptr %place)
  call void @print(i64 %digest)
  ret void
}

; PRINTS: 4 0
define CC void @released_at_end_of_lifetime(ptr "holdfast-state" %state) GC {
  %variable = alloca ptr addrspace(1)
  call void @llvm.lifetime.start(ptr %variable)
  %object = call ptr addrspace(1) @allocate(i64 4)
  store ptr addrspace(1) %object, ptr %variable
  %digest = call i64 @collect_and_load(ptr %variable)
  call void @print(i64 %digest)
  call void @llvm.lifetime.end(ptr %variable)
  call void @collect()
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  ret void
}

define CC i64 @takes_copy(ptr "holdfast-state" %state, ptr byval({ i64, ptr addrspace(1) }) align 8 %copy) noinline GC {
  %place = getelementptr i8, ptr %copy, i64 8
  %digest = call i64 @collect_and_load(ptr %place)
  ret i64 %digest
}

; PRINTS: 5
define CC void @by_value(ptr "holdfast-state" %state) GC {
  %record = alloca { i64, ptr addrspace(1) }
  %object = call ptr addrspace(1) @allocate(i64 5)
  %place = getelementptr i8, ptr %record, i64 8
  store ptr addrspace(1) %object, ptr %place
  %digest = call CC i64 @takes_copy(ptr %state, ptr byval({ i64, ptr addrspace(1) }) align 8 %record)
  call void @print(i64 %digest)
  ret void
}

; The machine frame's size is not known until it runs.
; PRINTS: 6
define CC void @beside_a_dynamic_alloca(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 6)
  %size = call i64 @opaque(i64 1000)
  %buffer = alloca i8, i64 %size
  store volatile i8 0, ptr %buffer
  call void @collect()
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; PRINTS: 5
define CC void @copied(ptr "holdfast-state" %state) GC {
  %copy = alloca ptr addrspace(1)
  %object = call ptr addrspace(1) @allocate(i64 1)
  %child = call ptr addrspace(1) @allocate(i64 5)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store ptr addrspace(1) %child, ptr addrspace(1) %field
  call void @llvm.memcpy(ptr %copy, ptr addrspace(1) %field, i64 8, i1 false)
  %other = call ptr addrspace(1) @allocate(i64 0)
  %to = getelementptr i8, ptr addrspace(1) %other, i64 8
  call void @llvm.memcpy(ptr addrspace(1) %to, ptr %copy, i64 8, i1 false)
  call void @collect()
  %old = load ptr addrspace(1), ptr addrspace(1) %to
  call void @print_digest(ptr addrspace(1) %old)
  ret void
}

; PRINTS: 6
define CC void @over_aligned(ptr "holdfast-state" %state) GC {
  %big = alloca [4 x ptr addrspace(1)], align 64
  %object = call ptr addrspace(1) @allocate(i64 6)
  store ptr addrspace(1) %object, ptr %big
  %d = call i64 @collect_and_load(ptr %big)
  call void @print(i64 %d)
  ret void
}
