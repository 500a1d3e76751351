; A moving lowering keeps no object past the last use of it.
;
; RUN: %{execute} --only shadow
; RUN: %{execute} --only fixed-homes
; RUN: %{execute} --only statepoint

; PRINTS: 1 1 2
define CC void @dead_in_a_live_frame(ptr "holdfast-state" %state) GC {
  %dies = call ptr addrspace(1) @allocate(i64 1)
  %kept = call ptr addrspace(1) @allocate(i64 2)
  call void @collect()
  call void @print_digest(ptr addrspace(1) %dies)
  call void @collect()
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  call void @print_digest(ptr addrspace(1) %kept)
  ret void
}
