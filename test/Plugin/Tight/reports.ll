; The printer and the remarks say which value is rooted, across what, and why.
;
; RUN: %{shadow} | %{opt} -passes='print<holdfast-roots>' -disable-output 2>&1 | FileCheck %s
; RUN: %{statepoint} | %{opt} -passes='print<holdfast-roots>' -disable-output 2>&1 | FileCheck %s --check-prefix=MAP
; RUN: %{shadow} | %{opt} -passes=holdfast-lower -pass-remarks=holdfast-roots -disable-output 2>&1 | FileCheck %s --check-prefix=REMARK
; RUN: %{shadow} | %{llc} -pass-remarks-output=%t.yaml -o /dev/null
; RUN: FileCheck %s --check-prefix=YAML < %t.yaml

; CHECK:      Roots of @report (holdfast-shadow, 1 slot)
; CHECK-NEXT:   across @allocate in %entry:
; CHECK-NEXT:     %kept in slot 0, because it is used by the ret in %entry
; CHECK-NEXT:   across @collect in %entry:
; CHECK-NEXT:     %kept in a spill slot, because it is used by the ret in %entry
; CHECK-NEXT:     %new in a spill slot, because it is passed to @print_digest in %entry

; MAP: %kept in the stack map, because it is used by the ret in %entry

; REMARK: remark: {{.*}} %kept is rooted in slot 0 across @allocate, because it is used by the ret in %entry

; YAML:      Pass: holdfast-roots
; YAML-NEXT: Name: Rooted
; YAML:      - Value: '%kept'
; YAML:      - Callee: '@allocate'
define ptr addrspace(1) @report(ptr addrspace(1) %kept) GC {
entry:
  %new = call ptr addrspace(1) @allocate(i64 1)
  call void @collect() cold
  call void @print_digest(ptr addrspace(1) %new)
  ret ptr addrspace(1) %kept
}
