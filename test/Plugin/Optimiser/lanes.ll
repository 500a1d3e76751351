; A derived pointer keeps its base through whatever moves lanes or members.
;
; RUN: %{execute} --every-level

; Prints the words that lie %back bytes before the lanes.
define internal void @show(<2 x ptr addrspace(1)> %lanes, i64 %back) alwaysinline {
  %distance = sub i64 0, %back
  %starts = getelementptr i8, <2 x ptr addrspace(1)> %lanes, i64 %distance
  %words = call <2 x i64> @llvm.masked.gather(<2 x ptr addrspace(1)> align 8 %starts, <2 x i1> splat (i1 true), <2 x i64> poison)
  %first = extractelement <2 x i64> %words, i64 0
  %second = extractelement <2 x i64> %words, i64 1
  call void @print(i64 %first)
  call void @print(i64 %second)
  ret void
}

define internal <2 x ptr addrspace(1)> @two_objects(ptr "holdfast-state" %state) GC {
  %a = call ptr addrspace(1) @allocate(i64 5)
  %b = call ptr addrspace(1) @allocate(i64 6)
  %half = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %a, i64 0
  %both = insertelement <2 x ptr addrspace(1)> %half, ptr addrspace(1) %b, i64 1
  ret <2 x ptr addrspace(1)> %both
}

; PRINTS: 6 5
define CC void @reversed(ptr "holdfast-state" %state) GC {
  %objects = call <2 x ptr addrspace(1)> @two_objects(ptr %state)
  %eight = call i64 @opaque(i64 8)
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %objects, i64 %eight
  %moved = call <2 x ptr addrspace(1)> @llvm.vector.reverse(<2 x ptr addrspace(1)> %fields)
  call void @collect()
  call void @show(<2 x ptr addrspace(1)> %moved, i64 8)
  ret void
}

; PRINTS: 5 6
define CC void @deinterleaved(ptr "holdfast-state" %state) GC {
  %objects = call <2 x ptr addrspace(1)> @two_objects(ptr %state)
  %eight = call i64 @opaque(i64 8)
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %objects, i64 %eight
  %twice = call <4 x ptr addrspace(1)> @llvm.vector.interleave2.v4p1(<2 x ptr addrspace(1)> %objects, <2 x ptr addrspace(1)> %fields)
  %halves = call { <2 x ptr addrspace(1)>, <2 x ptr addrspace(1)> } @llvm.vector.deinterleave2.v4p1(<4 x ptr addrspace(1)> %twice)
  %moved = extractvalue { <2 x ptr addrspace(1)>, <2 x ptr addrspace(1)> } %halves, 1
  call void @collect()
  call void @show(<2 x ptr addrspace(1)> %moved, i64 8)
  ret void
}

; PRINTS: 6 6
define CC void @compressed(ptr "holdfast-state" %state) GC {
  %objects = call <2 x ptr addrspace(1)> @two_objects(ptr %state)
  %eight = call i64 @opaque(i64 8)
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %objects, i64 %eight
  %bits = trunc i64 %eight to i2
  %second = xor i2 %bits, 2
  %mask = bitcast i2 %second to <2 x i1>
  %moved = call <2 x ptr addrspace(1)> @llvm.experimental.vector.compress(<2 x ptr addrspace(1)> %fields, <2 x i1> %mask, <2 x ptr addrspace(1)> %fields)
  call void @collect()
  call void @show(<2 x ptr addrspace(1)> %moved, i64 8)
  ret void
}

; PRINTS: 5 6
define CC void @masked(ptr "holdfast-state" %state) GC {
  %objects = call <2 x ptr addrspace(1)> @two_objects(ptr %state)
  %eight = call i64 @opaque(i64 8)
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %objects, i64 %eight
  %odd = getelementptr i8, <2 x ptr addrspace(1)> %fields, i64 3
  %moved = call <2 x ptr addrspace(1)> @llvm.ptrmask(<2 x ptr addrspace(1)> %odd, <2 x i64> splat (i64 -8))
  call void @collect()
  call void @show(<2 x ptr addrspace(1)> %moved, i64 8)
  ret void
}

; PRINTS: 5 6
define CC void @passed_through_a_load(ptr "holdfast-state" %state) GC {
  %objects = call <2 x ptr addrspace(1)> @two_objects(ptr %state)
  %eight = call i64 @opaque(i64 8)
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %objects, i64 %eight
  %bits = trunc i64 %eight to i2
  %mask = bitcast i2 %bits to <2 x i1>
  %moved = call <2 x ptr addrspace(1)> @llvm.masked.gather(<2 x ptr addrspace(1)> align 8 %fields, <2 x i1> %mask, <2 x ptr addrspace(1)> %fields)
  call void @collect()
  call void @show(<2 x ptr addrspace(1)> %moved, i64 8)
  ret void
}

; PRINTS: 5 6
define CC void @as_plain_lanes(ptr "holdfast-state" %state) GC {
  %objects = call <2 x ptr addrspace(1)> @two_objects(ptr %state)
  %eight = call i64 @opaque(i64 8)
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %objects, i64 %eight
  %plain = addrspacecast <2 x ptr addrspace(1)> %fields to <2 x ptr>
  call void @collect()
  %moved = addrspacecast <2 x ptr> %plain to <2 x ptr addrspace(1)>
  call void @show(<2 x ptr addrspace(1)> %moved, i64 8)
  ret void
}

; PRINTS: 6
define CC void @single_lane(ptr "holdfast-state" %state) GC {
  %objects = call <2 x ptr addrspace(1)> @two_objects(ptr %state)
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %objects, i64 8
  %one = call <1 x ptr addrspace(1)> @llvm.vector.extract.v1p1.v2p1(<2 x ptr addrspace(1)> %fields, i64 1)
  %field = bitcast <1 x ptr addrspace(1)> %one to ptr addrspace(1)
  call void @collect()
  %start = getelementptr i8, ptr addrspace(1) %field, i64 -8
  %word = load i64, ptr addrspace(1) %start
  call void @print(i64 %word)
  ret void
}

; PRINTS: 7 7
define CC void @as_a_plain_member(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 7)
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  %slice = insertvalue { i64, ptr } zeroinitializer, ptr %plain, 1
  %before = extractvalue { i64, ptr } %slice, 1
  call void @collect()
  %after = extractvalue { i64, ptr } %slice, 1
  call void @print_plain(ptr %before)
  call void @print_plain(ptr %after)
  ret void
}

@note = constant [1 x i8] zeroinitializer

; PRINTS: 8
define CC void @annotated(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 8)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  %same = call ptr addrspace(1) @llvm.ptr.annotation(ptr addrspace(1) %field, ptr @note, ptr @note, i32 0, ptr null)
  call void @collect()
  %start = getelementptr i8, ptr addrspace(1) %same, i64 -8
  %word = load i64, ptr addrspace(1) %start
  call void @print(i64 %word)
  ret void
}
