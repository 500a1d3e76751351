# After a guard has failed, the interpreter finishes the frame. Each method here
# is predicted to take an Integer and is given something else, so all that
# follows its first line is interpreted.
#
# RUN: %{compare} %s -m O2 -m gc+exits

def show
  p yield
rescue StandardError => error
  p error, error.backtrace
end

# A value whose class the compiler cannot foresee.
def surprise = Object.const_get(%w[Flo at].join)::EPSILON * 0 + 1.5

module Outer
  LIMIT = 7
  class Base
    @@made = 0
    def greet(name, mark = "!") = "hello #{name}#{mark}"
  end

  class Child < Base
    attr_accessor :kept

    def values(n)
      n += 1
      $last = @kept = n
      @@made += 1
      [n, -3, 300, 70_000, 2.5, :a, "s", nil, true, self.class, LIMIT,
       Outer::LIMIT, $last, @kept, @@made, (1..n), { n => [*[1, 2], n] }]
    end

    def greet(name, *others)
      name + name
      super + super("again", "?") + others.inspect
    end
  end
end

def operators(n)
  n += 1
  list = [n, n - 1, n * 2, n / 2, n < 2, n <= 2, n > 2, n >= 2, n == 2.5]
  list[1] = list[0]
  first, (second, *), *rest, last = list
  [first, second, rest, last, { a: 1 }[:a], "text"[1], 2**62 + 2**62 - 1]
end

def loops(n)
  n += 1
  seen = []
  while n < 9
    n += 1
    begin
      next if n.to_i.even?
      break if n > 7
    ensure
      seen << n
    end
  end
  seen
end

def blocks(n)
  n += 1
  [1, 2].each { |step| n += step }
  found = [4, 5, 6].each { |item| break item if item > n - 1 }
  adder = ->(more) { n += more }
  adder.call(found)
  [7].each { |item| return [n, item, yield(n)] }
end

def errors(n)
  n += 1
  tries = 0
  begin
    tries += 1
    raise ArgumentError, "try #{tries}" if tries < 3
    n.missing
  rescue TypeError
    :wrong
  rescue ArgumentError
    retry
  ensure
    puts "after #{tries}"
  end
end

def keywords(n, scale: 2, **others)
  n += 1
  scale > 4 ? [n, others] : keywords(n, scale: scale * 2, extra: n, **others)
end

def suspends(n)
  n += 1
  2.times { n += Fiber.yield(n) }
  n
end

def deep(n) = n < 1 ? n : 1 + deep(n - 1)

child = Outer::Child.new
[1, surprise].each do |n|
  show { child.values(n) }
  show { child.greet(n, 1) }
  show { operators(n) }
  show { loops(n) }
  show { blocks(n) { |sum| sum * 2 } }
  show { errors(n) }
  show { keywords(n) }
  show { deep(n + 100) }
  fiber = Fiber.new { suspends(n) }
  show { [fiber.resume, fiber.resume(1), fiber.resume(2)] }
end

# From 4.0, one instruction adds to a variable in place, whatever it holds.
class Cursor
  attr_reader :at

  def initialize(at) = @at = at
  def +(step) = Cursor.new(at + step)
  def -(step) = at < step ? raise("before the start") : Cursor.new(at - step)
end

def moved(cursor, after)
  cursor += 3
  cursor -= 5
  [cursor.at, after]
end

show { moved(Cursor.new(4), :kept) }
show { moved(Cursor.new(1), :kept) }
