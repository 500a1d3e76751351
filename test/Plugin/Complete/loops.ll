; Liveness follows every back edge, and no loop grows a frame.
;
; RUN: %{execute}

; Nothing uses %kept after the loop, or after the call within a turn.
; PRINTS: 1 1 1
define CC void @live_around_the_back_edge(ptr "holdfast-state" %state) GC {
entry:
  %kept = call ptr addrspace(1) @allocate(i64 1)
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @print_digest(ptr addrspace(1) %kept)
  call void @collect()
  %next = add i64 %n, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}

;   entry -> left <-> right <- entry
; PRINTS: 2 3 2
define CC void @irreducible(ptr "holdfast-state" %state) GC {
entry:
  %a = call ptr addrspace(1) @allocate(i64 2)
  %b = call ptr addrspace(1) @allocate(i64 3)
  %count = call i64 @opaque(i64 3)
  %odd = trunc i64 %count to i1
  br i1 %odd, label %left, label %right
left:
  %n = phi i64 [ %count, %entry ], [ %m.next, %right ]
  call void @print_digest(ptr addrspace(1) %a)
  call void @collect()
  %n.next = sub i64 %n, 1
  %last = icmp eq i64 %n.next, 0
  br i1 %last, label %done, label %right
right:
  %m = phi i64 [ %count, %entry ], [ %n.next, %left ]
  call void @collect()
  call void @print_digest(ptr addrspace(1) %b)
  %m.next = sub i64 %m, 1
  br label %left
done:
  ret void
}

; Each phi takes the other's value, so they cannot share a slot.
; PRINTS: 4 5 4
define CC void @swapping_phis(ptr "holdfast-state" %state) GC {
entry:
  %a = call ptr addrspace(1) @allocate(i64 4)
  %b = call ptr addrspace(1) @allocate(i64 5)
  br label %loop
loop:
  %x = phi ptr addrspace(1) [ %a, %entry ], [ %y, %loop ]
  %y = phi ptr addrspace(1) [ %b, %entry ], [ %x, %loop ]
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @collect()
  call void @print_digest(ptr addrspace(1) %x)
  %next = add i64 %n, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}

; No code can go on an edge that leaves an indirectbr.
; PRINTS: 6 6
define CC void @computed_goto(ptr "holdfast-state" %state) GC {
entry:
  %kept = call ptr addrspace(1) @allocate(i64 6)
  br label %again
again:
  %target = phi ptr [ blockaddress(@computed_goto, %again), %entry ], [ blockaddress(@computed_goto, %done), %again ]
  call void @collect()
  call void @print_digest(ptr addrspace(1) %kept)
  indirectbr ptr %target, [label %again, label %done]
done:
  ret void
}

; Only the first object and the latest survive 1,000 turns.
; PRINTS: 2 7
define CC void @constant_space(ptr "holdfast-state" %state) GC {
entry:
  %kept = call ptr addrspace(1) @allocate(i64 7)
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  %new = call ptr addrspace(1) @allocate(i64 %n)
  call void @collect()
  call void @holdfast.keep_alive(ptr addrspace(1) %new)
  %next = add i64 %n, 1
  %more = icmp ult i64 %next, 1000
  br i1 %more, label %loop, label %done
done:
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  call void @print_digest(ptr addrspace(1) %kept)
  ret void
}
