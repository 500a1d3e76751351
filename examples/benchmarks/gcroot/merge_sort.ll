; Sorts lists of boxed integers, with deep recursion.
;
;   (define (numbers n:int seed:int)
;     (if (= n 0) nil (cons (box seed) (numbers (- n 1) (% (* seed 48271) 2147483647)))))
;   (define (alternate list)
;     (if (nil? list) nil
;         (cons (car list) (if (nil? (cdr list)) nil (alternate (cdr (cdr list)))))))
;   (define (merge a b)
;     (if (nil? a) b
;         (if (nil? b) a
;             (if (< (unbox (car b)) (unbox (car a)))
;                 (cons (car b) (merge a (cdr b)))
;                 (cons (car a) (merge (cdr a) b))))))
;   (define (sort list)
;     (if (nil? (cdr list)) list
;         (merge (sort (alternate list)) (sort (alternate (cdr list))))))
;   (define (repeat:int times:int n:int)
;     (if (= times 0) 0
;         (+ (unbox (car (sort (numbers n (* times 7919))))) (repeat (- times 1) n))))
;   (define (run:int size:int) (repeat (* size size) (* size 100)))

declare ptr @make_integer(i64)
declare ptr @make_pair()

define ptr @numbers(i64 %n, i64 %seed) gc "shadow-stack" {
entry:
  %temp_root = alloca ptr
  %temp_root.1 = alloca ptr
  call void @llvm.gcroot(ptr %temp_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root.1, ptr null)
  %test = icmp eq i64 %n, 0
  br i1 %test, label %then, label %else
then:
  br label %join
else:
  %boxed = call ptr @make_integer(i64 %seed)
  store ptr %boxed, ptr %temp_root
  %number = sub i64 %n, 1
  %number.1 = mul i64 %seed, 48271
  %number.2 = urem i64 %number.1, 2147483647
  %call = call ptr @numbers(i64 %number, i64 %number.2)
  store ptr %call, ptr %temp_root.1
  %pair = call ptr @make_pair()
  %temp = load ptr, ptr %temp_root
  %temp.1 = load ptr, ptr %temp_root.1
  store ptr %temp, ptr %pair
  %field = getelementptr ptr, ptr %pair, i64 1
  store ptr %temp.1, ptr %field
  br label %join
join:
  %result = phi ptr [ null, %then ], [ %pair, %else ]
  ret ptr %result
}

define ptr @alternate(ptr %list) gc "shadow-stack" {
entry:
  %list_root = alloca ptr
  %temp_root = alloca ptr
  %temp_root.1 = alloca ptr
  call void @llvm.gcroot(ptr %list_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root.1, ptr null)
  store ptr %list, ptr %list_root
  %list.1 = load ptr, ptr %list_root
  %test = icmp eq ptr %list.1, null
  br i1 %test, label %then, label %else
then:
  br label %join
else:
  %list.2 = load ptr, ptr %list_root
  %first = load ptr, ptr %list.2
  store ptr %first, ptr %temp_root
  %list.3 = load ptr, ptr %list_root
  %field = getelementptr ptr, ptr %list.3, i64 1
  %rest = load ptr, ptr %field
  %test.1 = icmp eq ptr %rest, null
  br i1 %test.1, label %then.1, label %else.1
then.1:
  br label %join.1
else.1:
  %list.4 = load ptr, ptr %list_root
  %field.1 = getelementptr ptr, ptr %list.4, i64 1
  %rest.1 = load ptr, ptr %field.1
  %field.2 = getelementptr ptr, ptr %rest.1, i64 1
  %rest.2 = load ptr, ptr %field.2
  %call = call ptr @alternate(ptr %rest.2)
  br label %join.1
join.1:
  %result = phi ptr [ null, %then.1 ], [ %call, %else.1 ]
  store ptr %result, ptr %temp_root.1
  %pair = call ptr @make_pair()
  %temp = load ptr, ptr %temp_root
  %temp.1 = load ptr, ptr %temp_root.1
  store ptr %temp, ptr %pair
  %field.3 = getelementptr ptr, ptr %pair, i64 1
  store ptr %temp.1, ptr %field.3
  br label %join
join:
  %result.1 = phi ptr [ null, %then ], [ %pair, %join.1 ]
  ret ptr %result.1
}

define ptr @merge(ptr %a, ptr %b) gc "shadow-stack" {
entry:
  %a_root = alloca ptr
  %b_root = alloca ptr
  %temp_root = alloca ptr
  %temp_root.1 = alloca ptr
  %temp_root.2 = alloca ptr
  %temp_root.3 = alloca ptr
  call void @llvm.gcroot(ptr %a_root, ptr null)
  call void @llvm.gcroot(ptr %b_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root.1, ptr null)
  call void @llvm.gcroot(ptr %temp_root.2, ptr null)
  call void @llvm.gcroot(ptr %temp_root.3, ptr null)
  store ptr %a, ptr %a_root
  store ptr %b, ptr %b_root
  %a.1 = load ptr, ptr %a_root
  %test = icmp eq ptr %a.1, null
  br i1 %test, label %then, label %else
then:
  %b.1 = load ptr, ptr %b_root
  br label %join
else:
  %b.2 = load ptr, ptr %b_root
  %test.1 = icmp eq ptr %b.2, null
  br i1 %test.1, label %then.1, label %else.1
then.1:
  %a.2 = load ptr, ptr %a_root
  br label %join.1
else.1:
  %b.3 = load ptr, ptr %b_root
  %first = load ptr, ptr %b.3
  %number = load i64, ptr %first
  %a.3 = load ptr, ptr %a_root
  %first.1 = load ptr, ptr %a.3
  %number.1 = load i64, ptr %first.1
  %test.2 = icmp slt i64 %number, %number.1
  br i1 %test.2, label %then.2, label %else.2
then.2:
  %b.4 = load ptr, ptr %b_root
  %first.2 = load ptr, ptr %b.4
  store ptr %first.2, ptr %temp_root
  %a.4 = load ptr, ptr %a_root
  %b.5 = load ptr, ptr %b_root
  %field = getelementptr ptr, ptr %b.5, i64 1
  %rest = load ptr, ptr %field
  %call = call ptr @merge(ptr %a.4, ptr %rest)
  store ptr %call, ptr %temp_root.1
  %pair = call ptr @make_pair()
  %temp = load ptr, ptr %temp_root
  %temp.1 = load ptr, ptr %temp_root.1
  store ptr %temp, ptr %pair
  %field.1 = getelementptr ptr, ptr %pair, i64 1
  store ptr %temp.1, ptr %field.1
  br label %join.2
else.2:
  %a.5 = load ptr, ptr %a_root
  %first.3 = load ptr, ptr %a.5
  store ptr %first.3, ptr %temp_root.2
  %a.6 = load ptr, ptr %a_root
  %field.2 = getelementptr ptr, ptr %a.6, i64 1
  %rest.1 = load ptr, ptr %field.2
  %b.6 = load ptr, ptr %b_root
  %call.1 = call ptr @merge(ptr %rest.1, ptr %b.6)
  store ptr %call.1, ptr %temp_root.3
  %pair.1 = call ptr @make_pair()
  %temp.2 = load ptr, ptr %temp_root.2
  %temp.3 = load ptr, ptr %temp_root.3
  store ptr %temp.2, ptr %pair.1
  %field.3 = getelementptr ptr, ptr %pair.1, i64 1
  store ptr %temp.3, ptr %field.3
  br label %join.2
join.2:
  %result = phi ptr [ %pair, %then.2 ], [ %pair.1, %else.2 ]
  br label %join.1
join.1:
  %result.1 = phi ptr [ %a.2, %then.1 ], [ %result, %join.2 ]
  br label %join
join:
  %result.2 = phi ptr [ %b.1, %then ], [ %result.1, %join.1 ]
  ret ptr %result.2
}

define ptr @sort(ptr %list) gc "shadow-stack" {
entry:
  %list_root = alloca ptr
  %temp_root = alloca ptr
  call void @llvm.gcroot(ptr %list_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root, ptr null)
  store ptr %list, ptr %list_root
  %list.1 = load ptr, ptr %list_root
  %field = getelementptr ptr, ptr %list.1, i64 1
  %rest = load ptr, ptr %field
  %test = icmp eq ptr %rest, null
  br i1 %test, label %then, label %else
then:
  %list.2 = load ptr, ptr %list_root
  br label %join
else:
  %list.3 = load ptr, ptr %list_root
  %call = call ptr @alternate(ptr %list.3)
  %call.1 = call ptr @sort(ptr %call)
  store ptr %call.1, ptr %temp_root
  %list.4 = load ptr, ptr %list_root
  %field.1 = getelementptr ptr, ptr %list.4, i64 1
  %rest.1 = load ptr, ptr %field.1
  %call.2 = call ptr @alternate(ptr %rest.1)
  %call.3 = call ptr @sort(ptr %call.2)
  %temp = load ptr, ptr %temp_root
  %call.4 = call ptr @merge(ptr %temp, ptr %call.3)
  br label %join
join:
  %result = phi ptr [ %list.2, %then ], [ %call.4, %else ]
  ret ptr %result
}

define i64 @repeat(i64 %times, i64 %n) gc "shadow-stack" {
entry:
  %test = icmp eq i64 %times, 0
  br i1 %test, label %then, label %else
then:
  br label %join
else:
  %number = mul i64 %times, 7919
  %call = call ptr @numbers(i64 %n, i64 %number)
  %call.1 = call ptr @sort(ptr %call)
  %first = load ptr, ptr %call.1
  %number.1 = load i64, ptr %first
  %number.2 = sub i64 %times, 1
  %call.2 = call i64 @repeat(i64 %number.2, i64 %n)
  %number.3 = add i64 %number.1, %call.2
  br label %join
join:
  %result = phi i64 [ 0, %then ], [ %number.3, %else ]
  ret i64 %result
}

define i64 @run(i64 %size) gc "shadow-stack" {
entry:
  %number = mul i64 %size, %size
  %number.1 = mul i64 %size, 100
  %call = call i64 @repeat(i64 %number, i64 %number.1)
  ret i64 %call
}
