# Nested core iterators and their blocks become plain loops, in which a captured
# variable is an unboxed value.
#
# RUN: %{ssa} | FileCheck %s --implicit-check-not=NewBlock
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

# CHECK-LABEL: function weigh
# CHECK:       CheckMethod 'each'
# CHECK:       Phi {{.*}} : Integer
# CHECK-NOT:   {{Send|Upvar|Register}}
# CHECK:       CheckMethod 'times'
# CHECK-NOT:   {{Send|Upvar|Register}}
# CHECK:       MultiplyInt {{.*}} [depth 4
# CHECK-NEXT:  AddInt {{.*}} [depth 4
def weigh(rows)
  sum = 0
  # EXIT-DAG: iterators.rb:[[#@LINE+1]]:in weigh: {{.*}}a method is not the expected one
  rows.each do |row|
    # EXIT-DAG: iterators.rb:[[#@LINE+1]]:in weigh: {{.*}}does not fit in a word
    3.times { |i| sum += row * i }
  end
  sum
end

p weigh([1, 2, 3])
p weigh([1, 3_000_000_000_000_000_000, 3])
# Without boxing, it takes more to overflow.
p eval("weigh([4_000_000_000_000_000_000]) rescue :overflow")
Array.class_eval "def each; yield 100 end"
p weigh([1, 2, 3])
