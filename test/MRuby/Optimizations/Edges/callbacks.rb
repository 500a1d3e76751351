# Blocks that the library's C functions call, and every way of leaving them.
#
# RUN: %{compare} %s -m O2 -m gc+exits

def show
  p yield
rescue StandardError => error
  p error, error.backtrace
end

def first_large(size)
  Array.new(size) { |index| return index if index > 2 }
  :none
end

def sorted(list, &order) = list.dup.sort!(&order)

class Late
  def rank = 1
end

show { Array.new(4) { |index| Array.new(index) { |inner| "#{index}#{inner}" } } }
show { Array.new(5) { |index| index == 3 ? 1.5 * index : index * 2 } }
show { Array.new(5) { |index| index == 3 ? (break :left) : index } }
show { Array.new(5) { |index| index == 3 ? (next :skipped) : index } }
show { Array.new(5) { |index| index == 3 ? raise("at #{index}") : index } }
show { catch(:out) { Array.new(5) { |index| index == 3 ? throw(:out, 9) : 0 } } }
show { [first_large(2), first_large(9)] }
show { Array.new(3) { |index| -> { index += 1 } }.map(&:call) }
show { Array.new(2) { |*all| all } + Array.new(2) { |a, b| [a, b] } }
show { Array.new(2, &->(index) { index }) }
show { Array.new(2, &->(a, b) { a + b }) }
show { Array.new(3) { |index| begin; 1 / (index - 1); rescue; :rescued; end } }
show { Array.new(3, :unused) { |index| index } + Array.new(0) { 1 } }
show { Array.new(300) { |index| GC.start if index == 200; "#{index}" }.last(2) }
show { Array.new(2, &eval("proc { |index| -> { index } }")).map(&:call) }

# The block can reach the Array that it fills.
class Row < Array
  def initialize(size, &step) = super(size) { |index| step.call(self, index) }
end

show { Row.new(4) { |row, index| row.dup } }
show { Row.new(4) { |row, index| row.clear if index == 2; index } }
show { Row.new(4) { |row, index| row.freeze if index == 2; index } }
show { Fiber.new { Array.new(2) { |index| Fiber.yield(index) } }.resume }

show { sorted([3, 1, 2]) { |a, b| b <=> a } }
show { sorted([3, 1.5, 2]) { |a, b| a <=> b } }
show { sorted([3, "a", 2]) { |a, b| a <=> b } }
show { [4, 5, 6].index { |item| item > 4 } }
show { [4, 5, 6].rindex { |item| item.nothing } }

# What a block defines is seen by its later calls, and by the caller.
late = Late.new
show do
  ranks = Array.new(4) do |index|
    Late.define_method(:rank) { 2 } if index == 2
    late.rank
  end
  ranks << late.rank
end
