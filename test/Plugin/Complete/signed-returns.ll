; The walkers find their way where return addresses are signed: in the compiled
; code, in the C between its frames, and in the runtime itself.
;
; REQUIRES: target=aarch64
; DEFINE: %{passes} = default<O2>,holdfast-lower
; DEFINE: %{link} = %{statepoint} | %{opt} -mtriple=%{target-triple} -passes='%{passes}' \
; DEFINE:   | %{llc} -o %t.s && %{target-cxx} -O2 -mbranch-protection=pac-ret+leaf %t.s \
; DEFINE:   -x c %{inputs}/heap.c %{src}/runtime/roots/[b-z]*.c -o %t
; RUN: %{link} && %{target-run} %t | FileCheck %s
; RUN: FileCheck %s --check-prefix=SIGNED < %t.s
; REDEFINE: %{passes} = holdfast-lower<unsafe-no-roots>
; RUN: %{link} && not %{target-run} %t | FileCheck %s --check-prefix=UNROOTED

; CHECK: {{^}}21{{$}}
; UNROOTED: stale reference
; SIGNED: {{paciasp|hint #25}}

; One level goes through C.
define i64 @descend(ptr %state, ptr addrspace(1) %parent) #0 GC {
  %level = call i64 @digest(ptr addrspace(1) %parent)
  %next = sub i64 %level, 1
  %child = call ptr addrspace(1) @allocate(i64 %next)
  switch i64 %level, label %direct [ i64 0, label %bottom
                                     i64 3, label %through.c ]
bottom:
  ret i64 0
direct:
  %near = call i64 @descend(ptr %state, ptr addrspace(1) %child)
  br label %add
through.c:
  %far = call i64 @call_back(ptr @descend, ptr addrspace(1) %child)
  br label %add
add:
  %below = phi i64 [ %near, %direct ], [ %far, %through.c ]
  %own = call i64 @digest(ptr addrspace(1) %parent)
  %sum = add i64 %below, %own
  ret i64 %sum
}

define i32 @main() #0 GC {
  %top = call ptr addrspace(1) @allocate(i64 6)
  %sum = call i64 @descend(ptr null, ptr addrspace(1) %top)
  call void @print(i64 %sum)
  ret i32 0
}

attributes #0 = { noinline "sign-return-address"="all" }
