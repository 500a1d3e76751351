; Calls that LLVM would get wrong by itself.
;
; RUN: %{execute} --every-level
; RUN: %{shadow} | %{opt} -passes='default<O2>,holdfast-lower' | FileCheck %s
; CHECK-NOT: disable-tail-calls

define void @code(ptr "holdfast-state" %state, ptr addrspace(1) %environment) noinline GC {
  call void @collect()
  call void @print_digest(ptr addrspace(1) %environment)
  ret void
}

define { ptr addrspace(1), ptr } @make_closure(ptr "holdfast-state" %state, ptr %code) noinline GC {
  %environment = call ptr addrspace(1) @allocate(i64 9)
  %half = insertvalue { ptr addrspace(1), ptr } poison, ptr addrspace(1) %environment, 0
  %closure = insertvalue { ptr addrspace(1), ptr } %half, ptr %code, 1
  ret { ptr addrspace(1), ptr } %closure
}

define void @apply(ptr "holdfast-state" %state, { ptr addrspace(1), ptr } %closure) noinline GC {
  %environment = extractvalue { ptr addrspace(1), ptr } %closure, 0
  %code = extractvalue { ptr addrspace(1), ptr } %closure, 1
  call void %code(ptr %state, ptr addrspace(1) %environment)
  call void @print(i64 0)
  ret void
}

; A statepoint's callee would be the closure's first member.
; PRINTS: 9 0 9 0
define CC void @callee_from_a_struct(ptr "holdfast-state" %state) GC {
  %closure = call { ptr addrspace(1), ptr } @make_closure(ptr %state, ptr @code)
  call void @apply(ptr %state, { ptr addrspace(1), ptr } %closure)
  %other = call { ptr addrspace(1), ptr } @make_closure(ptr %state, ptr @code)
  %environment = extractvalue { ptr addrspace(1), ptr } %other, 0
  %code = extractvalue { ptr addrspace(1), ptr } %other, 1
  call void %code(ptr %state, ptr addrspace(1) %environment)
  call void @print(i64 0)
  ret void
}

; PRINTS: 102 1
define CC void @barriers(ptr "holdfast-state" %state) GC {
  %child = call ptr addrspace(1) @allocate(i64 1)
  %parent = call ptr addrspace(1) @allocate(i64 2)
  %plain.child = addrspacecast ptr addrspace(1) %child to ptr
  %plain.parent = addrspacecast ptr addrspace(1) %parent to ptr
  %field = getelementptr i8, ptr %plain.parent, i64 8
  call void @llvm.gcwrite(ptr %plain.child, ptr %plain.parent, ptr %field)
  %read = call ptr @llvm.gcread(ptr %plain.parent, ptr %field)
  call void @collect()
  call void @print_digest(ptr addrspace(1) %parent)
  call void @print_plain(ptr %read)
  ret void
}

define CC i64 @finish(ptr "holdfast-state" %state, ptr addrspace(1) %object, i64 %depth) noinline GC {
  call void @collect()
  %digest = call i64 @digest(ptr addrspace(1) %object)
  ret i64 %digest
}

; Making a loop of the recursion would put an addition after the musttail call.
define CC i64 @descend(ptr "holdfast-state" %state, ptr addrspace(1) %object, i64 %depth) noinline GC {
entry:
  %arrived = icmp eq i64 %depth, 0
  br i1 %arrived, label %bottom, label %deeper
bottom:
  %digest = musttail call CC i64 @finish(ptr "holdfast-state" %state, ptr addrspace(1) %object, i64 0)
  ret i64 %digest
deeper:
  %less = sub i64 %depth, 1
  %below = call CC i64 @descend(ptr %state, ptr addrspace(1) %object, i64 %less)
  %sum = add i64 %below, %depth
  ret i64 %sum
}

; PRINTS: 16
define CC void @musttail_beside_recursion(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 10)
  %depth = call i64 @opaque(i64 3)
  %sum = call CC i64 @descend(ptr %state, ptr addrspace(1) %object, i64 %depth)
  call void @print(i64 %sum)
  ret void
}
