# Draws the Mandelbrot set, with a new object for each step of the arithmetic.

class Point
  attr_reader :x, :y

  def initialize(x, y)
    @x = x
    @y = y
  end

  def +(other) = Point.new(x + other.x, y + other.y)
  def squared = Point.new(x * x - y * y, 2 * x * y)
  def escaped? = x * x + y * y > 4
end

def shade(c)
  z = c
  2000.times do |step|
    return " .:-=+*%"[step / 3] || "#" if z.escaped?
    z = z.squared + c
  end
  "@"
end

(-11..11).each do |row|
  puts (-52..19).map { |column| shade(Point.new(column / 26.0, row / 10.0)) }.join
end
