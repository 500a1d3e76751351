# `new` and `initialize` become one allocation, with the ivars already set.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

class Point
  attr_reader :x, :y

  def initialize(x, y)
    @x = x
    @y = y
  end
end

# CHECK-LABEL: function on_axis
# CHECK:       [[X:v[0-9]+]] = Parameter r1
# CHECK:       CheckMethod 'new'
# CHECK:       CheckMethod 'initialize'
# CHECK-NOT:   {{Send|DirectCall|Ivar}}
# CHECK:       [[POINT:v[0-9]+]] = NewObject (@x @y) v{{[0-9]+}} [[X]] 0
# CHECK-NEXT:  Return [[POINT]]
# EXIT: 2 x {{.*}}in on_axis: {{.*}}a method is not the expected one
def on_axis(x)
  Point.new(x, 0)
end

p on_axis(1).x
Point.class_eval "def initialize(x, y) @x = -x end"
p on_axis(2).x
Point.instance_eval "def new(x, y) x + y end"
p on_axis(3)

# REQUIRES: fast-paths
