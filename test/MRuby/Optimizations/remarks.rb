# -Rpass-missed names each line that stays slow, once and in order. It says
# nothing of fast lines, and nothing unless it is asked.
#
# RUN: mruby-aot %s -Rpass-missed -o %t.o 2>&1 | FileCheck %s --implicit-check-not=remark:
# RUN: mruby-aot %s -o %t.o 2>&1 | count 0

class Circle
  def area
    3
  end
end

module Sided
  def area
    4
  end
end

class Square
  include Sided
end

def fast(circle)
  circle.area + 1
end

def slow(shape, stranger, name)
  # CHECK: remarks.rb:[[#@LINE+1]]: remark: 'area' is not inlined, since it may be any of 2 methods
  shape.area
  # CHECK: remarks.rb:[[#@LINE+1]]: remark: 'visit' is not inlined, since its receiver's class is not known
  stranger.visit
  # CHECK: remarks.rb:[[#@LINE+1]]: remark: '*' is done by a call, since its operands may not be numbers
  name * 2
  # CHECK: remarks.rb:[[#@LINE+1]]: remark: the block is allocated
  Hash.new { name }
end

fast(Circle.new)
stranger = eval("Struct.new(:visit).new")
slow(Circle.new, stranger, "circle")
slow(Square.new, stranger, "square")
