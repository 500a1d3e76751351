# A definition that changes in the middle of a loop counts from then on.
#
# RUN: %{compare} %s --most-exits 80 -m O2 -m gc+exits

# Prints what a probe gives, or how and where it fails.
def show
  p yield
rescue StandardError => error
  p error, error.backtrace
end

class Lamp
  WATTS = 40
  attr_accessor :state

  def initialize; @state = :off; end
  def colour; :white; end
  def describe; [colour, state, WATTS]; end
end

module Tinted
  def colour; [:tinted, super]; end
end

def watch
  lamp = Lamp.new
  seen = []
  2.times do |turn|
    seen << lamp.describe << Lamp.new.state
    yield lamp if turn == 0
  end
  seen
end

show { watch { |lamp| lamp.extend(Tinted) } }
show { watch { |lamp| def lamp.state; :own; end } }
show { watch { |lamp| lamp.send(:remove_instance_variable, :@state) } }
show { watch { Lamp.const_set(:WATTS, 60) } }
show { watch { Lamp.prepend(Tinted) } }
show { watch { Lamp.send(:define_method, :initialize) { @state = :on } } }
show { watch { Lamp.send(:alias_method, :state, :colour) } }
show { watch { eval "class Lamp; def colour; :red; end; end" } }
show { watch { Lamp.send(:undef_method, :colour) } }

def compute(list)
  seen = []
  2.times do |i|
    seen << [i % 2, i + 1, !i, i != 1, list.first, list[0], 2.5.floor]
    seen << [Math.sqrt(4.0), (1..2).include?(i), "a" == "a"]
    seen << (case i when 5 then :five end) << (case :a when :b then :b end)
    yield if i == 0
  end
  seen
end

[[Integer, :%], [Integer, :+], [Integer, :!], [Integer, :==], [Integer, :===],
 [Array, :first], [Array, :[]], [Float, :floor], [Math.singleton_class, :sqrt],
 [Range, :include?], [String, :==], [Symbol, :==]].each do |owner, name|
  owner.send(:alias_method, :original, name)
  seen = compute([5]) { owner.send(:define_method, name) { |*| :changed } }
  owner.send(:alias_method, name, :original)
  p seen
end

def freezes_itself
  @count = 0
  5.times { |i| @count += 1; freeze if i == 2 }
end

object = Object.new
show { object.send(:freezes_itself) }
p object.instance_variable_get(:@count)
