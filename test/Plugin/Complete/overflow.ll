; A frame that does not fit in the root area stops the program with a message.
;
; RUN: %{shadow} | %{llc} -mtriple=%{target-triple} -filetype=obj -o %t.o
; RUN: %{target-cxx} -x c %{inputs}/heap.c -x none %t.o %{target-roots} -o %t
; RUN: not --crash %{target-run} %t 2>&1 | FileCheck %s

; CHECK: holdfast: root stack overflow

declare i32 @holdfast_attach_thread(i64)

define ptr addrspace(1) @endless(ptr addrspace(1) %kept) GC {
  call void @collect()
  call ptr addrspace(1) @endless(ptr addrspace(1) %kept)
  ret ptr addrspace(1) %kept
}

define i32 @main() {
  call i32 @holdfast_attach_thread(i64 800)
  call ptr addrspace(1) @endless(ptr addrspace(1) null)
  ret i32 0
}
