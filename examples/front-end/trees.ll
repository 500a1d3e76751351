; What a front end would emit for:
;
;   build(depth) = if depth == 0 then nil else node(build(depth - 1), build(depth - 1))
;   count(tree)  = if tree == nil then 0 else 1 + count(tree.left) + count(tree.right)
;   main         = let kept = build(10) in repeat 100 build(8); print(count(kept))
;
; It says which values are references, by their type, and places no roots.

target triple = "x86_64-pc-linux-gnu"

%node = type { ptr addrspace(1), ptr addrspace(1) }

declare ptr addrspace(1) @allocate_node()
declare void @print_number(i64) "gc-leaf-function"

define ptr addrspace(1) @build(i64 %depth) gc "holdfast-shadow" {
entry:
  %is.leaf = icmp eq i64 %depth, 0
  br i1 %is.leaf, label %leaf, label %branch
leaf:
  ret ptr addrspace(1) null
branch:
  %less = sub i64 %depth, 1
  %left = call ptr addrspace(1) @build(i64 %less)
  %right = call ptr addrspace(1) @build(i64 %less)
  %node = call ptr addrspace(1) @allocate_node()
  %right.field = getelementptr %node, ptr addrspace(1) %node, i64 0, i32 1
  store ptr addrspace(1) %left, ptr addrspace(1) %node
  store ptr addrspace(1) %right, ptr addrspace(1) %right.field
  ret ptr addrspace(1) %node
}

; This never allocates, so it gets no frame.
define i64 @count(ptr addrspace(1) %tree) gc "holdfast-shadow" {
entry:
  %is.leaf = icmp eq ptr addrspace(1) %tree, null
  br i1 %is.leaf, label %leaf, label %branch
leaf:
  ret i64 0
branch:
  %left = load ptr addrspace(1), ptr addrspace(1) %tree
  %left.count = call i64 @count(ptr addrspace(1) %left)
  %right.field = getelementptr %node, ptr addrspace(1) %tree, i64 0, i32 1
  %right = load ptr addrspace(1), ptr addrspace(1) %right.field
  %right.count = call i64 @count(ptr addrspace(1) %right)
  %below = add i64 %left.count, %right.count
  %total = add i64 %below, 1
  ret i64 %total
}

define i32 @main() gc "holdfast-shadow" {
entry:
  %kept = call ptr addrspace(1) @build(i64 10)
  br label %repeat
repeat:
  %turn = phi i64 [ 0, %entry ], [ %next, %repeat ]
  call ptr addrspace(1) @build(i64 8)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %repeat, label %done
done:
  %total = call i64 @count(ptr addrspace(1) %kept)
  call void @print_number(i64 %total)
  ret i32 0
}
