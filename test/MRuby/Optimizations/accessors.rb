# Attributes and a Struct's members are read and written in place.
#
# RUN: %{ssa} | FileCheck %s --implicit-check-not=Send
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT --implicit-check-not="in add"

class Counter
  attr_accessor :count

  def initialize
    @count = 0
  end
end

Pair = Struct.new(:left, :right)

# CHECK-LABEL: function bump
# CHECK:       CheckMethod 'count'
# CHECK:       {{Ivar|Field}}Address '@count'
# CHECK:       LoadVariable
# CHECK:       CheckMethod 'count='
# CHECK:       StoreIvar
# EXIT-DAG: in bump: {{.*}}a method is not the expected one
def bump(counter)
  counter.count += 1
end

# CHECK-LABEL: function copy
# CHECK:       [[RIGHT:v[0-9]+]] = ArrayGet [[PAIR:v[0-9]+]] 1
# CHECK:       ArraySet [[PAIR]] 0 [[RIGHT]]
# EXIT-DAG: in copy: {{.*}}a store is to a frozen object
def copy(pair)
  pair.left = pair.right
end

class Pair
  def +(other) = left + other.right
end

# A Struct's own operator is inlined, and its guard holds.
# CHECK-LABEL: function add
# CHECK:       CheckMethod '+'
# CHECK:       AddInt
def add(pair) = pair + pair

p add(Pair.new(1, 2))
counter = Counter.new
p bump(counter), copy(Pair.new(1, 2))
p((copy(Pair.new(1, 2).freeze) rescue :frozen))
Counter.class_eval "def count; 40 end"
p bump(counter)

# REQUIRES: fast-paths
