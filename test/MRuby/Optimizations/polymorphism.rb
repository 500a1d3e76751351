# A call that may reach a few methods branches to each, with no send.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

class Number
  attr_reader :value

  def initialize(value)
    @value = value
  end
end

class Zero
  def value = 0
end

class Sum
  def initialize(left, right)
    @left = left
    @right = right
  end

  def value = @left.value + @right.value
end

# CHECK-LABEL: function evaluate
# CHECK:       ChooseMethod 'value'
# CHECK-NOT:   Send
# CHECK-DAG:   IvarAddress '@value'
# CHECK-DAG:   DirectCall 'value'
# CHECK-NOT:   Send
# CHECK:       Return
# EXIT-DAG: 2 x {{.*}}in evaluate: {{.*}}a method is not the expected one
def evaluate(node)
  node.value
end

p evaluate(Number.new(1)), evaluate(Zero.new)
p evaluate(Sum.new(Number.new(2), Sum.new(Zero.new, Number.new(3))))
p evaluate(eval("Struct.new(:value).new(4)")) if ARGV.empty?
Zero.class_eval "def value; :none end"
p evaluate(Zero.new), evaluate(Number.new(5))
