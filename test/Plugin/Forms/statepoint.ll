; References in explicit statepoints, in each lowering. What a statepoint lists
; but nothing uses again is dropped.
;
; RUN: %{shadow-r15} | %{opt} -passes=holdfast-shadow-stack,holdfast-verify | FileCheck %s --check-prefix=SHADOW
; RUN: %{statepoint} | %{opt} -passes=holdfast-statepoints,holdfast-verify | FileCheck %s --check-prefix=STATEPOINT
; RUN: %{arena} | %{opt} -passes=holdfast-arena-protect,holdfast-verify | FileCheck %s --check-prefix=ARENA
; RUN: %{shadow-r15} | %{llc} | FileCheck %s --check-prefix=SHADOW-ASM
; RUN: %{statepoint} | %{llc} | FileCheck %s --check-prefix=STATEPOINT-ASM
; RUN: %{arena} | %{llc} | FileCheck %s --check-prefix=ARENA-ASM
; RUN: %{execute}

define CC ptr addrspace(1) @hold(ptr "holdfast-state" %state, ptr addrspace(1) %kept, ptr addrspace(1) %dead) noinline GC {
  call void @print_digest(ptr addrspace(1) %dead)
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %dead, ptr addrspace(1) %kept) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 1, i32 1)
  ret ptr addrspace(1) %moved
}

; SHADOW-LABEL: @hold(
; SHADOW-NOT:   alloca
; SHADOW:       icmp ugt ptr %{{.*}}, %roots.end
; SHADOW:       (i64 -8, ptr addrspace(1) %kept) {{.*}} !holdfast.root
; SHADOW-NOT:   %dead
; SHADOW:       call void @collect()
; SHADOW-NEXT:  %kept.reload = {{.*}}(i64 -8)
; SHADOW:       ret ptr addrspace(1) %kept.reload

; SHADOW-ASM-LABEL: hold:
; SHADOW-ASM:       leaq 8(%r15), %[[TOP:r..]]
; SHADOW-ASM:       holdfast_root_end
; SHADOW-ASM:       ja [[OVERFLOW:.LBB0_.]]
; SHADOW-ASM:       movq %[[TOP]], %r15
; SHADOW-ASM:       movq %r{{..}}, -8(%r15)
; SHADOW-ASM:       callq collect
; SHADOW-ASM:       movq -8(%r15), %rax
; SHADOW-ASM:       leaq -8(%r15), %r15
; SHADOW-ASM:       retq
; SHADOW-ASM-NEXT:  [[OVERFLOW]]:
; SHADOW-ASM:       callq holdfast_root_overflow

; STATEPOINT-LABEL: @hold(
; STATEPOINT-NOT:   alloca
; STATEPOINT:       gc.statepoint{{.*}} @collect, {{.*}} "gc-live"(ptr addrspace(1) %kept) ]
; STATEPOINT-NEXT:  %kept.relocated = call {{.*}}gc.relocate
; STATEPOINT-NEXT:  ret ptr addrspace(1) %kept.relocated

; The table's first site has one run, of one slot.
; STATEPOINT-ASM-LABEL: hold:
; STATEPOINT-ASM:       movq %r{{..}}, [[SLOT:-[0-9]+]](%rbp)
; STATEPOINT-ASM-NEXT:  callq collect
; STATEPOINT-ASM-NEXT:  [[SITE:.Ltmp[0-9]+]]:
; STATEPOINT-ASM-NEXT:  movq [[SLOT]](%rbp), %rax
; STATEPOINT-ASM-LABEL: holdfast.stack_map:
; STATEPOINT-ASM:       .long [[SITE]]-holdfast.stack_map
; STATEPOINT-ASM-NEXT:  .long 1
; STATEPOINT-ASM-NEXT:  .long
; STATEPOINT-ASM-NEXT:  .long 1
; STATEPOINT-ASM-NOT:   .llvm_stackmaps

; The frame is one slot and the spare one. An immediate is stored as null.
; ARENA-LABEL: @hold(
; ARENA-NOT:   alloca
; ARENA:       %[[TOP:.*]] = add i32 %arena.index, 2
; ARENA:       %[[ENTRY:.*]] = select i1 %{{.*}}, ptr addrspace(1) %kept, ptr addrspace(1) null
; ARENA:       store ptr addrspace(1) %[[ENTRY]], {{.*}} !holdfast.root
; ARENA:       call void @collect()
; ARENA-NEXT:  sub i32 %[[TOP]], 2
; ARENA:       ret ptr addrspace(1) %kept

; ARENA-ASM-LABEL: hold:
; ARENA-ASM:       movl 228(%[[STATE:r.*]]), %[[INDEX:e..]]
; ARENA-ASM-NEXT:  addl $2, %[[INDEX]]
; ARENA-ASM-NEXT:  cmpl 224(%[[STATE]]), %[[INDEX]]
; ARENA-ASM:       testb $7,
; ARENA-ASM:       movq %r{{..}}, -16(%r{{..}},%r{{..}},8)
; ARENA-ASM:       callq collect
; ARENA-ASM-NEXT:  addl $-2, %[[INDEX]]
; ARENA-ASM-NEXT:  movl %[[INDEX]], 228(%[[STATE]])

; PRINTS: 2 1 1
define CC void @holds_only_what_is_live(ptr "holdfast-state" %state) GC {
  %a = call ptr addrspace(1) @allocate(i64 1)
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(ptr addrspace(1) (i64)) @allocate, i32 1, i32 0, i64 2, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a) ]
  %b = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %token)
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  %result = call CC ptr addrspace(1) @hold(ptr %state, ptr addrspace(1) %moved, ptr addrspace(1) %b)
  call void @print_digest(ptr addrspace(1) %result)
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  ret void
}

; Only the statepoint says which object %field points into.
define CC i64 @read_later(ptr "holdfast-state" %state, ptr addrspace(1) %base, ptr %place) noinline GC {
  %field = load ptr addrspace(1), ptr %place
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %field) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)
  %word = load i64, ptr addrspace(1) %moved
  ret i64 %word
}

@interior = internal global ptr addrspace(1) null

; PRINTS: 5
define CC void @base_and_derived(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 3)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store i64 5, ptr addrspace(1) %field
  store volatile ptr addrspace(1) %field, ptr @interior
  %word = call CC i64 @read_later(ptr %state, ptr addrspace(1) %object, ptr @interior)
  call void @print(i64 %word)
  ret void
}

; PRINTS: 4
define CC void @relocated_at_a_landing_pad(ptr "holdfast-state" %state) GC personality ptr @__gxx_personality_v0 {
entry:
  %object = call ptr addrspace(1) @allocate(i64 4)
  %token = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (i64)) @collect_and_throw_if, i32 1, i32 0, i64 1, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object) ]
      to label %done unwind label %pad
pad:
  %thrown = landingpad token catch ptr null
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %thrown, i32 0, i32 0)
  call void @print_digest(ptr addrspace(1) %moved)
  ret void
done:
  ret void
}
