; The verifier reads a saved file, and needs nothing from placement.
;
; RUN: not %{opt} -passes=holdfast-verify %s 2>&1 | FileCheck %s --implicit-check-not="in function"

@holdfast_root_top = external thread_local global ptr
declare void @collect()
declare void @use(ptr addrspace(1))

define ptr addrspace(1) @correct(ptr addrspace(1) %kept) "holdfast-lowered"="holdfast-shadow" {
  %slot = load ptr, ptr @holdfast_root_top
  %top = getelementptr i8, ptr %slot, i64 8
  store ptr %top, ptr @holdfast_root_top
  store ptr addrspace(1) %kept, ptr %slot
  call void @collect()
  %moved = load ptr addrspace(1), ptr %slot
  store ptr %slot, ptr @holdfast_root_top
  ret ptr addrspace(1) %moved
}

; CHECK:      in function 'not_reloaded': %kept is used after a safepoint without being reloaded
; CHECK-NEXT: ret ptr addrspace(1) %kept
define ptr addrspace(1) @not_reloaded(ptr addrspace(1) %kept) "holdfast-lowered"="holdfast-shadow" {
  %slot = load ptr, ptr @holdfast_root_top
  %top = getelementptr i8, ptr %slot, i64 8
  store ptr %top, ptr @holdfast_root_top
  store ptr addrspace(1) %kept, ptr %slot
  call void @collect()
  store ptr %slot, ptr @holdfast_root_top
  ret ptr addrspace(1) %kept
}

; CHECK: in function 'slot_never_written': slot 0 may be scanned here, but is not valid
define void @slot_never_written() "holdfast-lowered"="holdfast-shadow" {
  %slot = load ptr, ptr @holdfast_root_top
  %top = getelementptr i8, ptr %slot, i64 8
  store ptr %top, ptr @holdfast_root_top
  call void @collect()
  store ptr %slot, ptr @holdfast_root_top
  ret void
}

; CHECK: in function 'slot_above_the_top': this slot is outside the frame
define void @slot_above_the_top(ptr addrspace(1) %kept) "holdfast-lowered"="holdfast-shadow" {
  %slot = load ptr, ptr @holdfast_root_top
  store ptr addrspace(1) %kept, ptr %slot
  ret void
}

; CHECK: in function 'interior_pointer_in_a_slot': slot 0 may be scanned here, but is not valid
define void @interior_pointer_in_a_slot(ptr addrspace(1) %kept) "holdfast-lowered"="holdfast-shadow" {
  %slot = load ptr, ptr @holdfast_root_top
  %top = getelementptr i8, ptr %slot, i64 8
  store ptr %top, ptr @holdfast_root_top
  %field = getelementptr i8, ptr addrspace(1) %kept, i64 8
  store ptr addrspace(1) %field, ptr %slot
  call void @collect()
  store ptr %slot, ptr @holdfast_root_top
  ret void
}

; CHECK:      in function 'one_exit_unbalanced': the frame is still pushed at this exit
; CHECK-NEXT: ret i32 1
define i32 @one_exit_unbalanced(i1 %early) "holdfast-lowered"="holdfast-shadow" {
  %slot = load ptr, ptr @holdfast_root_top
  %top = getelementptr i8, ptr %slot, i64 8
  store ptr %top, ptr @holdfast_root_top
  br i1 %early, label %forgets, label %pops
forgets:
  ret i32 1
pops:
  store ptr %slot, ptr @holdfast_root_top
  ret i32 0
}

; CHECK: in function 'grows_in_a_loop': paths with frames of different sizes lead here
define void @grows_in_a_loop() "holdfast-lowered"="holdfast-shadow" {
entry:
  br label %loop
loop:
  %slot = load ptr, ptr @holdfast_root_top
  %top = getelementptr i8, ptr %slot, i64 8
  store ptr %top, ptr @holdfast_root_top
  br label %loop
}

; CHECK: in function 'top_lost_at_a_pad': the top has not been restored since a call moved it
define void @top_lost_at_a_pad() "holdfast-lowered"="holdfast-shadow" personality ptr null {
  invoke void @collect() to label %done unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr null
  ret void
done:
  ret void
}

; CHECK: in function 'alloca_not_registered': the references in %variable are not rooted here
define void @alloca_not_registered() "holdfast-lowered"="holdfast-shadow" {
  %variable = alloca ptr addrspace(1)
  tail call void @collect()
  ret void
}

; CHECK: in function 'stale_on_the_second_turn': %kept is used after a safepoint
define void @stale_on_the_second_turn(ptr addrspace(1) %kept) "holdfast-lowered"="holdfast-statepoint" {
entry:
  br label %loop
loop:
  store i8 0, ptr addrspace(1) %kept
  call void @collect()
  br label %loop
}

; CHECK: in function 'argument_not_in_the_arena': the argument %object is not rooted
define void @argument_not_in_the_arena(ptr "holdfast-state" %state, ptr addrspace(1) %object) "holdfast-lowered"="holdfast-arena" {
  call void @use(ptr addrspace(1) %object) "holdfast-arena-neutral"
  ret void
}

; CHECK: in function 'index_not_restored': the top has not been restored since a call moved it
define void @index_not_restored(ptr "holdfast-state" %state) "holdfast-lowered"="holdfast-arena" {
  call void @collect()
  ret void
}

; CHECK: in function 'never_lowered': %kept is used after a safepoint
define ptr addrspace(1) @never_lowered(ptr addrspace(1) %kept) gc "holdfast-shadow" {
  call void @collect()
  ret ptr addrspace(1) %kept
}
