# Method#call, on every kind of method; and operators that are inlined.
#
# RUN: %{compare} %s --most-exits 24 -m O2 -m gc -m exits --seeds 1..3

def show
  p yield
rescue StandardError => error
  p error.class, error.backtrace.first(3)
end

class Base
  def plain(first, second = 2, *rest, key: 3) = [first, second, rest, key]
  def given = block_given? ? yield(self.class) : __method__
  def failing = raise(ArgumentError)
  def pausing(value) = Fiber.yield(value)
  def method_missing(name, *rest) = [name, rest]
  def respond_to_missing?(name, _) = name == :ghost
  alias renamed given
  define_method(:made) { |value| [value, self.class] }
end

class Derived < Base
  def plain(*) = super + [:derived]
end

2.times do
  object = Derived.new
  show { object.method(:plain).call(1) }
  show { Base.new.method(:plain)[1, 2, 3, 4, 5, key: 6] }
  show { Base.new.method(:plain).call }
  show { [object.method(:given).call, object.method(:renamed).call] }
  show { object.method(:given).call { |kind| break kind } }
  show { object.method(:failing).call }
  show { [object.method(:made).call(1), object.method(:ghost).call(2)] }
  show { [1, 2].map(&object.method(:made)) + [[3].method(:first).call] }
  fiber = Fiber.new { object.method(:pausing).call(1) + 1 }
  show { [fiber.resume, fiber.resume(5)] }
end

Vector = Struct.new(:x) do
  include Comparable
  def +(other) = Vector.new(x + other.x)
  def <=>(other) = x <=> other.x
end

def combine(left, right) = [left + right, left < right, left >= right]

show { combine(Vector.new(1), Vector.new(2)) }
show { combine(Vector.new(1), Vector.new(Float::NAN)) }
show { eval("combine(1, 2.5) + combine('a', 'b')") }
