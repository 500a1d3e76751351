# Sends whose name or method is found only at run time, before and after that
# changes.
#
# RUN: %{compare} %s -m O2 -m gc+exits

def show
  p yield
rescue StandardError => error
  p error
end

class Ghost
  def real(n = 0) = n + 1
  def method_missing(name, *arguments) = name == :absent ? super : [name, arguments]
  def respond_to_missing?(name, _all) = name == :haunt

  private

  def hidden = :hidden
end

Wide = Struct.new(*("a".."z").map(&:to_sym))
class Named < Struct.new(:left, :right)
  def sum = left + right
end

def three(a, b, c) = a + b * c
def spread(list) = three(*list)

def probe(ghost)
  show { ghost.haunt(1, 2) }
  show { ghost.absent }
  show { [ghost.respond_to?(:haunt), ghost.respond_to?(:other)] }
  ["real", :real, "hidden", "ha" + "unt", 3].each do |name|
    show { ghost.send(name) }
    show { ghost.public_send(name) }
  end
  show { Ghost.instance_method(:real).bind_call(ghost, 4) }
  show { Ghost.instance_method(:real).bind_call(3, 4) }
end

ghost = Ghost.new
2.times { probe(ghost) }
Ghost.define_method(:haunt) { |*| :defined }
probe(ghost)
Ghost.define_method(:method_missing) { |*| :replaced }
Ghost.undef_method(:haunt)
probe(ghost)

[[1, 2, 3], [1.5, 2, 3], [1, 2], [1, 2, 3, 4], nil].each { |list| show { spread(list) } }

wide = Wide.new(*1..26)
show { [wide.a, wide.z, (wide.y = 0), wide.to_a.size] }
show { [Named.new(1, 2).sum, Named.new("a", "b").sum] }
show { Named.new(1).sum }

# `new` that is reached by `super` makes and initialises the receiver's class.
class Counted
  def self.new(n) = super(n + 1)
  def initialize(n) = @n = n
  attr_reader :n
end
class Scaled < Struct.new(:n)
  def self.new(n) = super(n + 1)
  def initialize(n) = super(n * 10)
end
class Text < String
  def self.new(text) = super(text * 2)
end
show { [Counted.new(1).n, Class.new(Counted).new(2).n, Scaled.new(1).n] }
show { [Text.new("ab"), Text.new("").class] }

blank = Ghost.allocate
show { blank.instance_variable_set(:@late, 0xffff_ffff & -2) }
show { [blank.instance_variable_get(:@late), blank.instance_variables] }
