; References inside structs, arrays and vectors are rooted one by one.
;
; RUN: %{statepoint} | %{opt} -passes=holdfast-lower,holdfast-verify | FileCheck %s
; RUN: %{execute}

%pair = type { ptr addrspace(1), i64, [1 x ptr addrspace(1)] }

; CHECK-LABEL: define %pair @hold_pair(
; CHECK:         "gc-live"(ptr addrspace(1) %{{[^,]*}}, ptr addrspace(1) %{{[^,]*}})
; CHECK-COUNT-2: call ptr addrspace(1) @llvm.experimental.gc.relocate
; CHECK:         insertvalue
define CC %pair @hold_pair(ptr "holdfast-state" %state, %pair %whole) noinline GC {
  call void @collect()
  ret %pair %whole
}

; PRINTS: 1 7 2
define CC void @nested_struct(ptr "holdfast-state" %state) GC {
  %a = call ptr addrspace(1) @allocate(i64 1)
  %half = insertvalue %pair { ptr addrspace(1) null, i64 7, [1 x ptr addrspace(1)] poison }, ptr addrspace(1) %a, 0
  %b = call ptr addrspace(1) @allocate(i64 2)
  %whole = insertvalue %pair %half, ptr addrspace(1) %b, 2, 0
  %result = call CC %pair @hold_pair(ptr %state, %pair %whole)
  call void @collect()
  %first = extractvalue %pair %result, 0
  %number = extractvalue %pair %result, 1
  %last = extractvalue %pair %result, 2, 0
  call void @print_digest(ptr addrspace(1) %first)
  call void @print(i64 %number)
  call void @print_digest(ptr addrspace(1) %last)
  ret void
}

; The lanes change places on each turn.
; CHECK-LABEL: define void @vector_in_a_loop(
; CHECK-NOT: phi <2 x
; CHECK: ret void
; PRINTS: 3 4
define CC void @vector_in_a_loop(ptr "holdfast-state" %state) GC {
entry:
  %a = call ptr addrspace(1) @allocate(i64 3)
  %half = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %a, i64 0
  %b = call ptr addrspace(1) @allocate(i64 4)
  %both = insertelement <2 x ptr addrspace(1)> %half, ptr addrspace(1) %b, i64 1
  br label %loop
loop:
  %lanes = phi <2 x ptr addrspace(1)> [ %both, %entry ], [ %swapped, %loop ]
  %more = phi i1 [ true, %entry ], [ false, %loop ]
  call void @collect()
  %lane = extractelement <2 x ptr addrspace(1)> %lanes, i64 0
  call void @print_digest(ptr addrspace(1) %lane)
  %swapped = shufflevector <2 x ptr addrspace(1)> %lanes, <2 x ptr addrspace(1)> poison, <2 x i32> <i32 1, i32 0>
  br i1 %more, label %loop, label %done
done:
  ret void
}

; PRINTS: 60005
define CC void @vector_of_derived_pointers(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 5)
  %fields = getelementptr i8, ptr addrspace(1) %object, <2 x i64> <i64 8, i64 16>
  %child = call ptr addrspace(1) @allocate(i64 6)
  %index = call i64 @opaque(i64 1)
  %field = extractelement <2 x ptr addrspace(1)> %fields, i64 %index
  store ptr addrspace(1) %child, ptr addrspace(1) %field
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; PRINTS: 2
define CC void @exchanged(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 1)
  %child = call ptr addrspace(1) @allocate(i64 2)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store ptr addrspace(1) %child, ptr addrspace(1) %field
  %result = cmpxchg ptr addrspace(1) %field, ptr addrspace(1) %child, ptr addrspace(1) null seq_cst seq_cst
  call void @collect()
  %old = extractvalue { ptr addrspace(1), i1 } %result, 0
  call void @print_digest(ptr addrspace(1) %old)
  ret void
}
