# A key's own `hash` and `eql?` are called as mruby calls them, whatever they do.
#
# RUN: %{compare} %s -m O2 -m O0 -m gc+exits

class Cell
  attr_reader :number

  def initialize(number) = @number = number
  def inspect = "cell #{number}"

  def hash
    $calls << number
    $hashing ? $hashing.call(self) : number % 11
  end

  def eql?(other)
    $calls << [number, other.is_a?(Cell) ? other.number : other]
    $comparing&.call(self)
    other.is_a?(Cell) && number == other.number
  end
end

def show
  $calls = []
  p yield
rescue StandardError => error
  p error, error.backtrace
ensure
  $hashing = $comparing = nil
  p $calls
end

def table(size, table = {})
  $calls = []
  size.times { |number| table[number % 5 == 4 ? number : Cell.new(number)] = number }
  table
end

[0, 3, 16, 17, 40].each do |size|
  show { table(size).size }
  cells = table(size)
  cells.delete(Cell.new(1))
  [0, 1, 2, 33, 99].each do |number|
    key = Cell.new(number)
    show { [cells[key], cells.key?(key), cells.fetch(key, :none), cells.send(:[], key)] }
    show { [cells[key] = "new #{number}", cells.store(key, :again), cells[key], cells.size] }
  end
end

class Fallback < Hash
  def default(key = nil) = [:own, key]
end

[3, 20].each do |size|
  absent = Cell.new(77)
  [Hash.new(:given), Hash.new { |all, key| all[key] = all.size }, Fallback.new].each do |empty|
    filled = table(size, empty)
    show { [filled[absent], filled[absent]] }
  end

  cells = table(size)
  second = Cell.new(2)
  show { cells.dup.freeze[second] = 1 }
  show { $comparing = ->(_) { raise IndexError, "comparing" }; cells[second] }
  show { $hashing = ->(_) { raise IndexError, "hashing" }; cells.key?(second) }
  show { $comparing = ->(_) { GC.start }; cells[Cell.new(2)] = "kept #{size}" }
  show { $comparing = proc { next eval("1") }; cells[second] }
  show { Fiber.new { $comparing = ->(_) { Fiber.yield }; cells[second] }.resume }
  show { $comparing = ->(_) { 60.times { |more| cells[more] = more } }; cells[second] }
  cells = table(size)
  show { $comparing = ->(_) { cells.clear }; cells[second] = 1 }
end

# A `return` passes through the search, and a definition is seen within it.
def leave(cells)
  $comparing = proc { |cell| return cell }
  cells[Cell.new(2)]
  :stayed
end

cells = table(4)
show { leave(cells) }
show do
  $comparing = ->(_) { Cell.define_method(:eql?) { |other| other.number == 3 } }
  cells[Cell.new(2)]
end
