# In a class that names no Float, the runtime does the operators for them.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

class Tally
  # CHECK-LABEL: function all
  # CHECK:       AddInt
  # CHECK:       OperateOnFloats
  # CHECK-NOT:   AddFloat
  # CHECK-LABEL: function
  # EXIT: in all: {{.*}}an operand has an unexpected type
  def all(left, right)
    left + 1 < 0 || right - 1 < 0
    [left - right, left / 2, left <= right, left > right]
  end

  def mixed(left, right) = [left * right, left / right, left == right]
end

# The program names a Float, but the analysis does not follow what `eval` gives.
p 0.5
values = eval "[3, -2, 2**53 + 1, 2.5, 0.0, -0.0, 2.0**53, 1e300, 1e-300, " \
              "Float::INFINITY, Float::NAN]"
tally = Tally.new
values.product(values).each do |left, right|
  results = tally.all(left, right) + (tally.mixed(left, right) rescue [])
  p(results.map { |each| each.is_a?(Float) ? "%.17g" % each : each })
end
p((tally.all(values[99], 1) rescue :no_number))
