# Objects whose ivars are not laid out as their class's source suggests.
#
# RUN: %{compare} %s -m O2 -m gc+exits

class Point
  attr_reader :x

  def initialize(x, y)
    @x = x
    @y = y
  end

  def sum = @x + @y
  def label = @label
  def move = @x += 1
end

def try(point) = [point.sum, point.label, point.move, point.x]

plain = Point.new(1, 2)
backwards = Point.allocate
backwards.instance_variable_set(:@y, 20)
backwards.instance_variable_set(:@label, :backwards)
backwards.instance_variable_set(:@x, 10)
wide = Point.new(100, 200)
shorter = Point.new(5, 6)
3.times do |round|
  p [plain, backwards, wide, shorter].map { |point| try(point) }
  12.times { |i| wide.instance_variable_set("@a#{round}_#{i}", i) }
  shorter.remove_instance_variable(:@x)
  shorter.instance_variable_set(:@x, round)
end

# `initialize` may meet an object that has its ivars, others, or is frozen.
[plain, backwards, wide, Point.allocate].each do |point|
  point.__send__(:initialize, 7, 8)
  p try(point)
end
p((plain.freeze.__send__(:initialize, 0, 0) rescue :frozen), plain.sum)
