; Builds and walks many small trees while a large one lives.
;
;   (define (build depth:int)
;     (if (= depth 0) (cons nil nil) (cons (build (- depth 1)) (build (- depth 1)))))
;   (define (count:int tree)
;     (if (nil? (car tree)) 1 (+ 1 (+ (count (car tree)) (count (cdr tree))))))
;   (define (repeat:int times:int depth:int)
;     (if (= times 0) 0 (+ (count (build depth)) (repeat (- times 1) depth))))
;   (define (run:int size:int)
;     (let kept (build (+ (% size 9) 8))
;       (+ (repeat (* size (* size size)) (+ (% size 9) 8)) (count kept))))

declare ptr @make_pair()

define ptr @build(i64 %depth) gc "shadow-stack" {
entry:
  %temp_root = alloca ptr
  %temp_root.1 = alloca ptr
  call void @llvm.gcroot(ptr %temp_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root.1, ptr null)
  %test = icmp eq i64 %depth, 0
  br i1 %test, label %then, label %else
then:
  %pair = call ptr @make_pair()
  store ptr null, ptr %pair
  %field = getelementptr ptr, ptr %pair, i64 1
  store ptr null, ptr %field
  br label %join
else:
  %number = sub i64 %depth, 1
  %call = call ptr @build(i64 %number)
  store ptr %call, ptr %temp_root
  %number.1 = sub i64 %depth, 1
  %call.1 = call ptr @build(i64 %number.1)
  store ptr %call.1, ptr %temp_root.1
  %pair.1 = call ptr @make_pair()
  %temp = load ptr, ptr %temp_root
  %temp.1 = load ptr, ptr %temp_root.1
  store ptr %temp, ptr %pair.1
  %field.1 = getelementptr ptr, ptr %pair.1, i64 1
  store ptr %temp.1, ptr %field.1
  br label %join
join:
  %result = phi ptr [ %pair, %then ], [ %pair.1, %else ]
  ret ptr %result
}

define i64 @count(ptr %tree) gc "shadow-stack" {
entry:
  %tree_root = alloca ptr
  call void @llvm.gcroot(ptr %tree_root, ptr null)
  store ptr %tree, ptr %tree_root
  %tree.1 = load ptr, ptr %tree_root
  %first = load ptr, ptr %tree.1
  %test = icmp eq ptr %first, null
  br i1 %test, label %then, label %else
then:
  br label %join
else:
  %tree.2 = load ptr, ptr %tree_root
  %first.1 = load ptr, ptr %tree.2
  %call = call i64 @count(ptr %first.1)
  %tree.3 = load ptr, ptr %tree_root
  %field = getelementptr ptr, ptr %tree.3, i64 1
  %rest = load ptr, ptr %field
  %call.1 = call i64 @count(ptr %rest)
  %number = add i64 %call, %call.1
  %number.1 = add i64 1, %number
  br label %join
join:
  %result = phi i64 [ 1, %then ], [ %number.1, %else ]
  ret i64 %result
}

define i64 @repeat(i64 %times, i64 %depth) gc "shadow-stack" {
entry:
  %test = icmp eq i64 %times, 0
  br i1 %test, label %then, label %else
then:
  br label %join
else:
  %call = call ptr @build(i64 %depth)
  %call.1 = call i64 @count(ptr %call)
  %number = sub i64 %times, 1
  %call.2 = call i64 @repeat(i64 %number, i64 %depth)
  %number.1 = add i64 %call.1, %call.2
  br label %join
join:
  %result = phi i64 [ 0, %then ], [ %number.1, %else ]
  ret i64 %result
}

define i64 @run(i64 %size) gc "shadow-stack" {
entry:
  %kept_root = alloca ptr
  call void @llvm.gcroot(ptr %kept_root, ptr null)
  %number = urem i64 %size, 9
  %number.1 = add i64 %number, 8
  %call = call ptr @build(i64 %number.1)
  store ptr %call, ptr %kept_root
  %number.2 = mul i64 %size, %size
  %number.3 = mul i64 %size, %number.2
  %number.4 = urem i64 %size, 9
  %number.5 = add i64 %number.4, 8
  %call.1 = call i64 @repeat(i64 %number.3, i64 %number.5)
  %kept = load ptr, ptr %kept_root
  %call.2 = call i64 @count(ptr %kept)
  %number.6 = add i64 %call.1, %call.2
  ret i64 %number.6
}
