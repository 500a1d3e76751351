; A number that is made from an object's address follows the object.
;
; RUN: %{execute} --every-level
; RUN: %{shadow} | %{opt} -passes=holdfast-lower | FileCheck %s

@cards = global [4096 x i8] zeroinitializer

define internal void @print_card(ptr addrspace(1) %object) noinline {
  %word = ptrtoint ptr addrspace(1) %object to i64
  %card = lshr i64 %word, 5
  %index = and i64 %card, 4095
  %place = getelementptr i8, ptr @cards, i64 %index
  %mark = load i8, ptr %place
  store i8 0, ptr %place
  %number = zext i8 %mark to i64
  call void @print(i64 %number)
  call void @print_digest(ptr addrspace(1) %object)
  ret void
}

define internal void @mark_card(ptr addrspace(1) %object, i8 %mark) {
  %word = ptrtoint ptr addrspace(1) %object to i64
  %card = lshr i64 %word, 5
  %index = and i64 %card, 4095
  %place = getelementptr i8, ptr @cards, i64 %index
  store i8 %mark, ptr %place
  ret void
}

; The optimiser gives the second barrier the first one's card.
; PRINTS: 2 5
define CC void @barrier_on_each_side(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 5)
  call void @mark_card(ptr addrspace(1) %object, i8 1)
  call void @collect()
  call void @mark_card(ptr addrspace(1) %object, i8 2)
  call void @print_card(ptr addrspace(1) %object)
  ret void
}

; PRINTS: 3 6
define CC void @through_a_variable_and_a_phi(ptr "holdfast-state" %state) GC {
entry:
  %variable = alloca i64
  store i64 4096, ptr %variable
  %object = call ptr addrspace(1) @allocate(i64 6)
  %number = call i64 @opaque(i64 1)
  %wanted = icmp ne i64 %number, 0
  br i1 %wanted, label %read, label %join
read:
  %bits = ptrtoint ptr addrspace(1) %object to i64
  store i64 %bits, ptr %variable
  br label %join
join:
  call void @collect()
  %word = load i64, ptr %variable
  %card = lshr i64 %word, 5
  %index = and i64 %card, 4095
  %place = getelementptr i8, ptr @cards, i64 %index
  store i8 3, ptr %place
  call void @print_card(ptr addrspace(1) %object)
  ret void
}

; PRINTS: 7
define CC void @back_to_a_reference(ptr "holdfast-state" %state) GC {
  %object = call ptr addrspace(1) @allocate(i64 7)
  %word = ptrtoint ptr addrspace(1) %object to i64
  call void @collect()
  %again = inttoptr i64 %word to ptr addrspace(1)
  call void @print_digest(ptr addrspace(1) %again)
  ret void
}

; The object between the two dies, so they move closer together.
; PRINTS: 3
define CC void @distance_between_objects(ptr "holdfast-state" %state) GC {
  %first = call ptr addrspace(1) @allocate(i64 1)
  %between = call ptr addrspace(1) @allocate(i64 2)
  %last = call ptr addrspace(1) @allocate(i64 3)
  call void @holdfast.keep_alive(ptr addrspace(1) %between)
  %from = ptrtoint ptr addrspace(1) %first to i64
  %to = ptrtoint ptr addrspace(1) %last to i64
  %distance = sub i64 %to, %from
  call void @collect()
  %again = getelementptr i8, ptr addrspace(1) %first, i64 %distance
  call void @print_digest(ptr addrspace(1) %again)
  ret void
}

define i64 @unbox_late(ptr "holdfast-state" %state, ptr addrspace(1) %immediate) noinline GC {
  %word = ptrtoint ptr addrspace(1) %immediate to i64
  %number = ashr i64 %word, 1
  call void @collect()
  ret i64 %number
}

; PRINTS-ANYWAY: 2048
define CC void @immediate(ptr "holdfast-state" %state) GC {
  %boxed = call ptr addrspace(1) @holdfast.box(i64 4097)
  %number = call i64 @unbox_late(ptr %state, ptr addrspace(1) %boxed)
  call void @print(i64 %number)
  ret void
}

; CHECK-LABEL: define {{.*}} @tag_keeps_nothing(
; CHECK-NOT: holdfast.root
; CHECK: ret i64
define i64 @tag_keeps_nothing(ptr "holdfast-state" %state, ptr addrspace(1) %object) GC {
  %word = ptrtoint ptr addrspace(1) %object to i64
  call void @collect()
  %tag = and i64 %word, 7
  ret i64 %tag
}

; A sum of immediates is carried round a loop as it is.
define i64 @sum(ptr "holdfast-state" %state, ptr addrspace(1) %immediate, i64 %count) noinline GC {
entry:
  %word = ptrtoint ptr addrspace(1) %immediate to i64
  br label %loop
loop:
  %total = phi i64 [ %word, %entry ], [ %more, %loop ]
  %left = phi i64 [ %count, %entry ], [ %fewer, %loop ]
  call void @collect()
  %more = add i64 %total, %word
  %fewer = sub i64 %left, 1
  %finished = icmp eq i64 %fewer, 0
  br i1 %finished, label %done, label %loop
done:
  ret i64 %more
}

; PRINTS-ANYWAY: 36
define CC void @summed(ptr "holdfast-state" %state) GC {
  %boxed = call ptr addrspace(1) @holdfast.box(i64 9)
  %total = call i64 @sum(ptr %state, ptr addrspace(1) %boxed, i64 3)
  call void @print(i64 %total)
  ret void
}
