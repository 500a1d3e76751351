# Objects, Arrays, Hashes, Ranges and lambdas that do not escape are never
# allocated, unless an exit needs them.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

class Vector
  attr_reader :x, :y

  def initialize(x, y)
    @x = x
    @y = y
  end

  def +(other)
    Vector.new(@x + other.x, @y + other.y)
  end
end

# CHECK-LABEL: function temporaries
# CHECK-NOT:   {{= New|Send|Operate|DirectCall}}
# CHECK:       MultiplyInt v{{[0-9]+}} 2 {{.*}}=virtual{{.*}}=virtual
# CHECK-NOT:   {{= New|Send|Operate|DirectCall}}
# CHECK:       Return
# EXIT: in temporaries: {{.*}}does not fit in a word
def temporaries(n)
  vector = Vector.new(n, 1) + Vector.new(1, n)
  pair = [vector, n]
  options = { scale: 1 }
  range = 1..n
  scaled = ->(value) { value * options[:scale] }
  double = n * 2
  double + scaled.call(pair[0].y) - range.end if pair[0].equal?(vector)
end

p temporaries(3)
p temporaries(3_000_000_000_000_000_000)
# Without boxing, it takes more to overflow.
p eval("temporaries(6_000_000_000_000_000_000) rescue :overflow")

# REQUIRES: fast-paths
