; What heap.c and Holdfast provide. An object is an i64 and two references.

target triple = "x86_64-pc-linux-gnu"

declare ptr @get_state() #99
declare ptr addrspace(1) @allocate(i64)
declare ptr @allocate_plain(i64)
declare void @collect()
declare i64 @collect_and_digest(ptr addrspace(1))
declare i64 @collect_and_load(ptr)
declare i64 @collect_variadic(i32, ...)
declare void @collect_and_jump(ptr) noreturn
declare void @collect_and_throw_if(i64)
declare i64 @call_back(ptr, ptr addrspace(1)) "holdfast-callee-roots"
declare i64 @digest(ptr addrspace(1)) #99
declare i64 @count_objects() #99
declare i64 @get_arena_index() #99
declare void @print(i64) #99
declare void @print_digest(ptr addrspace(1)) #99
declare void @print_plain(ptr) #99
declare i64 @opaque(i64) #99
declare void @reset() #99

declare i32 @_setjmp(ptr) returns_twice
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr) #99
declare void @__cxa_end_catch() #99

declare ptr addrspace(1) @holdfast.box(i64)
declare ptr addrspace(1) @holdfast.new_object(ptr)
declare i1 @holdfast.same(ptr addrspace(1), ptr addrspace(1))
declare void @holdfast.keep_alive(ptr addrspace(1))

attributes #99 = { nounwind "gc-leaf-function" }
