; A reference survives being copied as bytes, whatever the optimiser makes of
; the copy.
;
; RUN: %{execute} --every-level
; RUN: %{shadow} | %{opt} -passes='default<O2>' | FileCheck %s

%value = type { i32, ptr addrspace(1) }

define internal ptr addrspace(1) @parent_of(ptr "holdfast-state" %state, i64 %number) GC {
  %child = call ptr addrspace(1) @allocate(i64 %number)
  %parent = call ptr addrspace(1) @allocate(i64 2)
  %field = getelementptr i8, ptr addrspace(1) %parent, i64 8
  store ptr addrspace(1) %child, ptr addrspace(1) %field
  ret ptr addrspace(1) %parent
}

; Reading the tag makes SROA cut the rest off as twelve bytes. Copies of a known
; size become typed accesses instead, so the alloca still goes.
; CHECK-LABEL: define {{.*}} @clone(
; CHECK-NOT: alloca
; CHECK: load ptr addrspace(1)
; CHECK: ret
define ptr addrspace(1) @clone(ptr "holdfast-state" %state, ptr addrspace(1) %old) noinline GC {
  %copy = alloca %value
  call void @llvm.memcpy(ptr align 8 %copy, ptr addrspace(1) align 8 %old, i64 16, i1 false)
  %tag = load i32, ptr %copy
  %number = zext i32 %tag to i64
  %new = call ptr addrspace(1) @allocate(i64 %number)
  call void @llvm.memcpy(ptr addrspace(1) align 8 %new, ptr align 8 %copy, i64 16, i1 false)
  ret ptr addrspace(1) %new
}

; PRINTS: 102
define CC void @beside_a_tag(ptr "holdfast-state" %state) GC {
  %old = call ptr addrspace(1) @parent_of(ptr %state, i64 1)
  %new = call ptr addrspace(1) @clone(ptr %state, ptr addrspace(1) %old)
  call void @print_digest(ptr addrspace(1) %new)
  ret void
}

define internal void @move(ptr %to, ptr addrspace(1) %from, i64 %size) {
  call void @llvm.memmove(ptr %to, ptr addrspace(1) %from, i64 %size, i1 false)
  ret void
}

define internal void @move_back(ptr addrspace(1) %to, ptr noalias %from, i64 %size) {
  call void @llvm.memmove(ptr addrspace(1) %to, ptr %from, i64 %size, i1 false)
  ret void
}

; Once the helpers are inlined, each copy is a load and a store of an i64.
; PRINTS: 305
define CC void @through_helpers(ptr "holdfast-state" %state) GC {
  %slot = alloca ptr addrspace(1)
  %old = call ptr addrspace(1) @parent_of(ptr %state, i64 3)
  %from = getelementptr i8, ptr addrspace(1) %old, i64 8
  call void @move(ptr %slot, ptr addrspace(1) %from, i64 8)
  %new = call ptr addrspace(1) @allocate(i64 5)
  %to = getelementptr i8, ptr addrspace(1) %new, i64 8
  call void @move_back(ptr addrspace(1) %to, ptr %slot, i64 8)
  call void @print_digest(ptr addrspace(1) %new)
  ret void
}

; PRINTS: 405
define CC void @of_unknown_size(ptr "holdfast-state" %state) GC {
  %slots = alloca [2 x ptr addrspace(1)]
  %size = call i64 @opaque(i64 16)
  %old = call ptr addrspace(1) @parent_of(ptr %state, i64 4)
  %from = getelementptr i8, ptr addrspace(1) %old, i64 8
  call void @move(ptr %slots, ptr addrspace(1) %from, i64 %size)
  %new = call ptr addrspace(1) @allocate(i64 5)
  %to = getelementptr i8, ptr addrspace(1) %new, i64 8
  call void @move_back(ptr addrspace(1) %to, ptr %slots, i64 %size)
  call void @print_digest(ptr addrspace(1) %new)
  ret void
}

; PRINTS: 605
define CC void @by_a_loop_over_bytes(ptr "holdfast-state" %state) GC {
entry:
  %copy = alloca %value
  %old = call ptr addrspace(1) @parent_of(ptr %state, i64 6)
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i8, ptr addrspace(1) %old, i64 %index
  %to = getelementptr i8, ptr %copy, i64 %index
  %byte = load i8, ptr addrspace(1) %from
  store i8 %byte, ptr %to
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %done
done:
  %new = call ptr addrspace(1) @allocate(i64 0)
  call void @llvm.memcpy(ptr addrspace(1) %new, ptr %copy, i64 16, i1 false)
  store i64 5, ptr addrspace(1) %new
  call void @print_digest(ptr addrspace(1) %new)
  ret void
}

; PRINTS: 705
define CC void @as_a_word(ptr "holdfast-state" %state) GC {
  %slot = alloca ptr addrspace(1)
  %old = call ptr addrspace(1) @parent_of(ptr %state, i64 7)
  %from = getelementptr i8, ptr addrspace(1) %old, i64 8
  %word = load i64, ptr addrspace(1) %from
  store i64 %word, ptr %slot
  call void @collect()
  %again = load i64, ptr %slot
  %new = call ptr addrspace(1) @allocate(i64 5)
  %to = getelementptr i8, ptr addrspace(1) %new, i64 8
  store i64 %again, ptr addrspace(1) %to
  call void @print_digest(ptr addrspace(1) %new)
  ret void
}

; The temporary's type shows no reference, but no safepoint sees it.
define internal void @swap(ptr %a, ptr %b, i64 %size) {
  %bytes = alloca [32 x i8]
  call void @llvm.memcpy(ptr %bytes, ptr %a, i64 %size, i1 false)
  call void @llvm.memcpy(ptr %a, ptr %b, i64 %size, i1 false)
  call void @llvm.memcpy(ptr %b, ptr %bytes, i64 %size, i1 false)
  ret void
}

; PRINTS: 0 8
define CC void @cleared_and_swapped(ptr "holdfast-state" %state) GC {
  %a = alloca %value
  %b = alloca %value
  call void @llvm.memset(ptr %a, i8 0, i64 16, i1 false)
  call void @llvm.memset(ptr %b, i8 0, i64 16, i1 false)
  %in.a = getelementptr %value, ptr %a, i64 0, i32 1
  %in.b = getelementptr %value, ptr %b, i64 0, i32 1
  %object = call ptr addrspace(1) @allocate(i64 8)
  store ptr addrspace(1) %object, ptr %in.a
  call void @collect()
  call void @swap(ptr %a, ptr %b, i64 16)
  call void @collect()
  %first = load ptr addrspace(1), ptr %in.a
  %second = load ptr addrspace(1), ptr %in.b
  call void @print_digest(ptr addrspace(1) %first)
  call void @print_digest(ptr addrspace(1) %second)
  ret void
}

; PRINTS: 1 1 2
define CC void @overlapping(ptr "holdfast-state" %state) GC {
  %array = alloca [3 x ptr addrspace(1)]
  %at1 = getelementptr ptr addrspace(1), ptr %array, i64 1
  %at2 = getelementptr ptr addrspace(1), ptr %array, i64 2
  %one = call ptr addrspace(1) @allocate(i64 1)
  store ptr addrspace(1) %one, ptr %array
  %two = call ptr addrspace(1) @allocate(i64 2)
  store ptr addrspace(1) %two, ptr %at1
  call void @llvm.memmove(ptr %at1, ptr %array, i64 16, i1 false)
  call void @collect()
  %a = load ptr addrspace(1), ptr %array
  %b = load ptr addrspace(1), ptr %at1
  %c = load ptr addrspace(1), ptr %at2
  call void @print_digest(ptr addrspace(1) %a)
  call void @print_digest(ptr addrspace(1) %b)
  call void @print_digest(ptr addrspace(1) %c)
  ret void
}

; The inliner makes an alloca for the parameter, and a copy into it.
define internal void @fill(ptr "holdfast-state" %state, ptr byval(%value) align 8 %copy, ptr addrspace(1) %object) GC {
  store i32 9, ptr %copy
  call void @collect()
  call void @llvm.memcpy(ptr addrspace(1) %object, ptr %copy, i64 16, i1 false)
  ret void
}

; PRINTS: 309
define CC void @by_value(ptr "holdfast-state" %state) GC {
  %copy = alloca %value
  %old = call ptr addrspace(1) @parent_of(ptr %state, i64 3)
  call void @llvm.memcpy(ptr %copy, ptr addrspace(1) %old, i64 16, i1 false)
  %new = call ptr addrspace(1) @allocate(i64 0)
  call void @fill(ptr %state, ptr byval(%value) align 8 %copy, ptr addrspace(1) %new)
  store i64 9, ptr addrspace(1) %new
  call void @print_digest(ptr addrspace(1) %new)
  ret void
}
