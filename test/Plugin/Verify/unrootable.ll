; A reference that nothing can root is refused, at every level.
;
; RUN: split-file %s %t
; RUN: not %{llc} %t/refused.ll -o - 2>&1 | FileCheck %t/refused.ll
; RUN: %{opt} -O2 %t/refused.ll | not %{llc} -o - 2>&1 | FileCheck %t/refused.ll
; RUN: sed s/-shadow/-statepoint/ %t/refused.ll | %{opt} -Os | not %{llc} -o - 2>&1 | FileCheck %t/refused.ll
; RUN: sed s/-shadow/-arena/ %t/refused.ll | %{opt} -O3 | not %{llc} -o - 2>&1 | FileCheck %t/refused.ll
; RUN: not %{llc} %t/early.ll -o - 2>&1 | FileCheck %t/early.ll
; RUN: not %{opt} -O2 %t/early.ll 2>&1 | FileCheck %t/early.ll
; RUN: not %{llc} %t/card.ll -o - 2>&1 | FileCheck %t/card.ll
; RUN: not %{llc} %t/indirect.ll -o - 2>&1 | FileCheck %t/indirect.ll
; RUN: sed s/-statepoint/-shadow/ %t/indirect.ll | not %{llc} -o - 2>&1 | FileCheck %t/indirect.ll
; RUN: %{llc} %t/accepted.ll -o - | FileCheck %t/accepted.ll

;--- refused.ll
declare ptr addrspace(1) @allocate(i64)
declare void @collect()

; CHECK:      in function 'takes_varargs': a reference in varargs is not rooted
; CHECK-NEXT: va_arg
define ptr addrspace(1) @takes_varargs(ptr "holdfast-state" %state, ...) noinline gc "holdfast-shadow" {
  %list = alloca [3 x i64], align 16
  call void @llvm.va_start(ptr %list)
  call void @collect()
  %object = va_arg ptr %list, ptr addrspace(1)
  ret ptr addrspace(1) %object
}

; CHECK:      in function 'passes_varargs': a reference in varargs is not rooted
; CHECK-NEXT: @takes_varargs(
define void @passes_varargs(ptr "holdfast-state" %state, ptr addrspace(1) %object) gc "holdfast-shadow" {
  call ptr addrspace(1) (ptr, ...) @takes_varargs(ptr %state, ptr addrspace(1) %object)
  ret void
}

; CHECK:      in function 'no_strategy': a reference is live across this call, but the function has no gc strategy
; CHECK-NEXT: @allocate(i64 2)
define ptr addrspace(1) @no_strategy(ptr addrspace(1) %child) {
  %parent = call ptr addrspace(1) @allocate(i64 2)
  store ptr addrspace(1) %child, ptr addrspace(1) %parent
  ret ptr addrspace(1) %parent
}

; CHECK:      in function 'bytes_read_as_reference': a reference is stored in an alloca whose type holds none
; CHECK-NEXT: llvm.memcpy
define ptr addrspace(1) @bytes_read_as_reference(ptr "holdfast-state" %state, ptr %from, i64 %size) gc "holdfast-shadow" {
  %bytes = alloca [16 x i8]
  call void @llvm.memcpy(ptr %bytes, ptr %from, i64 %size, i1 false)
  call void @collect()
  %object = load ptr addrspace(1), ptr %bytes
  ret ptr addrspace(1) %object
}

;--- early.ll
; CHECK:      in function 'object_on_stack': an alloca cannot be in the address space of references
; CHECK-NEXT: %object = alloca
define void @object_on_stack() gc "holdfast-shadow" {
  %object = alloca { i64, ptr addrspace(1) }, addrspace(1)
  ret void
}

; This is what holdfast-prepare's mark looks like once a pass has lost the type.
; CHECK:      in function 'retyped': a pass has changed the type of an alloca that holds references
; CHECK-NEXT: @holdfast.pin(ptr %bytes)
declare void @holdfast.pin(ptr)

define void @retyped() gc "holdfast-shadow" {
  %bytes = alloca [16 x i8]
  call void @holdfast.pin(ptr %bytes)
  ret void
}

;--- card.ll
declare void @collect()

; A number that goes round a loop cannot be computed again.
; CHECK:      in function 'walks_cards': this address was made from a reference before a safepoint
; CHECK-NEXT: getelementptr
define void @walks_cards(ptr %table, ptr addrspace(1) %object) gc "holdfast-shadow" {
entry:
  %word = ptrtoint ptr addrspace(1) %object to i64
  %first = lshr i64 %word, 9
  br label %loop
loop:
  %card = phi i64 [ %first, %entry ], [ %next, %loop ]
  call void @collect()
  %place = getelementptr i8, ptr %table, i64 %card
  store i8 1, ptr %place
  %next = add i64 %card, 1
  br label %loop
}

;--- indirect.ll
declare void @collect()

define i64 @address_of(ptr addrspace(1) %object) {
  %word = ptrtoint ptr addrspace(1) %object to i64
  ret i64 %word
}

; Nor can one that comes from a call, or lies in memory.
; CHECK:      in function 'mark': this address was made from a reference before a safepoint
; CHECK-NEXT: getelementptr
define void @mark(ptr %table, i64 %word) {
  %card = lshr i64 %word, 9
  %place = getelementptr i8, ptr %table, i64 %card
  store i8 1, ptr %place
  ret void
}

define void @marks_late(ptr %table, ptr addrspace(1) %object) gc "holdfast-statepoint" {
  %variable = alloca i64
  %word = call i64 @address_of(ptr addrspace(1) %object)
  store volatile i64 %word, ptr %variable
  call void @collect()
  %old = load volatile i64, ptr %variable
  call void @mark(ptr %table, i64 %old)
  ret void
}

;--- accepted.ll
declare void @collect()
declare void @takes(ptr addrspace(1))
declare void @log(i32, ...) "gc-leaf-function"

; CHECK: hands_on:
define void @hands_on(ptr %from) {
  %variable = alloca { i64, ptr addrspace(1) }
  call void @collect()
  call void @llvm.memcpy(ptr %variable, ptr %from, i64 16, i1 false)
  %field = getelementptr i8, ptr %variable, i64 8
  %object = load ptr addrspace(1), ptr %field
  call void @takes(ptr addrspace(1) %object)
  %number = load i64, ptr %variable
  store i64 %number, ptr %from
  ret void
}

; CHECK: varargs_of_a_leaf:
define void @varargs_of_a_leaf(ptr addrspace(1) %object) gc "holdfast-shadow" {
  call void @collect()
  call void (i32, ...) @log(i32 1, ptr addrspace(1) %object)
  ret void
}
