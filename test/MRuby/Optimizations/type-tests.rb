# A test of a value's class says what to expect of it in the branch that follows.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

# Each `each` is inlined with its block, though they are different methods.
# CHECK-LABEL: function count
# CHECK-NOT:   NewBlock
# CHECK-LABEL: function
# EXIT: in count: {{.*}}a method is not the expected one
def count(value)
  total = 0
  case value
  when Array then value.each { |item| total += item }
  when Hash then value.each { |_, item| total += item }
  else total = value
  end
  total
end

p count([1, 2]), count({ a: 3 }), count(4)
eval "Backwards = Class.new(Array) { def each = yield(-1) }"
p eval("count(Backwards.new)")
