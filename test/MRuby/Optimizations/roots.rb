# Code that cannot collect gets no roots, and code that can gets them.
#
# RUN: %{ir} | FileCheck %s --check-prefixes=CHECK,%{boxing}
# RUN: mruby-aot %s --stress=gc -o %t
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

# CHECK-LABEL: define {{.*}}Object_sum.{{[0-9]+}}(
# CHECK-NOT:   arena
# CHECK:       {{^}$}}
# EXIT: in sum: {{.*}}an operand has an unexpected type
def sum(rows)
  total = 0
  rows.each { |row| total += row[0] }
  total
end

# CHECK-LABEL: define {{.*}}Object_take.{{[0-9]+}}(
# CHECK:       [[ROW:%[0-9]+]] = call {{.*}} @holdfast_array_pop
# PAIRS:       [[BITS:%[0-9]+]] = extractvalue {{.*}} [[ROW]], 0
# PAIRS:       [[ROOT:%[0-9]+]] = call {{.*}} @holdfast_reference_in(i64 [[BITS]],
# CHECK:       %arena.base
# WORDS:       [[ROOT:%[0-9]+]] = select {{.*}} [[ROW]], ptr addrspace(1) null
# CHECK:       store ptr addrspace(1) [[ROOT]]
# CHECK:       @holdfast_send
def take(rows)
  row = rows.pop
  GC.start
  row
end

# A parameter that is never assigned lies on the VM's stack.
# CHECK-LABEL: define {{.*}}Object_keep.{{[0-9]+}}(
# WORDS-NOT:   arena
# CHECK:       {{^}$}}
def keep(row)
  GC.start
  row
end

p sum([[1], [2]]), take([[1], [2]]), keep([[3]].dup)
# The VM takes over the loop, and collects in it.
p eval("sum([[1], Hash.new { GC.start; 5 }, [2]])")
