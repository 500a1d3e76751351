; A pointer into an object crosses a safepoint as its base and an offset.
;
; RUN: %{shadow} | %{opt} -passes=holdfast-lower,holdfast-verify | FileCheck %s
; RUN: %{execute}

; CHECK-LABEL: define void @constant_offset(
; CHECK:      store ptr addrspace(1) %object, {{.*}} !holdfast.root
; CHECK-NOT:  store ptr addrspace(1)
; CHECK:      call void @collect()
; CHECK:      %object.reload = load
; CHECK:      getelementptr i8, ptr addrspace(1) %object.reload, i64 8
; PRINTS: 0
define CC void @constant_offset(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 1)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  call void @collect()
  %word = load i64, ptr addrspace(1) %field
  call void @print(i64 %word)
  ret void
}

; The offset leads outside the object, which no collector could follow back.
; PRINTS: 2
define CC void @outside_the_object(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 2)
  %distance = call i64 @opaque(i64 4096)
  %far = getelementptr i8, ptr addrspace(1) %object, i64 %distance
  call void @collect()
  %back = getelementptr i8, ptr addrspace(1) %far, i64 -4096
  %value = load i64, ptr addrspace(1) %back
  call void @print(i64 %value)
  ret void
}

; PRINTS: 3
define CC void @plain_pointer(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 3)
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  call void @collect()
  %value = load i64, ptr %plain
  call void @print(i64 %value)
  ret void
}

; CHECK-LABEL: define void @select_of_fields(
; CHECK: %field.base = select i1 %which, ptr addrspace(1) %a{{.*}}, ptr addrspace(1) %b
; PRINTS: 4 60005
define CC void @select_of_fields(ptr "holdfast-state" %state) GC {
  %a = call ptr addrspace(1) @allocate(i64 4)
  %b = call ptr addrspace(1) @allocate(i64 5)
  %in.a = getelementptr i8, ptr addrspace(1) %a, i64 8
  %in.b = getelementptr i8, ptr addrspace(1) %b, i64 16
  %zero = call i64 @opaque(i64 0)
  %which = trunc i64 %zero to i1
  %field = select i1 %which, ptr addrspace(1) %in.a, ptr addrspace(1) %in.b
  %child = call ptr addrspace(1) @allocate(i64 6)
  store ptr addrspace(1) %child, ptr addrspace(1) %field
  call void @print_digest(ptr addrspace(1) %a)
  call void @print_digest(ptr addrspace(1) %b)
  ret void
}

; A pointer that walks along one object needs no phi of bases.
; CHECK-LABEL: define void @walking_pointer(
; CHECK-NOT: .base
; CHECK: ret void
; PRINTS: 90907
define CC void @walking_pointer(ptr "holdfast-state" %state) GC {
entry:
  %object = call ptr addrspace(1) @allocate(i64 7)
  %first = getelementptr i8, ptr addrspace(1) %object, i64 8
  %end = getelementptr i8, ptr addrspace(1) %object, i64 24
  br label %loop
loop:
  %field = phi ptr addrspace(1) [ %first, %entry ], [ %next, %loop ]
  %child = call ptr addrspace(1) @allocate(i64 9)
  store ptr addrspace(1) %child, ptr addrspace(1) %field
  %next = getelementptr i8, ptr addrspace(1) %field, i64 8
  %more = icmp ne ptr addrspace(1) %next, %end
  br i1 %more, label %loop, label %done
done:
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; Each turn hangs a new object from the last, through a pointer to its field.
; CHECK-LABEL: define void @phi_of_fields(
; CHECK: %tail.base = phi
; PRINTS: 201 4
define CC void @phi_of_fields(ptr "holdfast-state" %state) GC {
entry:
  %head = call ptr addrspace(1) @allocate(i64 1)
  %first = getelementptr i8, ptr addrspace(1) %head, i64 8
  br label %loop
loop:
  %tail = phi ptr addrspace(1) [ %first, %entry ], [ %link, %loop ]
  %n = phi i64 [ 2, %entry ], [ %next, %loop ]
  %new = call ptr addrspace(1) @allocate(i64 %n)
  store ptr addrspace(1) %new, ptr addrspace(1) %tail
  %link = getelementptr i8, ptr addrspace(1) %new, i64 8
  %next = add i64 %n, 1
  %more = icmp ult i64 %next, 5
  br i1 %more, label %loop, label %done
done:
  call void @print_digest(ptr addrspace(1) %head)
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  ret void
}
