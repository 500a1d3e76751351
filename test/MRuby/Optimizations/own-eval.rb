# A program's own `eval` is a method like any other, and Kernel's still sees the
# variables.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

class Sum
  def initialize(terms) = @terms = terms

  # CHECK-LABEL: function eval
  # CHECK-NOT:   NewBlock
  # CHECK-LABEL: function
  def eval
    total = 0
    @terms.each { |term| total += term.is_a?(Sum) ? term.eval : term }
    total
  end
end

# EXIT: in peek:
def peek(list)
  seen = 0
  list.each { |item| seen += item; eval("seen *= 2") }
  seen
end

p Sum.new([1, Sum.new([2, 3])]).eval, peek([1, 2])
