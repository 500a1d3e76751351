; References as SSA values, in each lowering.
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
  call void @collect()
  ret ptr addrspace(1) %kept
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
  %b = call ptr addrspace(1) @allocate(i64 2)
  %result = call CC ptr addrspace(1) @hold(ptr %state, ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @print_digest(ptr addrspace(1) %result)
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  ret void
}
