; Fibonacci numbers, with every integer in a box.
;
;   (define (add a b) (box (+ (unbox a) (unbox b))))
;   (define (fib n)
;     (if (< (unbox n) 2) n
;         (add (fib (box (- (unbox n) 1))) (fib (box (- (unbox n) 2))))))
;   (define (run:int size:int) (unbox (fib (box (+ size 16)))))

declare ptr @make_integer(i64)

define ptr @add(ptr %a, ptr %b) gc "shadow-stack" {
entry:
  %a_root = alloca ptr
  %b_root = alloca ptr
  call void @llvm.gcroot(ptr %a_root, ptr null)
  call void @llvm.gcroot(ptr %b_root, ptr null)
  store ptr %a, ptr %a_root
  store ptr %b, ptr %b_root
  %a.1 = load ptr, ptr %a_root
  %number = load i64, ptr %a.1
  %b.1 = load ptr, ptr %b_root
  %number.1 = load i64, ptr %b.1
  %number.2 = add i64 %number, %number.1
  %boxed = call ptr @make_integer(i64 %number.2)
  ret ptr %boxed
}

define ptr @fib(ptr %n) gc "shadow-stack" {
entry:
  %n_root = alloca ptr
  %temp_root = alloca ptr
  call void @llvm.gcroot(ptr %n_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root, ptr null)
  store ptr %n, ptr %n_root
  %n.1 = load ptr, ptr %n_root
  %number = load i64, ptr %n.1
  %test = icmp slt i64 %number, 2
  br i1 %test, label %then, label %else
then:
  %n.2 = load ptr, ptr %n_root
  br label %join
else:
  %n.3 = load ptr, ptr %n_root
  %number.1 = load i64, ptr %n.3
  %number.2 = sub i64 %number.1, 1
  %boxed = call ptr @make_integer(i64 %number.2)
  %call = call ptr @fib(ptr %boxed)
  store ptr %call, ptr %temp_root
  %n.4 = load ptr, ptr %n_root
  %number.3 = load i64, ptr %n.4
  %number.4 = sub i64 %number.3, 2
  %boxed.1 = call ptr @make_integer(i64 %number.4)
  %call.1 = call ptr @fib(ptr %boxed.1)
  %temp = load ptr, ptr %temp_root
  %call.2 = call ptr @add(ptr %temp, ptr %call.1)
  br label %join
join:
  %result = phi ptr [ %n.2, %then ], [ %call.2, %else ]
  ret ptr %result
}

define i64 @run(i64 %size) gc "shadow-stack" {
entry:
  %number = add i64 %size, 16
  %boxed = call ptr @make_integer(i64 %number)
  %call = call ptr @fib(ptr %boxed)
  %number.1 = load i64, ptr %call
  ret i64 %number.1
}
