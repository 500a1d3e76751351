; The collector reads and writes memory that the optimiser thinks it knows, and
; is shown no word that is not a reference.
;
; RUN: %{execute} --every-level

; Leaves a number in the first field.
define noalias ptr addrspace(1) @raw(ptr "holdfast-state" %state) noinline nounwind GC {
  %object = call ptr addrspace(1) @allocate(i64 5)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store volatile i64 4096, ptr addrspace(1) %field
  ret ptr addrspace(1) %object
}

; PRINTS: 605
define CC void @initialised_while_unshared(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @raw(ptr %state)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store ptr addrspace(1) null, ptr addrspace(1) %field
  %child = call noalias ptr addrspace(1) @allocate(i64 6) nounwind
  store ptr addrspace(1) %child, ptr addrspace(1) %field
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; PRINTS: 705
define CC void @initialised_before_a_pure_allocator(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @raw(ptr %state)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store ptr addrspace(1) null, ptr addrspace(1) %field, !tbaa !3
  %child = call ptr addrspace(1) @allocate(i64 7) nounwind memory(inaccessiblemem: readwrite), !tbaa !4
  store ptr addrspace(1) %child, ptr addrspace(1) %field, !tbaa !3
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; The cell's first word is a number or a reference, as %is_ref says.
define void @walk(ptr "holdfast-state" %state, ptr addrspace(1) align 8 dereferenceable(32) %cell, i1 %is_ref, i64 %count) noinline GC {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %latch ]
  call void @collect()
  %number = call i64 @opaque(i64 %index)
  %wanted = icmp ne i64 %number, 0
  %both = and i1 %wanted, %is_ref
  br i1 %both, label %follow, label %latch
follow:
  %object = load ptr addrspace(1), ptr addrspace(1) %cell, align 8, !invariant.load !{}
  call void @print_digest(ptr addrspace(1) %object)
  br label %latch
latch:
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; PRINTS: 4096
define CC void @guarded_in_a_loop(ptr "holdfast-state" %state) GC {
  %cell = call ptr addrspace(1) @allocate(i64 4096)
  call void @walk(ptr %state, ptr addrspace(1) %cell, i1 false, i64 3)
  call void @print_digest(ptr addrspace(1) %cell)
  ret void
}

@word = global i64 4096

; The branch becomes a select, which sinks below the call.
; PRINTS-ANYWAY: 0
define CC void @guarded_global(ptr "holdfast-state" %state) GC {
entry:
  %tag = call i64 @opaque(i64 0)
  %is_ref = icmp ne i64 %tag, 0
  br i1 %is_ref, label %read, label %join
read:
  %loaded = load ptr addrspace(1), ptr @word
  br label %join
join:
  %object = phi ptr addrspace(1) [ %loaded, %read ], [ null, %entry ]
  call void @collect()
  %number = call i64 @opaque(i64 1)
  %wanted = icmp ne i64 %number, 0
  br i1 %wanted, label %show, label %done
show:
  call void @print_digest(ptr addrspace(1) %object)
  br label %done
done:
  ret void
}

; The copy is dead before the call, so its type need not show a reference.
; PRINTS-ANYWAY: 0
define CC void @guarded_copy(ptr "holdfast-state" %state) GC {
entry:
  %copy = alloca i64
  call void @llvm.memcpy(ptr %copy, ptr @word, i64 8, i1 false)
  %tag = call i64 @opaque(i64 0)
  %is_ref = icmp ne i64 %tag, 0
  br i1 %is_ref, label %read, label %join
read:
  %loaded = load ptr addrspace(1), ptr %copy
  br label %join
join:
  %object = phi ptr addrspace(1) [ %loaded, %read ], [ null, %entry ]
  call void @collect()
  %number = call i64 @opaque(i64 1)
  %wanted = icmp ne i64 %number, 0
  br i1 %wanted, label %show, label %done
show:
  call void @print_digest(ptr addrspace(1) %object)
  br label %done
done:
  ret void
}

define { i1, ptr addrspace(1) } @nothing(i64 %a, i64 %b, i64 %c) noinline GC {
  %found = icmp eq i64 %c, 0
  %option = insertvalue { i1, ptr addrspace(1) } poison, i1 %found, 0
  ret { i1, ptr addrspace(1) } %option
}

define { i1, ptr addrspace(1) } @nothing_from_memory(i64 %a, i64 %b, i64 %c) noinline {
  %variable = alloca { i1, ptr addrspace(1) }
  %found = icmp eq i64 %c, 0
  store volatile i1 %found, ptr %variable
  %option = load { i1, ptr addrspace(1) }, ptr %variable
  ret { i1, ptr addrspace(1) } %option
}

define void @show_later(ptr "holdfast-state" %state, { i1, ptr addrspace(1) } %option) noinline GC {
entry:
  call void @collect()
  %found = extractvalue { i1, ptr addrspace(1) } %option, 0
  br i1 %found, label %some, label %none
some:
  %object = extractvalue { i1, ptr addrspace(1) } %option, 1
  call void @print_digest(ptr addrspace(1) %object)
  ret void
none:
  call void @print(i64 1)
  ret void
}

; PRINTS-ANYWAY: 1 1 1
define CC void @undefined_member(ptr "holdfast-state" %state) GC {
  %junk = call i64 @opaque(i64 4096)
  %first = call { i1, ptr addrspace(1) } @nothing(i64 %junk, i64 %junk, i64 %junk)
  call void @show_later(ptr %state, { i1, ptr addrspace(1) } %first)
  %second = call { i1, ptr addrspace(1) } @nothing_from_memory(i64 %junk, i64 %junk, i64 %junk)
  call void @show_later(ptr %state, { i1, ptr addrspace(1) } %second)
  call void @show_later(ptr %state, { i1, ptr addrspace(1) } { i1 false, ptr addrspace(1) undef })
  ret void
}

@bump = global ptr addrspace(1) null

define internal ptr addrspace(1) @take_cell() GC {
  %cell = load ptr addrspace(1), ptr @bump
  %next = getelementptr i8, ptr addrspace(1) %cell, i64 32
  store ptr addrspace(1) %next, ptr @bump
  ret ptr addrspace(1) %cell
}

define internal ptr addrspace(1) @take_cell_below() GC {
  %top = load ptr addrspace(1), ptr @bump
  %cell = getelementptr i8, ptr addrspace(1) %top, i64 -32
  store ptr addrspace(1) %cell, ptr @bump
  ret ptr addrspace(1) %cell
}

; Two objects that lie side by side in either heap: a collection copies or keeps
; the first, and the second is then made.
define internal { ptr addrspace(1), ptr addrspace(1) } @neighbours(ptr "holdfast-state" %state) noinline GC {
  %first = call ptr addrspace(1) @allocate(i64 1)
  %second = call ptr addrspace(1) @allocate(i64 2)
  %half = insertvalue { ptr addrspace(1), ptr addrspace(1) } poison, ptr addrspace(1) %first, 0
  %both = insertvalue { ptr addrspace(1), ptr addrspace(1) } %half, ptr addrspace(1) %second, 1
  ret { ptr addrspace(1), ptr addrspace(1) } %both
}

; The second cell is not a pointer into the first, which dies.
; PRINTS: 2
define CC void @bumped(ptr "holdfast-state" %state) GC {
  %cells = call { ptr addrspace(1), ptr addrspace(1) } @neighbours(ptr %state)
  %start = extractvalue { ptr addrspace(1), ptr addrspace(1) } %cells, 0
  store ptr addrspace(1) %start, ptr @bump
  %first = call ptr addrspace(1) @take_cell()
  %second = call ptr addrspace(1) @take_cell()
  call void @collect()
  call void @print_digest(ptr addrspace(1) %second)
  ret void
}

; PRINTS: 1
define CC void @bumped_down(ptr "holdfast-state" %state) GC {
  %cells = call { ptr addrspace(1), ptr addrspace(1) } @neighbours(ptr %state)
  %end = extractvalue { ptr addrspace(1), ptr addrspace(1) } %cells, 1
  store ptr addrspace(1) %end, ptr @bump
  %first = call ptr addrspace(1) @take_cell_below()
  call void @collect()
  call void @print_digest(ptr addrspace(1) %first)
  ret void
}

; PRINTS: 2
define CC void @said_to_be_new(ptr "holdfast-state" %state) GC {
  %cells = call { ptr addrspace(1), ptr addrspace(1) } @neighbours(ptr %state)
  %first = extractvalue { ptr addrspace(1), ptr addrspace(1) } %cells, 0
  %start = addrspacecast ptr addrspace(1) %first to ptr
  %next = getelementptr i8, ptr %start, i64 32
  %second = call ptr addrspace(1) @holdfast.new_object(ptr %next)
  call void @collect()
  call void @print_digest(ptr addrspace(1) %second)
  ret void
}

; The cast would sink to its use, and leave a plain pointer to cross the call.
; PRINTS: 3
define CC void @cast_stays_put(ptr "holdfast-state" %state) GC {
entry:
  %plain = call ptr @allocate_plain(i64 3)
  %object = addrspacecast ptr %plain to ptr addrspace(1)
  call void @collect()
  %number = call i64 @opaque(i64 1)
  %wanted = icmp ne i64 %number, 0
  br i1 %wanted, label %show, label %done
show:
  call void @print_digest(ptr addrspace(1) %object)
  br label %done
done:
  ret void
}

!0 = !{!"language"}
!1 = !{!"field", !0, i64 0}
!2 = !{!"allocator", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
