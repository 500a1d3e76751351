; Frames whose layout is unusual. Their roots are found on every processor.
;
; RUN: %{execute}

define internal CC i64 @ten_arguments(ptr "holdfast-state" %state, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i, i64 %j) noinline GC {
  %object = call ptr addrspace(1) @allocate(i64 %j)
  call void @collect()
  %digest = call i64 @digest(ptr addrspace(1) %object)
  %sum = add i64 %digest, %i
  ret i64 %sum
}

@callee = global ptr @ten_arguments

; PRINTS: 19 5
define CC void @arguments_on_the_stack(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 5)
  %callee = load volatile ptr, ptr @callee
  %sum = call CC i64 %callee(ptr %state, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10)
  call void @print(i64 %sum)
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; PRINTS: 19 5
define CC void @dynamic_and_large(ptr "holdfast-state" %state) GC {
  %large = alloca [1000 x i8]
  %size = call i64 @opaque(i64 100)
  %dynamic = alloca i8, i64 %size
  call void asm sideeffect "", "r,r"(ptr %large, ptr %dynamic)
  %object = call ptr addrspace(1) @allocate(i64 5)
  %callee = load volatile ptr, ptr @callee
  %sum = call CC i64 %callee(ptr %state, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10)
  call void @print(i64 %sum)
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; PRINTS: 19 5 6
define CC void @over_aligned(ptr "holdfast-state" %state) GC {
  %aligned = alloca i8, align 256
  call void asm sideeffect "", "r"(ptr %aligned)
  %object = call ptr addrspace(1) @allocate(i64 6)
  call CC void @arguments_on_the_stack(ptr %state) noinline
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

; More slots than a short offset reaches.
; PRINTS: 1 39
define CC void @many_slots(ptr "holdfast-state" %state) GC {
  %o0 = call ptr addrspace(1) @allocate(i64 0)
  %o1 = call ptr addrspace(1) @allocate(i64 1)
  %o2 = call ptr addrspace(1) @allocate(i64 2)
  %o3 = call ptr addrspace(1) @allocate(i64 3)
  %o4 = call ptr addrspace(1) @allocate(i64 4)
  %o5 = call ptr addrspace(1) @allocate(i64 5)
  %o6 = call ptr addrspace(1) @allocate(i64 6)
  %o7 = call ptr addrspace(1) @allocate(i64 7)
  %o8 = call ptr addrspace(1) @allocate(i64 8)
  %o9 = call ptr addrspace(1) @allocate(i64 9)
  %o10 = call ptr addrspace(1) @allocate(i64 10)
  %o11 = call ptr addrspace(1) @allocate(i64 11)
  %o12 = call ptr addrspace(1) @allocate(i64 12)
  %o13 = call ptr addrspace(1) @allocate(i64 13)
  %o14 = call ptr addrspace(1) @allocate(i64 14)
  %o15 = call ptr addrspace(1) @allocate(i64 15)
  %o16 = call ptr addrspace(1) @allocate(i64 16)
  %o17 = call ptr addrspace(1) @allocate(i64 17)
  %o18 = call ptr addrspace(1) @allocate(i64 18)
  %o19 = call ptr addrspace(1) @allocate(i64 19)
  %o20 = call ptr addrspace(1) @allocate(i64 20)
  %o21 = call ptr addrspace(1) @allocate(i64 21)
  %o22 = call ptr addrspace(1) @allocate(i64 22)
  %o23 = call ptr addrspace(1) @allocate(i64 23)
  %o24 = call ptr addrspace(1) @allocate(i64 24)
  %o25 = call ptr addrspace(1) @allocate(i64 25)
  %o26 = call ptr addrspace(1) @allocate(i64 26)
  %o27 = call ptr addrspace(1) @allocate(i64 27)
  %o28 = call ptr addrspace(1) @allocate(i64 28)
  %o29 = call ptr addrspace(1) @allocate(i64 29)
  %o30 = call ptr addrspace(1) @allocate(i64 30)
  %o31 = call ptr addrspace(1) @allocate(i64 31)
  %o32 = call ptr addrspace(1) @allocate(i64 32)
  %o33 = call ptr addrspace(1) @allocate(i64 33)
  %o34 = call ptr addrspace(1) @allocate(i64 34)
  %o35 = call ptr addrspace(1) @allocate(i64 35)
  %o36 = call ptr addrspace(1) @allocate(i64 36)
  %o37 = call ptr addrspace(1) @allocate(i64 37)
  %o38 = call ptr addrspace(1) @allocate(i64 38)
  %o39 = call ptr addrspace(1) @allocate(i64 39)
  call void @holdfast.keep_alive(ptr addrspace(1) %o0)
  call void @holdfast.keep_alive(ptr addrspace(1) %o2)
  call void @holdfast.keep_alive(ptr addrspace(1) %o3)
  call void @holdfast.keep_alive(ptr addrspace(1) %o4)
  call void @holdfast.keep_alive(ptr addrspace(1) %o5)
  call void @holdfast.keep_alive(ptr addrspace(1) %o6)
  call void @holdfast.keep_alive(ptr addrspace(1) %o7)
  call void @holdfast.keep_alive(ptr addrspace(1) %o8)
  call void @holdfast.keep_alive(ptr addrspace(1) %o9)
  call void @holdfast.keep_alive(ptr addrspace(1) %o10)
  call void @holdfast.keep_alive(ptr addrspace(1) %o11)
  call void @holdfast.keep_alive(ptr addrspace(1) %o12)
  call void @holdfast.keep_alive(ptr addrspace(1) %o13)
  call void @holdfast.keep_alive(ptr addrspace(1) %o14)
  call void @holdfast.keep_alive(ptr addrspace(1) %o15)
  call void @holdfast.keep_alive(ptr addrspace(1) %o16)
  call void @holdfast.keep_alive(ptr addrspace(1) %o17)
  call void @holdfast.keep_alive(ptr addrspace(1) %o18)
  call void @holdfast.keep_alive(ptr addrspace(1) %o19)
  call void @holdfast.keep_alive(ptr addrspace(1) %o20)
  call void @holdfast.keep_alive(ptr addrspace(1) %o21)
  call void @holdfast.keep_alive(ptr addrspace(1) %o22)
  call void @holdfast.keep_alive(ptr addrspace(1) %o23)
  call void @holdfast.keep_alive(ptr addrspace(1) %o24)
  call void @holdfast.keep_alive(ptr addrspace(1) %o25)
  call void @holdfast.keep_alive(ptr addrspace(1) %o26)
  call void @holdfast.keep_alive(ptr addrspace(1) %o27)
  call void @holdfast.keep_alive(ptr addrspace(1) %o28)
  call void @holdfast.keep_alive(ptr addrspace(1) %o29)
  call void @holdfast.keep_alive(ptr addrspace(1) %o30)
  call void @holdfast.keep_alive(ptr addrspace(1) %o31)
  call void @holdfast.keep_alive(ptr addrspace(1) %o32)
  call void @holdfast.keep_alive(ptr addrspace(1) %o33)
  call void @holdfast.keep_alive(ptr addrspace(1) %o34)
  call void @holdfast.keep_alive(ptr addrspace(1) %o35)
  call void @holdfast.keep_alive(ptr addrspace(1) %o36)
  call void @holdfast.keep_alive(ptr addrspace(1) %o37)
  call void @holdfast.keep_alive(ptr addrspace(1) %o38)
  call void @print_digest(ptr addrspace(1) %o1)
  call void @print_digest(ptr addrspace(1) %o39)
  ret void
}
