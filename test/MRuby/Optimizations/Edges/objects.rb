# Objects that are not allocated at first keep their identity and contents.
#
# RUN: %{compare} %s --most-exits 14 -m O2 -m gc+exits

# Prints what a probe gives, or how and where it fails.
def show
  p yield
rescue StandardError => error
  p error, error.backtrace
end

LARGEST = 4_611_686_018_427_387_903

class Cell
  attr_accessor :value, :link

  def initialize(value, link = nil)
    @value = value
    @link = link
  end
end

def aliased(step)
  cell = Cell.new(1)
  both = [cell, cell]
  both[1].value = LARGEST + step
  [both[0].equal?(both[1]), cell.value]
end

def cyclic(step)
  cell = Cell.new(1)
  cell.link = [cell, { back: cell }]
  LARGEST + step
  $escaped = cell.link
  $escaped[1][:back].equal?($escaped[0])
end

def escapes_in_loop(turn)
  cell = Cell.new(0)
  3.times { |i| $escaped = cell if i == turn; cell.value = i }
  [$escaped.value, $escaped.equal?(cell)]
end

def swapped(turns)
  a = Cell.new(1)
  b = Cell.new(10)
  turns.times { a, b = b, a; a.value += 1 }
  [a.value, b.value]
end

def merged(choice)
  inner = Cell.new(1)
  outer = Cell.new(inner)
  choice == 0 ? outer.value = Cell.new(5) : inner.value = 9
  outer.value.link = 7
  [inner.value, inner.link, outer.value.value]
end

[0, 1].each do |n|
  show { [aliased(n), cyclic(n), escapes_in_loop(n), swapped(n * 3), merged(n)] }
end

def rescued
  cell = Cell.new(0)
  begin
    cell.value = 1
    Integer("one")
    cell.value = 2
  rescue ArgumentError
    cell.link = cell.value
  end
  [cell.value, cell.link]
end

def literals
  outside = "a"
  made = []
  2.times { inside = "b"; made << outside << (inside << "c") }
  [made, made[0].equal?(made[2])]
end

def append(*list); list << 0; end

def splats
  list = [1, 2]
  copy = [*list] << 3
  _, *rest = list
  [append(*list), copy, rest << 4, list]
end

show { [rescued, literals, splats] }
show { Cell.new }
show { Cell.new(1).freeze.value = 2 }

def options(size, depth: 2, width: LARGEST + size, **others)
  others[:seen] = true
  [depth, width, others]
end

def required(key:); key; end
def positional(hash = nil); hash; end

def keywords
  given = { depth: 5, colour: :red }
  [options(1, other: 1, depth: 0), options(0, **given), given,
   positional(key: 1), options(0, **{})]
end

show { keywords }
show { required }
show { required(key: 1, extra: 2) }
show { options(depth: 1) }

# A copy has its own variables, and neither a singleton class nor a frozen mark.
class Sheet
  attr_accessor :title, :lines

  def initialize(title) = @title = title
end

def copies(sheet) = Array.new(2) { sheet.dup }

[Sheet.new("a"), Sheet.allocate, Sheet.new("b").freeze, Sheet.new("c").extend(Comparable)].each do |sheet|
  first, second = copies(sheet)
  first.lines = [1]
  p [first.title, first.lines, second.lines, sheet.lines, second.frozen?, second.is_a?(Comparable)]
end
class Sheet
  def initialize_copy(other) = @title = "copy of #{other.title}"
end
p copies(Sheet.new("d")).map(&:title)
