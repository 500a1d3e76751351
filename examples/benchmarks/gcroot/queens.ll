; Counts the ways to place queens, which are kept in a list.
;
;   (define (safe:int column:int distance:int placed)
;     (if (nil? placed) 1
;         (let gap (- (unbox (car placed)) column)
;           (if (= (* gap (- (* gap gap) (* distance distance))) 0) 0
;               (safe column (+ distance 1) (cdr placed))))))
;   (define (place:int size:int left:int column:int placed)
;     (if (= left 0) 1
;         (if (= column size) 0
;             (+ (if (= (safe column 1 placed) 0) 0
;                    (place size (- left 1) 0 (cons (box column) placed)))
;                (place size left (+ column 1) placed)))))
;   (define (run:int size:int) (let n (+ (% size 13) 5) (place n n 0 nil)))

declare ptr @make_integer(i64)
declare ptr @make_pair()

define i64 @safe(i64 %column, i64 %distance, ptr %placed) gc "shadow-stack" {
entry:
  %placed_root = alloca ptr
  call void @llvm.gcroot(ptr %placed_root, ptr null)
  store ptr %placed, ptr %placed_root
  %placed.1 = load ptr, ptr %placed_root
  %test = icmp eq ptr %placed.1, null
  br i1 %test, label %then, label %else
then:
  br label %join
else:
  %placed.2 = load ptr, ptr %placed_root
  %first = load ptr, ptr %placed.2
  %number = load i64, ptr %first
  %number.1 = sub i64 %number, %column
  %number.2 = mul i64 %number.1, %number.1
  %number.3 = mul i64 %distance, %distance
  %number.4 = sub i64 %number.2, %number.3
  %number.5 = mul i64 %number.1, %number.4
  %test.1 = icmp eq i64 %number.5, 0
  br i1 %test.1, label %then.1, label %else.1
then.1:
  br label %join.1
else.1:
  %number.6 = add i64 %distance, 1
  %placed.3 = load ptr, ptr %placed_root
  %field = getelementptr ptr, ptr %placed.3, i64 1
  %rest = load ptr, ptr %field
  %call = call i64 @safe(i64 %column, i64 %number.6, ptr %rest)
  br label %join.1
join.1:
  %result = phi i64 [ 0, %then.1 ], [ %call, %else.1 ]
  br label %join
join:
  %result.1 = phi i64 [ 1, %then ], [ %result, %join.1 ]
  ret i64 %result.1
}

define i64 @place(i64 %size, i64 %left, i64 %column, ptr %placed) gc "shadow-stack" {
entry:
  %placed_root = alloca ptr
  %temp_root = alloca ptr
  call void @llvm.gcroot(ptr %placed_root, ptr null)
  call void @llvm.gcroot(ptr %temp_root, ptr null)
  store ptr %placed, ptr %placed_root
  %test = icmp eq i64 %left, 0
  br i1 %test, label %then, label %else
then:
  br label %join
else:
  %test.1 = icmp eq i64 %column, %size
  br i1 %test.1, label %then.1, label %else.1
then.1:
  br label %join.1
else.1:
  %placed.1 = load ptr, ptr %placed_root
  %call = call i64 @safe(i64 %column, i64 1, ptr %placed.1)
  %test.2 = icmp eq i64 %call, 0
  br i1 %test.2, label %then.2, label %else.2
then.2:
  br label %join.2
else.2:
  %number = sub i64 %left, 1
  %boxed = call ptr @make_integer(i64 %column)
  store ptr %boxed, ptr %temp_root
  %pair = call ptr @make_pair()
  %temp = load ptr, ptr %temp_root
  %placed.2 = load ptr, ptr %placed_root
  store ptr %temp, ptr %pair
  %field = getelementptr ptr, ptr %pair, i64 1
  store ptr %placed.2, ptr %field
  %call.1 = call i64 @place(i64 %size, i64 %number, i64 0, ptr %pair)
  br label %join.2
join.2:
  %result = phi i64 [ 0, %then.2 ], [ %call.1, %else.2 ]
  %number.1 = add i64 %column, 1
  %placed.3 = load ptr, ptr %placed_root
  %call.2 = call i64 @place(i64 %size, i64 %left, i64 %number.1, ptr %placed.3)
  %number.2 = add i64 %result, %call.2
  br label %join.1
join.1:
  %result.1 = phi i64 [ 0, %then.1 ], [ %number.2, %join.2 ]
  br label %join
join:
  %result.2 = phi i64 [ 1, %then ], [ %result.1, %join.1 ]
  ret i64 %result.2
}

define i64 @run(i64 %size) gc "shadow-stack" {
entry:
  %number = urem i64 %size, 13
  %number.1 = add i64 %number, 5
  %call = call i64 @place(i64 %number.1, i64 %number.1, i64 0, ptr null)
  ret i64 %call
}
