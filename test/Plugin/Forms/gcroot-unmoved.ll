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

; The callee has a slot, but not for this argument.
define void @roots_another(ptr "holdfast-state" %state, ptr %object) noinline GC {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  call void @has_no_roots(ptr %object)
  ret void
}

; PRINTS: 4
define CC void @callee_passes_it_on(ptr "holdfast-state" %state) GC {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  %object = call ptr @allocate_plain(i64 4)
  store ptr %object, ptr %slot
  call void @roots_another(ptr %state, ptr %object)
  ret void
}

@variable = global ptr null

; PRINTS: 5
define CC void @used_from_a_variable(ptr "holdfast-state" %state) GC {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  %object = call ptr @allocate_plain(i64 5)
  store ptr %object, ptr %slot
  store ptr %object, ptr @variable
  call void @collect()
  %again = load ptr, ptr @variable
  call void @print_plain(ptr %again)
  ret void
}

; PRINTS: 6 7
define CC void @used_from_an_integer_and_a_struct(ptr "holdfast-state" %state) GC {
  %first = alloca ptr
  %second = alloca ptr
  call void @llvm.gcroot(ptr %first, ptr null)
  call void @llvm.gcroot(ptr %second, ptr null)
  %six = call ptr @allocate_plain(i64 6)
  store ptr %six, ptr %first
  %bits = ptrtoint ptr %six to i64
  %seven = call ptr @allocate_plain(i64 7)
  store ptr %seven, ptr %second
  %pair = insertvalue { ptr, i64 } zeroinitializer, ptr %seven, 0
  call void @collect()
  %from.bits = inttoptr i64 %bits to ptr
  call void @print_plain(ptr %from.bits)
  %from.pair = extractvalue { ptr, i64 } %pair, 0
  call void @print_plain(ptr %from.pair)
  ret void
}
