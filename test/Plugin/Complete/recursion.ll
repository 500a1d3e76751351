; Recursion in the C convention moves to copies that have the top in the register,
; except where that would turn a jump into a call.
;
; RUN: %{execute} --only shadow
; RUN: %{shadow} | %{opt} -passes='default<O2>,holdfast-lower' | FileCheck %s --implicit-check-not=even.register

; CHECK: define internal graalcc {{.*}}@descend.register(
define i64 @descend(ptr %state, ptr addrspace(1) %parent) noinline GC {
entry:
  %level = call i64 @digest(ptr addrspace(1) %parent)
  %next = sub i64 %level, 1
  %child = call ptr addrspace(1) @allocate(i64 %next)
  switch i64 %level, label %direct [ i64 0, label %bottom
                                     i64 3, label %through.c ]
bottom:
  call void @collect_and_throw_if(i64 1)
  unreachable
direct:
  %near = call i64 @descend(ptr %state, ptr addrspace(1) %child)
  %own = call i64 @digest(ptr addrspace(1) %parent)
  %sum = add i64 %near, %own
  ret i64 %sum
through.c:
  %far = call i64 @call_back(ptr @catches, ptr addrspace(1) %child)
  %also = call i64 @digest(ptr addrspace(1) %parent)
  %total = add i64 %far, %also
  ret i64 %total
}

define i64 @catches(ptr %state, ptr addrspace(1) %object) GC personality ptr @__gxx_personality_v0 {
  %never = invoke i64 @descend(ptr %state, ptr addrspace(1) %object) to label %returned unwind label %caught
returned:
  ret i64 %never
caught:
  %exception = landingpad { ptr, i32 } catch ptr null
  %thrown = extractvalue { ptr, i32 } %exception, 0
  call ptr @__cxa_begin_catch(ptr %thrown)
  call void @__cxa_end_catch()
  call void @collect()
  %digest = call i64 @digest(ptr addrspace(1) %object)
  ret i64 %digest
}

; The copies call out to C and are called back, and an exception skips some.
; PRINTS: 20
define CC void @through_c_and_back(ptr %state) GC {
  %top = call ptr addrspace(1) @allocate(i64 6)
  %sum = call i64 @descend(ptr %state, ptr addrspace(1) %top)
  call void @print(i64 %sum)
  ret void
}

define i1 @even(i64 %n) noinline GC {
  %is.zero = icmp eq i64 %n, 0
  br i1 %is.zero, label %zero, label %more
zero:
  call void @collect()
  ret i1 true
more:
  %less = sub i64 %n, 1
  %answer = tail call i1 @odd(i64 %less)
  ret i1 %answer
}

define i1 @odd(i64 %n) noinline GC {
  %less = sub i64 %n, 1
  %answer = tail call i1 @even(i64 %less)
  ret i1 %answer
}
