# The front end places no roots. In whichever form it hands references over,
# stock opt and llc put `list` in the arena across the call, and the result runs.
#
# DEFINE: %{form} =
# DEFINE: %{compile} = mruby-aot %s --no-lower --roots=%{form}
# DEFINE: %{show} = %{compile} -o %t.ll && cat %t.ll
# DEFINE: %{lower} = %{opt} -passes='default<O2>,holdfast-lower,holdfast-verify'
# DEFINE: %{check} = \
# DEFINE:   %{lower} %t.ll | FileCheck %s --check-prefix=LOWERED \
# DEFINE:     --implicit-check-not='call {{.*}}@llvm.{{gcroot|experimental.gc}}' \
# DEFINE:   && %{llc} %t.ll -o - | FileCheck %s --check-prefix=X86
# DEFINE: %{run} = cc %t.o %{runtime} -o %t \
# DEFINE:   && %t | FileCheck %s --check-prefix=OUTPUT
# DEFINE: %{twins} = %{compile} --stress=gc -o %t.ll \
# DEFINE:   && %{llc} %t.ll -filetype=obj -o %t.o && %{run} \
# DEFINE:   && %{lower} %t.ll | %{llc} -filetype=obj -o %t.o && %{run}
#
# REDEFINE: %{form} = ssa
# RUN: %{show} | FileCheck %s --check-prefix=SSA \
# RUN:   --implicit-check-not=%%arena --implicit-check-not=@llvm.gcroot
# RUN: %{check}
# RUN: %{twins}
#
# REDEFINE: %{form} = gcroot
# RUN: %{show} | FileCheck %s --check-prefix=GCROOT
# RUN: %{check}
# RUN: %{twins}
#
# REDEFINE: %{form} = statepoint
# RUN: %{show} | FileCheck %s --check-prefix=STATEPOINT
# RUN: %{check}
# RUN: %{twins}

# SSA: define {{.*}}Object_outlive{{.*}} gc "holdfast-arena"
# SSA: call {{.*}} @holdfast_send

# GCROOT: define {{.*}}Object_outlive{{.*}} gc "holdfast-arena"
# GCROOT: call void @llvm.gcroot(ptr [[SLOT:%[a-z0-9.]+]], ptr null)
# GCROOT: store ptr addrspace(1) {{.*}}, ptr [[SLOT]]
# GCROOT: @holdfast_send
# GCROOT: load ptr addrspace(1), ptr [[SLOT]]

# STATEPOINT: define {{.*}}Object_outlive{{.*}} gc "holdfast-arena"
# STATEPOINT: [[TOKEN:%[a-z0-9]+]] = call token {{.*}}@holdfast_send{{.*}} [ "gc-live"(ptr addrspace(1) %{{.+}}) ]
# STATEPOINT: @llvm.experimental.gc.relocate.p1(token [[TOKEN]], i32 0, i32 0)

# LOWERED-LABEL: define {{.*}}Object_outlive
# LOWERED:       %arena.base{{[0-9]*}} = load
# LOWERED:       store ptr addrspace(1) %
# LOWERED:       call {{.*}} @holdfast_send
# LOWERED:       [[INDEX:%arena.index[0-9]*]] = load i32
# LOWERED-NEXT:  [[RESTORED:%[0-9]+]] = sub i32 [[INDEX]]
# LOWERED:       store i32 [[RESTORED]]

# The index goes up, the value is stored, and the index comes down again.
# X86-LABEL: {{^}}ruby.Object_outlive
# X86:       addl $[[#SLOTS:]], %e
# X86:       movl %e{{[a-z]+}}, [[#INDEX:]](%[[STATE:r[a-z0-9]+]])
# X86:       movq %r{{[a-z0-9]+}}, {{-?[0-9]*}}(%r{{[a-z0-9]+}},%r{{[a-z0-9]+}},8)
# X86:       callq holdfast_send
# X86:       addl $-[[#SLOTS]], [[#INDEX]](%[[STATE]])

def outlive(count)
  list = [count]
  list << count
  GC.start
  list
end

# OUTPUT: [7, 7]
p outlive(7)
