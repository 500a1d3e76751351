# A method and an accessor are inlined behind guards, with a frame state of
# depth 1 inside the callee.
# REQUIRES: mruby-3.1, word-boxing
# RUN: %{snapshot} --print-ssa > %t
# RUN: diff %S/inlined-method.ssa %t

class Square
  attr_reader :side
  def initialize = @side = 3
  def area = side * side
end
def measure(shape) = shape.area
measure(Square.new)
