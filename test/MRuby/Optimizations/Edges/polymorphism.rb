# Calls that may reach several methods, of every kind, and receivers with none.
#
# RUN: %{compare} %s --most-exits 20 -m O2 -m O0 -m gc -m exits --seeds 1..4

def show
  p yield
rescue StandardError => error
  p error.class, error.backtrace.first(2)
end

class Plain
  attr_accessor :size

  def scale(by, plus = 0) = [by, plus]
end

Record = Struct.new(:name, :size) do
  def scale(by, plus = 1.5) = by * plus
end

class Computed
  def size = @size || raise(ArgumentError)

  def size=(size)
    @size = size && size + 1
  end

  def scale(by, *rest) = "#{by}#{rest}"
end

class First < Computed; end
class Second < Computed; end

class Wrapper < Computed
  def size = [super, yield_size]

  def size=(size)
    super(size || 0)
  end

  def yield_size = block_given?
  def scale(by) = caller(0).first(2)
end

class Integer
  def scale(by, plus = 2) = self * by + plus
  def [](bit) = (self >> bit) & 1
end

def resize(thing, size)
  thing.size = size
  thing.size
end

def scaled(thing) = [thing.scale(2), thing.scale([0.5].first, 3)]

def exercise(things)
  things.each do |thing|
    show { resize(thing, 7) }
    show { resize(thing, nil) }
  end
end

things = [Plain.new, Record.new, First.new, Second.new, Wrapper.new,
          Plain.new.freeze, Record.new.freeze, nil]
2.times { exercise(things) }
[Plain.new, Record.new, 4, Wrapper.new].each { |thing| show { scaled(thing) } }
show { (0..3).map { |bit| 5[bit] } }

# Definitions change, between calls and during one.
things[0].instance_eval "def size; :singleton end"
Second.class_eval "def size; Plain.send(:alias_method, :size, :class); 0 end"
exercise(things + [Plain.new])
Wrapper.send(:remove_method, :size)
Computed.send(:undef_method, :size=)
exercise(things)
