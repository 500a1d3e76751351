; A front end for LLVM's shadow stack changes one string and its root-walking
; loop. Both versions run here on the example's collector.
;
; RUN: split-file %s %t
; DEFINE: %{link} = clang -O2 -I%{src}/runtime/include %{src}/examples/front-end/collector.c -o %t/program
; RUN: %{link} %t/list.ll %t/chain.c && %t/program | FileCheck %s
; RUN: sed 's/"shadow-stack"/"holdfast-shadow"/' %t/list.ll > %t/migrated.ll
; RUN: %{link} -fpass-plugin=%{plugin} %t/migrated.ll %{lib}/libholdfast_roots.a && %t/program | FileCheck %s
;
; CHECK: {{^}}1000{{$}}

;--- list.ll
target triple = "x86_64-pc-linux-gnu"

declare ptr @allocate_node()
declare void @print_number(i64)

define i32 @main() gc "shadow-stack" {
entry:
  %list = alloca ptr
  call void @llvm.gcroot(ptr %list, ptr null)
  store ptr null, ptr %list
  br label %grow
grow:
  %n = phi i64 [ 0, %entry ], [ %n.next, %grow ]
  call ptr @allocate_node()
  call ptr @allocate_node()
  %node = call ptr @allocate_node()
  %rest = load ptr, ptr %list
  store ptr %rest, ptr %node
  store ptr %node, ptr %list
  %n.next = add i64 %n, 1
  %more = icmp ult i64 %n.next, 1000
  br i1 %more, label %grow, label %count
count:
  %at = phi ptr [ %node, %grow ], [ %next, %count ]
  %length = phi i64 [ 1, %grow ], [ %longer, %count ]
  %next = load ptr, ptr %at
  %longer = add i64 %length, 1
  %last = icmp eq ptr %next, null
  br i1 %last, label %done, label %count
done:
  call void @print_number(i64 %length)
  ret i32 0
}

;--- chain.c
#include <holdfast.h>

struct frame {
  struct frame *next;
  const int *count;
  void *roots[];
} *llvm_gc_root_chain;

void holdfast_visit_roots(holdfast_visitor *visit, void *context) {
  for (struct frame *f = llvm_gc_root_chain; f; f = f->next)
    for (int i = 0; i != *f->count; ++i)
      visit(&f->roots[i], context);
}
