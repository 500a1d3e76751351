; IR that cannot be lowered gets a diagnostic with the function and instruction.
;
; RUN: split-file %s %t
; RUN: not %{llc} %t/contract.ll -o %t/contract.s 2>&1 | FileCheck %t/contract.ll
; RUN: not test -s %t/contract.s
; RUN: not %{opt} -passes='default<O2>' %t/contract.ll 2>&1 | FileCheck %t/contract.ll
; RUN: not %{opt} -passes=holdfast-lower %t/lowering.ll 2>&1 | FileCheck %t/lowering.ll
; RUN: not %{opt} -passes=holdfast-prepare %t/barriers.ll 2>&1 | FileCheck %t/barriers.ll
; RUN: not %{opt} -passes=holdfast-lower %t/module.ll 2>&1 | FileCheck %t/module.ll
; RUN: not %{opt} -passes=holdfast-lower %t/windows.ll 2>&1 | FileCheck %t/windows.ll
; RUN: not %{opt} -passes=holdfast-verify %t/hidden.ll 2>&1 | FileCheck %t/hidden.ll

; llc -load makes the strategies known but does not run the plugin.
; RUN: not llc -load %{plugin} %t/hidden.ll -o - 2>&1 | FileCheck %s --check-prefix=LOAD
; LOAD: roots have not been placed: use --load-pass-plugin

;--- contract.ll
target triple = "x86_64-pc-linux-gnu"

declare void @collect()
declare i32 @__CxxFrameHandler3(...)
@layout = constant i32 0

; CHECK:      in function 'metadata': an arena has no place for llvm.gcroot's metadata
; CHECK-NEXT: call void @llvm.gcroot(ptr %slot, ptr @layout)
define void @metadata() gc "holdfast-arena" {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr @layout)
  ret void
}

; CHECK:      in function 'dynamic': an alloca that holds references must have a constant size
; CHECK-NEXT: %array = alloca
define void @dynamic(i64 %n) gc "holdfast-shadow" {
  %array = alloca ptr addrspace(1), i64 %n
  ret void
}

; CHECK:      in function 'funclets': exception handling with funclets is not supported
; CHECK-NEXT: cleanuppad
define void @funclets() gc "holdfast-arena" personality ptr @__CxxFrameHandler3 {
  invoke void @collect() to label %done unwind label %pad
pad:
  %token = cleanuppad within none []
  cleanupret from %token unwind to caller
done:
  ret void
}

; CHECK: in function 'moved': "holdfast-rooted" needs the arena
define void @moved(ptr addrspace(1) "holdfast-rooted" %object) gc "holdfast-shadow" {
  ret void
}

; CHECK: in function 'deopt': a statepoint with deopt or transition operands is not supported
define void @deopt() gc "holdfast-statepoint" {
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i32 1) ]
  ret void
}

; CHECK:      in function 'plain': the callee takes the root top in %r15
; CHECK-NEXT: call graalcc void @in_register()
define graalcc void @in_register() gc "holdfast-shadow" {
  call void @collect()
  ret void
}

define void @plain() {
  call graalcc void @in_register()
  ret void
}

;--- barriers.ll
declare void @remember(ptr)

; CHECK:      in function 'collects': a barrier may call only functions that never collect
; CHECK-NEXT: call void @remember
define void @collects(ptr %object, ptr %field, ptr %value) "holdfast-write-barrier" {
  call void @remember(ptr %field)
  ret void
}

; CHECK: the barrier 'short' must take an object, a field and a value
declare void @short(ptr, ptr) "holdfast-write-barrier"
; CHECK: the barrier 'misspelt' cannot be skipped for 'new'
declare ptr @misspelt(ptr, ptr) "holdfast-read-barrier"="new"

;--- lowering.ll
declare void @collect()
declare void @takes(ptr, ptr addrspace(1))
declare ptr @holdfast.root_top()

; CHECK:      in function 'stateless': this call may collect, but no parameter is marked "holdfast-state"
; CHECK-NEXT: call void @collect()
define void @stateless() gc "holdfast-arena" {
  call void @collect()
  ret void
}

; CHECK: in function 'tail': the callee of a musttail call must root its arguments
define void @tail(ptr "holdfast-state" %state, ptr addrspace(1) %object) gc "holdfast-arena" {
  musttail call void @takes(ptr %state, ptr addrspace(1) %object)
  ret void
}

; CHECK: in function 'top_escapes': holdfast.root_top may be used only as a call's argument
define ptr @top_escapes() gc "holdfast-shadow" {
  %top = call ptr @holdfast.root_top()
  ret ptr %top
}

; CHECK:      in function 'untyped': a reference is stored in an alloca whose type holds none
; CHECK-NEXT: store ptr addrspace(1) %object, ptr %bytes
define void @untyped(ptr addrspace(1) %object) gc "holdfast-shadow" {
  %bytes = alloca [8 x i8]
  store ptr addrspace(1) %object, ptr %bytes
  call void @takes(ptr %bytes, ptr addrspace(1) null)
  ret void
}

;--- module.ll
; CHECK: unknown module flag 'holdfast.empty_slot'
; CHECK: 'holdfast.box' must have the type ptr addrspace(1) (i64)
; CHECK: unknown operation 'holdfast.keepalive'
; CHECK: in function 'elsewhere': unsupported target 'riscv64-unknown-linux-gnu': it must be x86-64 or AArch64
target triple = "riscv64-unknown-linux-gnu"
declare ptr @holdfast.box(i64)
declare void @holdfast.keepalive(ptr addrspace(1))

define void @elsewhere() gc "holdfast-shadow" {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"holdfast.empty_slot", i64 1}

;--- windows.ll
; CHECK: in function 'walked': on Windows, roots can only be in mruby's arena
target triple = "x86_64-w64-mingw32"

define void @walked() gc "holdfast-shadow" {
  ret void
}

;--- hidden.ll
declare void @collect()

; CHECK: in function 'as_plain_member': %slice is used after a safepoint
define { ptr, i64 } @as_plain_member(ptr addrspace(1) %object) gc "holdfast-shadow" {
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  %slice = insertvalue { ptr, i64 } zeroinitializer, ptr %plain, 0
  call void @collect()
  ret { ptr, i64 } %slice
}

; CHECK: in function 'as_integer': %bits carries a reference across a safepoint as an integer
define ptr addrspace(1) @as_integer(ptr addrspace(1) %object) gc "holdfast-shadow" {
  %bits = ptrtoint ptr addrspace(1) %object to i64
  call void @collect()
  %again = inttoptr i64 %bits to ptr addrspace(1)
  ret ptr addrspace(1) %again
}
