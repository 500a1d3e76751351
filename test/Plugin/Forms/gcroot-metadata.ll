; The collector is given llvm.gcroot's metadata with the slot, which may be of
; any type. Here it is the index of the word that holds a reference, provided
; that the first word is not zero.
;
; RUN: %{execute} --moving --every-level

@first = constant i32 0
@second = constant i32 1
@fifth = constant i32 4

; The second slot holds a number that the collector would take for a stale
; reference. The third is never written, and so is zero.
; PRINTS: 7 4096
define CC void @tagged_pairs(ptr %state) GC {
  %object = alloca { i64, ptr }
  %number = alloca { i64, ptr }
  %unset = alloca { i64, ptr }
  call void @llvm.gcroot(ptr %object, ptr @second)
  call void @llvm.gcroot(ptr %number, ptr @second)
  call void @llvm.gcroot(ptr %unset, ptr @second)
  store { i64, i64 } { i64 0, i64 4096 }, ptr %number
  %new = call ptr @allocate_plain(i64 7)
  %pair = insertvalue { i64, ptr } { i64 1, ptr null }, ptr %new, 1
  store { i64, ptr } %pair, ptr %object
  call void @collect()
  %moved = load { i64, ptr }, ptr %object
  %pointer = extractvalue { i64, ptr } %moved, 1
  call void @print_plain(ptr %pointer)
  %same = load { i64, i64 }, ptr %number
  %word = extractvalue { i64, i64 } %same, 1
  call void @print(i64 %word)
  ret void
}

; PRINTS: 1 2 0
define CC void @beside_other_roots(ptr %state) GC {
  %plain = alloca ptr
  %array = alloca i64, i32 5, align 64
  call void @llvm.gcroot(ptr %plain, ptr null)
  call void @llvm.gcroot(ptr %array, ptr @fifth)
  %one = call ptr @allocate_plain(i64 1)
  store ptr %one, ptr %plain
  %two = call ptr addrspace(1) @allocate(i64 2)
  %last = getelementptr i64, ptr %array, i64 4
  store i64 1, ptr %array
  store ptr addrspace(1) %two, ptr %last
  call void @collect()
  %one.moved = load ptr, ptr %plain
  call void @print_plain(ptr %one.moved)
  %two.moved = load ptr addrspace(1), ptr %last
  call void @print_digest(ptr addrspace(1) %two.moved)
  %address = ptrtoint ptr %array to i64
  %misalignment = and i64 %address, 63
  call void @print(i64 %misalignment)
  ret void
}

define internal CC void @keep_briefly(i64 %value) alwaysinline GC {
  %slot = alloca i64
  call void @llvm.gcroot(ptr %slot, ptr @first)
  %new = call ptr @allocate_plain(i64 %value)
  store ptr %new, ptr %slot
  call void @collect()
  %moved = load ptr, ptr %slot
  call void @print_plain(ptr %moved)
  ret void
}

; An inlined function's slots are released where it would have returned.
; PRINTS: 3 4 0
define CC void @inlined(ptr %state) GC {
  call CC void @keep_briefly(i64 3)
  call CC void @keep_briefly(i64 4)
  call void @collect()
  %left = call i64 @count_objects()
  call void @print(i64 %left)
  ret void
}
