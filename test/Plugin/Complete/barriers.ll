; A barrier runs for each access that may need it, with the object's present
; address, and for no other. These two print the object's value, and the reading
; one its negative.
;
; RUN: %{execute} --every-level
; RUN: %{shadow} | %{opt} -passes='default<O2>' | FileCheck %s --check-prefix=OPTIMISED
; RUN: %{shadow} | %{opt} -passes='default<O2>,holdfast-finish' | FileCheck %s --check-prefix=FINISHED

; OPTIMISED: define internal void @write(ptr addrspace(1) {{.*}}%object, ptr addrspace(1) {{.*}}%field, ptr addrspace(1) {{.*}}%value)
; OPTIMISED: call void @write(
; FINISHED-NOT: call {{.*}}@{{write|read}}(

define internal void @write(ptr addrspace(1) %object, ptr addrspace(1) %field, ptr addrspace(1) %value) alwaysinline "holdfast-write-barrier"="fresh,immediate" {
  %number = load i64, ptr addrspace(1) %object
  call void @print(i64 %number)
  store ptr addrspace(1) %value, ptr addrspace(1) %field
  ret void
}

define internal ptr addrspace(1) @read(ptr addrspace(1) %object, ptr addrspace(1) %field) "holdfast-read-barrier"="fresh" {
  %number = load i64, ptr addrspace(1) %object
  %negative = sub i64 0, %number
  call void @print(i64 %negative)
  %value = load ptr addrspace(1), ptr addrspace(1) %field
  ret ptr addrspace(1) %value
}

define internal CC ptr addrspace(1) @new(ptr "holdfast-state" %state, i64 %value) alwaysinline "holdfast-allocator" GC {
  %object = call ptr addrspace(1) @allocate(i64 %value)
  ret ptr addrspace(1) %object
}

; Only the store into the older object runs the barrier.
; PRINTS: 1 201
define CC void @fresh_and_older(ptr "holdfast-state" %state) GC {
  %older = call CC ptr addrspace(1) @new(ptr %state, i64 1)
  %fresh = call CC ptr addrspace(1) @new(ptr %state, i64 2)
  %in.fresh = getelementptr i8, ptr addrspace(1) %fresh, i64 8
  call void @write(ptr addrspace(1) %fresh, ptr addrspace(1) %in.fresh, ptr addrspace(1) %older)
  %same = call ptr addrspace(1) @read(ptr addrspace(1) %fresh, ptr addrspace(1) %in.fresh)
  %in.older = getelementptr i8, ptr addrspace(1) %same, i64 8
  call void @write(ptr addrspace(1) %same, ptr addrspace(1) %in.older, ptr addrspace(1) %fresh)
  call void @collect()
  call void @print_digest(ptr addrspace(1) %older)
  ret void
}

; The object is fresh on the first turn, but not on every path.
; PRINTS: 3 3 -3 303
define CC void @safepoint_on_the_back_edge(ptr "holdfast-state" %state) GC {
entry:
  %turns = call i64 @opaque(i64 2)
  %object = call CC ptr addrspace(1) @new(ptr %state, i64 3)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  br label %loop
loop:
  %turn = phi i64 [ 1, %entry ], [ %next, %loop ]
  call void @write(ptr addrspace(1) %object, ptr addrspace(1) %field, ptr addrspace(1) %object)
  call void @collect()
  %next = add i64 %turn, 1
  %more = icmp ult i64 %turn, %turns
  br i1 %more, label %loop, label %done
done:
  %value = call ptr addrspace(1) @read(ptr addrspace(1) %object, ptr addrspace(1) %field)
  call void @print_digest(ptr addrspace(1) %value)
  ret void
}

; PRINTS: 4
define CC void @immediates(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 4)
  call void @collect()
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  %word = call i64 @opaque(i64 9)
  %boxed = call ptr addrspace(1) @holdfast.box(i64 %word)
  call void @write(ptr addrspace(1) %object, ptr addrspace(1) %field, ptr addrspace(1) %boxed)
  call void @write(ptr addrspace(1) %object, ptr addrspace(1) %field, ptr addrspace(1) null)
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; @allocate is not marked as an allocator, so its objects are never fresh.
; PRINTS: 5 -5 505
define CC void @intrinsics(ptr "holdfast-state" %state) GC {
  %object = call ptr @allocate_plain(i64 5)
  %field = getelementptr i8, ptr %object, i64 8
  call void @llvm.gcwrite(ptr %object, ptr %object, ptr %field)
  %value = call ptr @llvm.gcread(ptr %object, ptr %field)
  call void @collect()
  call void @print_plain(ptr %value)
  ret void
}
