; Tail calls stay tail calls, and roots survive calls of every shape.
;
; RUN: %{shadow-r15} | %{llc} | FileCheck %s
; RUN: %{statepoint} | %{llc} | FileCheck %s
; RUN: %{arena} | %{llc} | FileCheck %s
; RUN: %{execute}

; CHECK-LABEL: must_tail:
; CHECK: jmp must_tail
define CC void @must_tail(ptr "holdfast-state" %state, ptr addrspace(1) %object, i64 %n) GC {
entry:
  call void @collect()
  %last = icmp eq i64 %n, 0
  br i1 %last, label %done, label %again
again:
  %next = sub i64 %n, 1
  musttail call CC void @must_tail(ptr "holdfast-state" %state, ptr addrspace(1) %object, i64 %next)
  ret void
done:
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; PRINTS: 1
define CC void @many_tail_calls(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 1)
  call CC void @must_tail(ptr %state, ptr addrspace(1) %object, i64 1000)
  ret void
}

; In tailcc, `tail` is a guarantee too, even where an alloca keeps the frame.
; CHECK-LABEL: guaranteed:
; CHECK: jmp target
define tailcc i64 @guaranteed(ptr "holdfast-state" %state, ptr addrspace(1) %object) noinline GC {
  %variable = alloca ptr addrspace(1)
  store ptr addrspace(1) %object, ptr %variable
  %digest = call i64 @collect_and_load(ptr %variable)
  %result = tail call tailcc i64 @target(ptr %state, ptr addrspace(1) %object, i64 %digest)
  ret i64 %result
}

define tailcc i64 @target(ptr "holdfast-state" %state, ptr addrspace(1) %object, i64 %sum) noinline GC {
  %digest = call i64 @collect_and_digest(ptr addrspace(1) %object)
  %result = add i64 %sum, %digest
  ret i64 %result
}

; PRINTS: 4
define CC void @tail_convention(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 2)
  %result = call tailcc i64 @guaranteed(ptr %state, ptr addrspace(1) %object)
  call void @print(i64 %result)
  ret void
}

define CC i64 @inner(ptr "holdfast-state" %state, ptr addrspace(1) %object) noinline GC {
  call void @collect()
  %digest = call i64 @digest(ptr addrspace(1) %object)
  ret i64 %digest
}

define i64 @callback(ptr "holdfast-state" %state, ptr addrspace(1) %object) GC {
  %own = call ptr addrspace(1) @allocate(i64 10)
  %first = call CC i64 @inner(ptr %state, ptr addrspace(1) %object)
  %second = call i64 @digest(ptr addrspace(1) %own)
  %sum = add i64 %first, %second
  ret i64 %sum
}

; There are roots on both sides of a C function's frame.
; PRINTS: 13 3
define CC void @callback_from_c(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 3)
  %result = call i64 @call_back(ptr @callback, ptr addrspace(1) %object)
  call void @print(i64 %result)
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; PRINTS: 9 4
define CC void @variadic(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 4)
  %result = call i64 (i32, ...) @collect_variadic(i32 1, double 8.0)
  call void @print(i64 %result)
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

define CC void @takes_ten(ptr "holdfast-state" %state, i64, i64, i64, i64, i64, i64, i64, ptr addrspace(1) %a, ptr addrspace(1) %b) noinline GC {
  call void @collect()
  call void @print_digest(ptr addrspace(1) %a)
  call void @print_digest(ptr addrspace(1) %b)
  ret void
}

; PRINTS: 5 6 5
define CC void @arguments_on_the_stack(ptr "holdfast-state" %state) GC {
  %a = call ptr addrspace(1) @allocate(i64 5)
  %b = call ptr addrspace(1) @allocate(i64 6)
  call CC void @takes_ten(ptr %state, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @print_digest(ptr addrspace(1) %a)
  ret void
}

; PRINTS: 7
define CC void @inline_assembly(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 7)
  call void asm sideeffect "nop", ""()
  call void @collect()
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; This is too large to be returned in registers.
%wide = type { i64, i64, i64, i64, ptr addrspace(1), double }
define CC %wide @gives_wide(ptr "holdfast-state" %state, ptr addrspace(1) %object) noinline GC {
  call void @collect()
  %result = insertvalue %wide zeroinitializer, ptr addrspace(1) %object, 4
  ret %wide %result
}

; PRINTS: 8 8
define CC void @wide_result(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 8)
  %result = call CC %wide @gives_wide(ptr %state, ptr addrspace(1) %object)
  %again = extractvalue %wide %result, 4
  call void @print_digest(ptr addrspace(1) %again)
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

define CC void @gives_sret(ptr sret(%wide) %out, ptr "holdfast-state" %state, ptr addrspace(1) %object) noinline GC {
  call void @collect()
  %result = insertvalue %wide zeroinitializer, ptr addrspace(1) %object, 4
  store %wide %result, ptr %out
  call void @collect()
  ret void
}

; PRINTS: 9
define CC void @result_in_memory(ptr "holdfast-state" %state) GC {
  %out = alloca %wide
  %object = call ptr addrspace(1) @allocate(i64 9)
  call CC void @gives_sret(ptr sret(%wide) %out, ptr %state, ptr addrspace(1) %object)
  %place = getelementptr %wide, ptr %out, i64 0, i32 4
  %again = load ptr addrspace(1), ptr %place
  call void @print_digest(ptr addrspace(1) %again)
  ret void
}

define ptr addrspace(1) @second_of(ptr addrspace(1) %first, ptr addrspace(1) %second) noinline GC {
  ret ptr addrspace(1) %second
}

; With fixed homes this callee pushes a frame, though it never collects, so it
; must be given the top.
; PRINTS: 4
define CC void @callee_that_never_collects(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 4)
  %same = call CC ptr addrspace(1) @after_a_call(ptr %state, ptr addrspace(1) %object)
  call void @print_digest(ptr addrspace(1) %same)
  ret void
}

define CC ptr addrspace(1) @after_a_call(ptr "holdfast-state" %state, ptr addrspace(1) %object) noinline GC {
  %nothing = call ptr addrspace(1) @second_of(ptr addrspace(1) null, ptr addrspace(1) null)
  call void @collect()
  ret ptr addrspace(1) %object
}
