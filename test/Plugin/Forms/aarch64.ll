; Each lowering's assembly for AArch64, with ELF and with Mach-O. The suite for
; that processor executes the other tests.
;
; DEFINE: %{elf} = %{llc} -mtriple=aarch64-linux-gnu 2>&1
; DEFINE: %{macho} = %{llc} -mtriple=arm64-apple-macosx
; RUN: %{shadow-r15} | %{elf} | FileCheck %s --check-prefix=REGISTER --implicit-check-not=warning
; RUN: %{shadow-r15} | %{macho} | FileCheck %s --check-prefix=REGISTER
; RUN: %{shadow} | %{elf} | FileCheck %s --check-prefix=VARIABLE
; RUN: %{shadow} | %{macho} | FileCheck %s --check-prefix=MACHO-VARIABLE
; RUN: %{statepoint} | %{elf} | FileCheck %s --check-prefix=STATEPOINT
; RUN: %{statepoint} | %{macho} | FileCheck %s --check-prefix=STATEPOINT
; RUN: %{arena} | %{elf} | FileCheck %s --check-prefix=ARENA
; RUN: %{arena} | %{macho} | FileCheck %s --check-prefix=ARENA
;
; RUN: %{shadow-r15} | %{macho} -filetype=obj -o %t.o
; RUN: %{statepoint} | %{macho} -filetype=obj -o %t.o

; REGISTER-LABEL: keep:
; REGISTER:       add [[TOP:x[0-9]+]], x28, #8
; REGISTER:       mov x28, [[TOP]]
; REGISTER:       stur x1, [x28, #-8]
; REGISTER:       bl {{_?}}collect
; REGISTER:       ldur x0, [x28, #-8]
; REGISTER:       sub x28, x28, #8

; VARIABLE-LABEL: keep:
; VARIABLE:       :gottprel:holdfast_root_top
; VARIABLE:       bl collect

; MACHO-VARIABLE-LABEL: _keep:
; MACHO-VARIABLE:       _holdfast_root_top@TLVPPAGE
; MACHO-VARIABLE:       bl _collect

; The table has the slot's distance from the frame pointer.
; STATEPOINT-LABEL: keep:
; STATEPOINT:       add x29, sp, #16
; STATEPOINT:       str x1, [sp, #8]
; STATEPOINT-NEXT:  bl {{_?}}collect
; STATEPOINT-NEXT:  [[RETURN:.?Ltmp[0-9]+]]:
; STATEPOINT:       ldr x0, [sp, #8]
; STATEPOINT:       {{word|long}} [[RETURN]]-{{_?}}holdfast.stack_map
; STATEPOINT-NEXT:  {{word|long}} 1
; STATEPOINT-NEXT:  {{word|long}} -8
; STATEPOINT-NEXT:  {{word|long}} 1
; STATEPOINT-NEXT:  {{word|long}} 17

; ARENA-LABEL: keep:
; ARENA:       [x0, #22{{[48]}}]
; ARENA:       bl {{_?}}collect
; ARENA:       str w{{[0-9]+}}, [x{{[0-9]+}}, #228]
define CC ptr addrspace(1) @keep(ptr "holdfast-state" %state, ptr addrspace(1) %object) GC {
  call void @collect()
  ret ptr addrspace(1) %object
}

; LLVM makes no tail calls in graalcc itself on this processor.
; REGISTER-LABEL: jump:
; REGISTER:       {{[[:space:]]}}b {{_?}}keep
define CC ptr addrspace(1) @jump(ptr "holdfast-state" %state, ptr addrspace(1) %object) GC {
  %result = musttail call CC ptr addrspace(1) @keep(ptr %state, ptr addrspace(1) %object)
  ret ptr addrspace(1) %result
}

; A caller that has the top in the variable gets its own x28 back.
; REGISTER-LABEL: holdfast.enter:
; REGISTER:       .cfi_offset w28
; REGISTER:       mov x28, x
; REGISTER:       blr
define void @enter(ptr "holdfast-state" %state) GC {
  call CC ptr addrspace(1) @keep(ptr %state, ptr addrspace(1) null)
  ret void
}
