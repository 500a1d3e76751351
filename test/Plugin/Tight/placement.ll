; Slots are shared, and stores and frames lie only on the paths that need them.
;
; RUN: %{shadow} | %{opt} -passes=holdfast-lower,holdfast-verify | FileCheck %s
; RUN: %{execute}

; %a and %b never meet at a safepoint, so the frame is one slot.
; CHECK-LABEL: define void @shared_slot(
; CHECK:     getelementptr i8, ptr %roots.top{{.*}}, i64 8
; CHECK-NOT: i64 16
; CHECK-NOT: i64 -16
; CHECK:     ret void
; PRINTS: 1 2
define CC void @shared_slot(ptr "holdfast-state" %state) GC {
  %a = call ptr addrspace(1) @allocate(i64 1)
  call void @collect()
  call void @print_digest(ptr addrspace(1) %a)
  %b = call ptr addrspace(1) @allocate(i64 2)
  call void @collect()
  call void @print_digest(ptr addrspace(1) %b)
  ret void
}

; The slot is up to date after a collection, and only the last reload is used.
; CHECK-LABEL: define void @stored_once(
; CHECK:      store ptr addrspace(1) %kept, {{.*}} !holdfast.root
; CHECK-NEXT: call void @collect()
; CHECK-NEXT: call void @collect()
; CHECK-NEXT: call void @collect()
; CHECK-NOT:  store ptr addrspace(1)
; CHECK:      ret void
; PRINTS: 3
define CC void @stored_once(ptr "holdfast-state" %state) GC {
  %kept = call ptr addrspace(1) @allocate(i64 3)
  call void @collect()
  call void @collect()
  call void @collect()
  call void @print_digest(ptr addrspace(1) %kept)
  ret void
}

; CHECK-LABEL: define void @stored_before_the_loop(
; CHECK:     store ptr addrspace(1) %kept, {{.*}} !holdfast.root
; CHECK:     {{^}}loop:
; CHECK-NOT: store
; CHECK:     br i1 %more
; PRINTS: 4
define CC void @stored_before_the_loop(ptr "holdfast-state" %state) GC {
entry:
  %kept = call ptr addrspace(1) @allocate(i64 4)
  br label %loop
loop:
  %more = phi i1 [ true, %entry ], [ false, %loop ]
  call void @collect()
  br i1 %more, label %loop, label %done
done:
  call void @print_digest(ptr addrspace(1) %kept)
  ret void
}

;   entry -> quick
;         -> slow, which collects
; CHECK-LABEL: define {{.*}} @frame_on_one_path(
; CHECK-NEXT: entry:
; CHECK-NEXT:   br i1 %is.quick
; CHECK:      quick:
; CHECK-NEXT:   ret
; CHECK:      slow:
; CHECK:        store ptr addrspace(1) %kept, {{.*}} !holdfast.root
define CC ptr addrspace(1) @frame_on_one_path(ptr "holdfast-state" %state, ptr addrspace(1) %kept, i1 %is.quick) noinline GC {
entry:
  br i1 %is.quick, label %quick, label %slow
quick:
  ret ptr addrspace(1) %kept
slow:
  call void @collect()
  ret ptr addrspace(1) %kept
}

; PRINTS: 5
define CC void @both_paths(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 5)
  %once = call CC ptr addrspace(1) @frame_on_one_path(ptr %state, ptr addrspace(1) %object, i1 true)
  %twice = call CC ptr addrspace(1) @frame_on_one_path(ptr %state, ptr addrspace(1) %once, i1 false)
  call void @print_digest(ptr addrspace(1) %twice)
  ret void
}

; A rare call in a loop pays for its own roots, and the loop pays nothing.
; CHECK-LABEL: define void @slow_path_in_a_loop(
; CHECK-NOT: root
; CHECK:     rare:
; CHECK:       store ptr addrspace(1) %{{.*}} !holdfast.root
; CHECK:       call void @collect()
; CHECK:     latch:
; CHECK-NOT: @holdfast_root
; CHECK:     ret void
; PRINTS: 6
define CC void @slow_path_in_a_loop(ptr "holdfast-state" %state) GC {
entry:
  %kept = call ptr addrspace(1) @allocate(i64 6)
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %latch ]
  %is.rare = icmp eq i64 %n, 50
  br i1 %is.rare, label %rare, label %latch, !prof !{!"branch_weights", i32 1, i32 2000}
rare:
  call void @collect()
  br label %latch
latch:
  %next = add i64 %n, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  call void @print_digest(ptr addrspace(1) %kept)
  ret void
}
