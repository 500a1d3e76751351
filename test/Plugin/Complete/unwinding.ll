; An exception or a longjmp skips frames. Whoever catches it puts the top back,
; and finds its own references up to date.
;
; RUN: %{shadow-r15} | %{llc} | FileCheck %s
; RUN: %{execute}

define CC void @throws(ptr "holdfast-state" %state) noinline GC {
  %inner = call ptr addrspace(1) @allocate(i64 99)
  call void @collect_and_throw_if(i64 1)
  call void @print_digest(ptr addrspace(1) %inner)
  ret void
}

; CHECK-LABEL: caught:
; CHECK: callq throws
; CHECK: # %pad
; CHECK: movq %r{{..}}, %r15
; PRINTS: 1 1
define CC void @caught(ptr "holdfast-state" %state) GC personality ptr @__gxx_personality_v0 {
entry:
  %kept = call ptr addrspace(1) @allocate(i64 1)
  invoke CC void @throws(ptr %state) to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } catch ptr null
  call void @swallow({ ptr, i32 } %thrown)
  call void @collect()
  call void @print_digest(ptr addrspace(1) %kept)
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  ret void
done:
  ret void
}

; Two invokes share a pad, whose phi takes the first one's result.
define CC void @cleans_up(ptr "holdfast-state" %state) noinline GC personality ptr @__gxx_personality_v0 {
entry:
  %a = call ptr addrspace(1) @allocate(i64 2)
  %b = invoke ptr addrspace(1) @allocate(i64 3) to label %next unwind label %pad
next:
  invoke CC void @throws(ptr %state) to label %done unwind label %pad
pad:
  %latest = phi ptr addrspace(1) [ %a, %entry ], [ %b, %next ]
  %thrown = landingpad { ptr, i32 } cleanup
  call void @collect()
  call void @print_digest(ptr addrspace(1) %latest)
  resume { ptr, i32 } %thrown
done:
  ret void
}

; PRINTS: 3 4
define CC void @resumed(ptr "holdfast-state" %state) GC personality ptr @__gxx_personality_v0 {
entry:
  %kept = call ptr addrspace(1) @allocate(i64 4)
  invoke CC void @cleans_up(ptr %state) to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } catch ptr null
  call void @swallow({ ptr, i32 } %thrown)
  call void @print_digest(ptr addrspace(1) %kept)
  ret void
done:
  ret void
}

define CC void @jumps(ptr "holdfast-state" %state, ptr %buffer) noinline GC {
  %inner = call ptr addrspace(1) @allocate(i64 99)
  call void @collect_and_jump(ptr %buffer)
  call void @print_digest(ptr addrspace(1) %inner)
  ret void
}

; No edge leads from the call of @jumps to the use of %kept.
; CHECK-LABEL: long_jump:
; CHECK: callq _setjmp
; CHECK: movq %r{{..}}, %r15
; PRINTS: 5 1
define CC void @long_jump(ptr "holdfast-state" %state) GC {
entry:
  %buffer = alloca [64 x i64]
  %kept = call ptr addrspace(1) @allocate(i64 5)
  %result = call i32 @_setjmp(ptr %buffer) returns_twice
  %is.first = icmp eq i32 %result, 0
  br i1 %is.first, label %first, label %second
first:
  call CC void @jumps(ptr %state, ptr %buffer)
  unreachable
second:
  call void @collect()
  call void @print_digest(ptr addrspace(1) %kept)
  %count = call i64 @count_objects()
  call void @print(i64 %count)
  ret void
}

define void @swallow({ ptr, i32 } %thrown) {
  %exception = extractvalue { ptr, i32 } %thrown, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  ret void
}
