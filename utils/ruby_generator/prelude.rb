class Trouble < StandardError; end
class Mishap < Trouble; end

# Stands in for a number.
class Odd
  def +(other) = 11
  def -(other) = 12
  def *(other) = self
  def %(other) = 13
  def <(other) = true
  def >(other) = false
  def to_s = "odd"
  alias inspect to_s
end

module Shape
  def +(other) = self.class.new((a + other.a) % 1009, b, nil)
  def [](index) = index == 0 ? a : b
  def to_s = "shape"
  def method_missing(name, *rest) = name == :ghost ? rest.size : super
end

module Late; end

class Base
  include Shape
  attr_accessor :a, :b, :link

  def initialize(a, b, link)
    @a = a
    @b = b
    @link = link
  end
end

class Sub < Base
  def initialize(a, b, link)
    @extra = a
    super
  end
end

class Other
  include Shape
  attr_accessor :b, :link
  attr_writer :a

  def initialize(a, b, link)
    @link = link if link
    @b = b
    @a = a
  end

  def a = @a
end

Record = Struct.new(:a, :b, :link)
Record.include(Shape)

def show(value, depth = 2)
  case value
  when Float then "%.17g" % value
  when Array then "[#{value.map { |item| show(item, depth) }.join(" ")}]"
  when Hash then "table#{show(value.to_a, depth)}"
  when Shape
    return "..." if depth == 0
    "#{value.class}#{show([value.a, value.b, value.link], depth - 1)}"
  when Exception then "#{value.class}: #{value.message.split(":0x")[0]}"
  else value.inspect
  end
end

def note(*values) = puts(show(values))
def trace(lines) = puts((lines || []).map { |line| line.split("/")[-1] }.join(" "))
def pause(value) = Fiber.yield(value)
def descend(depth, &block) = depth == 0 ? yield(0) : descend(depth - 1, &block)

def reset
  $round = $spy = 0
  $num = @num = 1
  $str = @str = "a string too long to be embedded"
  $list = @list = [1, 2, 3, 4]
  $obj = @obj = Base.new(1, 2, nil)
  $table = { p: 1, q: 2 }
  $proc = proc { |n| n }
end

K0 = 3
K1 = 40
