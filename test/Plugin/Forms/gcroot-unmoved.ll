; A front end whose collector never moves stores to its slot, and goes on using
; the original pointer. The slot then stays a root until it is overwritten.
;
; RUN: %{execute} --only arena

; PRINTS: 1 0
define CC void @original_used_later(ptr "holdfast-state" %state) GC {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  %object = call ptr @allocate_plain(i64 1)
  store ptr %object, ptr %slot
  call void @collect()
  call void @print_plain(ptr %object)
  store ptr null, ptr %slot
  call void @collect()
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  ret void
}

define void @has_no_roots(ptr %object) noinline {
  call void @collect()
  call void @print_plain(ptr %object)
  ret void
}

; PRINTS: 2
define CC void @callee_leans_on_the_slot(ptr "holdfast-state" %state) GC {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  %object = call ptr @allocate_plain(i64 2)
  store ptr %object, ptr %slot
  call void @has_no_roots(ptr %object)
  ret void
}

; Once inlined, the callee's uses lie in the slot's own function.
define internal void @inlined(ptr %object) alwaysinline {
  call void @collect()
  call void @print_plain(ptr %object)
  ret void
}

; PRINTS: 3
define CC void @inlined_callee(ptr "holdfast-state" %state) GC {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  %object = call ptr @allocate_plain(i64 3)
  store ptr %object, ptr %slot
  call void @inlined(ptr %object)
  ret void
}
