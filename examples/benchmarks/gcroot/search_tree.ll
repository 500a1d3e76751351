; Inserts into a persistent search tree, copying the path each time.
;
;   (define (node key left right) (cons key (cons left right)))
;   (define (insert tree key)
;     (if (nil? tree) (node key nil nil)
;         (if (< (unbox key) (unbox (car tree)))
;             (node (car tree) (insert (car (cdr tree)) key) (cdr (cdr tree)))
;             (node (car tree) (car (cdr tree)) (insert (cdr (cdr tree)) key)))))
;   (define (fill tree n:int seed:int)
;     (if (= n 0) tree
;         (fill (insert tree (box seed)) (- n 1) (% (* seed 48271) 2147483647))))
;   (define (weigh:int tree depth:int)
;     (if (nil? tree) depth
;         (+ (weigh (car (cdr tree)) (+ depth 1)) (weigh (cdr (cdr tree)) (+ depth 1)))))
;   (define (repeat:int times:int n:int)
;     (if (= times 0) 0 (+ (weigh (fill nil n (* times 7919)) 0) (repeat (- times 1) n))))
;   (define (run:int size:int) (repeat (* size (* size 4)) (* size 50)))

declare ptr @make_integer(i64)
declare ptr @make_pair()

define ptr @node(ptr %key, ptr %left, ptr %right) gc "shadow-stack" {
entry:
  %key_root = alloca ptr
  %left_root = alloca ptr
  %right_root = alloca ptr
  %temp_root = alloca ptr
  call void @llvm.gcroot(ptr %key_root, ptr null)
  call void @llvm.gcroot(ptr %left_root, ptr null)
  call void @llvm.gcroot(ptr %right_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root, ptr null)
  store ptr %key, ptr %key_root
  store ptr %left, ptr %left_root
  store ptr %right, ptr %right_root
  %pair = call ptr @make_pair()
  %left.1 = load ptr, ptr %left_root
  %right.1 = load ptr, ptr %right_root
  store ptr %left.1, ptr %pair
  %field = getelementptr ptr, ptr %pair, i64 1
  store ptr %right.1, ptr %field
  store ptr %pair, ptr %temp_root
  %pair.1 = call ptr @make_pair()
  %key.1 = load ptr, ptr %key_root
  %temp = load ptr, ptr %temp_root
  store ptr %key.1, ptr %pair.1
  %field.1 = getelementptr ptr, ptr %pair.1, i64 1
  store ptr %temp, ptr %field.1
  ret ptr %pair.1
}

define ptr @insert(ptr %tree, ptr %key) gc "shadow-stack" {
entry:
  %tree_root = alloca ptr
  %key_root = alloca ptr
  %temp_root = alloca ptr
  %temp_root.1 = alloca ptr
  %temp_root.2 = alloca ptr
  call void @llvm.gcroot(ptr %tree_root, ptr null)
  call void @llvm.gcroot(ptr %key_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root.1, ptr null)
  call void @llvm.gcroot(ptr %temp_root.2, ptr null)
  store ptr %tree, ptr %tree_root
  store ptr %key, ptr %key_root
  %tree.1 = load ptr, ptr %tree_root
  %test = icmp eq ptr %tree.1, null
  br i1 %test, label %then, label %else
then:
  %key.1 = load ptr, ptr %key_root
  %call = call ptr @node(ptr %key.1, ptr null, ptr null)
  br label %join
else:
  %key.2 = load ptr, ptr %key_root
  %number = load i64, ptr %key.2
  %tree.2 = load ptr, ptr %tree_root
  %first = load ptr, ptr %tree.2
  %number.1 = load i64, ptr %first
  %test.1 = icmp slt i64 %number, %number.1
  br i1 %test.1, label %then.1, label %else.1
then.1:
  %tree.3 = load ptr, ptr %tree_root
  %first.1 = load ptr, ptr %tree.3
  store ptr %first.1, ptr %temp_root
  %tree.4 = load ptr, ptr %tree_root
  %field = getelementptr ptr, ptr %tree.4, i64 1
  %rest = load ptr, ptr %field
  %first.2 = load ptr, ptr %rest
  %key.3 = load ptr, ptr %key_root
  %call.1 = call ptr @insert(ptr %first.2, ptr %key.3)
  %tree.5 = load ptr, ptr %tree_root
  %field.1 = getelementptr ptr, ptr %tree.5, i64 1
  %rest.1 = load ptr, ptr %field.1
  %field.2 = getelementptr ptr, ptr %rest.1, i64 1
  %rest.2 = load ptr, ptr %field.2
  %temp = load ptr, ptr %temp_root
  %call.2 = call ptr @node(ptr %temp, ptr %call.1, ptr %rest.2)
  br label %join.1
else.1:
  %tree.6 = load ptr, ptr %tree_root
  %first.3 = load ptr, ptr %tree.6
  store ptr %first.3, ptr %temp_root.1
  %tree.7 = load ptr, ptr %tree_root
  %field.3 = getelementptr ptr, ptr %tree.7, i64 1
  %rest.3 = load ptr, ptr %field.3
  %first.4 = load ptr, ptr %rest.3
  store ptr %first.4, ptr %temp_root.2
  %tree.8 = load ptr, ptr %tree_root
  %field.4 = getelementptr ptr, ptr %tree.8, i64 1
  %rest.4 = load ptr, ptr %field.4
  %field.5 = getelementptr ptr, ptr %rest.4, i64 1
  %rest.5 = load ptr, ptr %field.5
  %key.4 = load ptr, ptr %key_root
  %call.3 = call ptr @insert(ptr %rest.5, ptr %key.4)
  %temp.1 = load ptr, ptr %temp_root.1
  %temp.2 = load ptr, ptr %temp_root.2
  %call.4 = call ptr @node(ptr %temp.1, ptr %temp.2, ptr %call.3)
  br label %join.1
join.1:
  %result = phi ptr [ %call.2, %then.1 ], [ %call.4, %else.1 ]
  br label %join
join:
  %result.1 = phi ptr [ %call, %then ], [ %result, %join.1 ]
  ret ptr %result.1
}

define ptr @fill(ptr %tree, i64 %n, i64 %seed) gc "shadow-stack" {
entry:
  %tree_root = alloca ptr
  call void @llvm.gcroot(ptr %tree_root, ptr null)
  store ptr %tree, ptr %tree_root
  %test = icmp eq i64 %n, 0
  br i1 %test, label %then, label %else
then:
  %tree.1 = load ptr, ptr %tree_root
  br label %join
else:
  %boxed = call ptr @make_integer(i64 %seed)
  %tree.2 = load ptr, ptr %tree_root
  %call = call ptr @insert(ptr %tree.2, ptr %boxed)
  %number = sub i64 %n, 1
  %number.1 = mul i64 %seed, 48271
  %number.2 = urem i64 %number.1, 2147483647
  %call.1 = call ptr @fill(ptr %call, i64 %number, i64 %number.2)
  br label %join
join:
  %result = phi ptr [ %tree.1, %then ], [ %call.1, %else ]
  ret ptr %result
}

define i64 @weigh(ptr %tree, i64 %depth) gc "shadow-stack" {
entry:
  %tree_root = alloca ptr
  call void @llvm.gcroot(ptr %tree_root, ptr null)
  store ptr %tree, ptr %tree_root
  %tree.1 = load ptr, ptr %tree_root
  %test = icmp eq ptr %tree.1, null
  br i1 %test, label %then, label %else
then:
  br label %join
else:
  %tree.2 = load ptr, ptr %tree_root
  %field = getelementptr ptr, ptr %tree.2, i64 1
  %rest = load ptr, ptr %field
  %first = load ptr, ptr %rest
  %number = add i64 %depth, 1
  %call = call i64 @weigh(ptr %first, i64 %number)
  %tree.3 = load ptr, ptr %tree_root
  %field.1 = getelementptr ptr, ptr %tree.3, i64 1
  %rest.1 = load ptr, ptr %field.1
  %field.2 = getelementptr ptr, ptr %rest.1, i64 1
  %rest.2 = load ptr, ptr %field.2
  %number.1 = add i64 %depth, 1
  %call.1 = call i64 @weigh(ptr %rest.2, i64 %number.1)
  %number.2 = add i64 %call, %call.1
  br label %join
join:
  %result = phi i64 [ %depth, %then ], [ %number.2, %else ]
  ret i64 %result
}

define i64 @repeat(i64 %times, i64 %n) gc "shadow-stack" {
entry:
  %test = icmp eq i64 %times, 0
  br i1 %test, label %then, label %else
then:
  br label %join
else:
  %number = mul i64 %times, 7919
  %call = call ptr @fill(ptr null, i64 %n, i64 %number)
  %call.1 = call i64 @weigh(ptr %call, i64 0)
  %number.1 = sub i64 %times, 1
  %call.2 = call i64 @repeat(i64 %number.1, i64 %n)
  %number.2 = add i64 %call.1, %call.2
  br label %join
join:
  %result = phi i64 [ 0, %then ], [ %number.2, %else ]
  ret i64 %result
}

define i64 @run(i64 %size) gc "shadow-stack" {
entry:
  %number = mul i64 %size, 4
  %number.1 = mul i64 %size, %number
  %number.2 = mul i64 %size, 50
  %call = call i64 @repeat(i64 %number.1, i64 %number.2)
  ret i64 %call
}
