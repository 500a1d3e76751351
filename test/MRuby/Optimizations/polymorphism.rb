# A call that may reach a few methods branches to each, with no send.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

class Number
  attr_reader :worth

  def initialize(worth)
    @worth = worth
  end
end

class Zero
  def worth = 0
end

class Sum
  def initialize(left, right)
    @left = left
    @right = right
  end

  def worth = @left.worth + @right.worth
end

# CHECK-LABEL: function evaluate
# CHECK:       ChooseMethod 'worth'
# CHECK-NOT:   Send
# CHECK-DAG:   {{Ivar|Field}}Address '@worth'
# CHECK-DAG:   DirectCall 'worth'
# CHECK-NOT:   Send
# CHECK:       Return
# EXIT-DAG: 2 x {{.*}}in evaluate: {{.*}}a method is not the expected one
def evaluate(node)
  node.worth
end

p evaluate(Number.new(1)), evaluate(Zero.new)
p evaluate(Sum.new(Number.new(2), Sum.new(Zero.new, Number.new(3))))
p evaluate(eval("Struct.new(:worth).new(4)")) if ARGV.empty?
Zero.class_eval "def worth; :none end"
p evaluate(Zero.new), evaluate(Number.new(5))

# REQUIRES: fast-paths
