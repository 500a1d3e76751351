; Polls go in loops that may be long and before calls that may recur, and nowhere
; else. Here each one collects.
;
; RUN: %{execute} --moving --every-level
; RUN: %{shadow} | %{opt} -passes='default<O2>' | FileCheck %s --implicit-check-not='call void @holdfast.poll'

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"holdfast.poll-flag", !"asked"}
!1 = !{i32 1, !"holdfast.poll-function", !"answer"}

@asked = internal global i8 1
@polls = global i64 0

define internal void @answer() noinline {
  %before = load i64, ptr @polls
  %after = add i64 %before, 1
  store i64 %after, ptr @polls
  call void @collect()
  ret void
}

define internal void @print_polls() "gc-leaf-function" {
  %polls = load volatile i64, ptr @polls
  call void @print(i64 %polls)
  ret void
}

; CHECK-LABEL: define {{.*}}@sum(
; CHECK:       call void @holdfast.poll
define CC i64 @sum(ptr addrspace(1) %object, i64 %turns) noinline "holdfast-polls" GC {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 1, %entry ], [ %next, %loop ]
  %before = phi i64 [ 0, %entry ], [ %after, %loop ]
  %value = load i64, ptr addrspace(1) %object
  %after = add i64 %before, %value
  %next = add i64 %turn, 1
  %more = icmp ult i64 %turn, %turns
  br i1 %more, label %loop, label %done
done:
  ret i64 %after
}

; PRINTS: 21 3
define CC void @long_loop(ptr %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 7)
  %turns = call i64 @opaque(i64 3)
  %sum = call CC i64 @sum(ptr addrspace(1) %object, i64 %turns)
  call void @print(i64 %sum)
  call void @print_polls()
  ret void
}

; CHECK-LABEL: define {{.*}}@short_loop(
; PRINTS-ANYWAY: 0
define CC void @short_loop(ptr %state) "holdfast-polls" GC {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 1, %entry ], [ %next, %loop ]
  call i64 @opaque(i64 %turn)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %turn, 1000
  br i1 %more, label %loop, label %done
done:
  call void @print_polls()
  ret void
}

; One poll serves both calls, and the leaves have none.
; CHECK-LABEL: define {{.*}}@leaves(
; CHECK:       call void @holdfast.poll
define CC i64 @leaves(ptr addrspace(1) %object, i64 %depth) noinline "disable-tail-calls"="true" "holdfast-polls" GC {
entry:
  %is.leaf = icmp eq i64 %depth, 0
  br i1 %is.leaf, label %leaf, label %branch
leaf:
  %value = load i64, ptr addrspace(1) %object
  ret i64 %value
branch:
  %less = sub i64 %depth, 1
  %left = call CC i64 @leaves(ptr addrspace(1) %object, i64 %less)
  %right = call CC i64 @leaves(ptr addrspace(1) %object, i64 %less)
  %sum = add i64 %left, %right
  ret i64 %sum
}

; PRINTS: 40 7
define CC void @recursion(ptr %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 5)
  %sum = call CC i64 @leaves(ptr addrspace(1) %object, i64 3)
  call void @print(i64 %sum)
  call void @print_polls()
  ret void
}

; CHECK-LABEL: define {{.*}}@polls_by_itself(
; PRINTS: 8 0
define CC void @polls_by_itself(ptr %state) "holdfast-polls" GC {
entry:
  %object = call ptr addrspace(1) @allocate(i64 8) "holdfast-polling"
  %turns = call i64 @opaque(i64 3)
  br label %loop
loop:
  %turn = phi i64 [ 1, %entry ], [ %next, %loop ]
  call void @collect() "holdfast-polling"
  %next = add i64 %turn, 1
  %more = icmp ult i64 %turn, %turns
  br i1 %more, label %loop, label %done
done:
  call void @print_digest(ptr addrspace(1) %object)
  call void @print_polls()
  ret void
}

declare void @holdfast.poll()

; The front end's own polls all stay.
; CHECK-LABEL:   define {{.*}}@explicit(
; CHECK-COUNT-2: call void @holdfast.poll
; PRINTS: 6 2
define CC void @explicit(ptr %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 6)
  call void @holdfast.poll()
  call void @holdfast.poll()
  call void @print_digest(ptr addrspace(1) %object)
  call void @print_polls()
  ret void
}
