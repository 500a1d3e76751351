class Point
  attr_reader :x, :y

  def initialize(x, y)
    @x = x
    @y = y
  end

  def -(other) = Point.new(x - other.x, y - other.y)
  def length = Math.sqrt(x * x + y * y)
end

flock = Array.new(1000) { |i| Point.new(Math.sin(i * i), Math.cos(i)) }
crowds = flock.map { |a| flock.count { |b| (a - b).length < 0.2 } }
puts crowds.max
