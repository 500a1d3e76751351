# From 3.3, mruby finds a cycle by searching the callers' frames for its objects.
#
# RUN: %{compare} %s --most-exits 5 -m O2 -m O0 -m gc -m exits --seeds 1..4

class Link
  attr_accessor :others

  def initialize
    @others = []
    @depth = 0
  end

  def deeper
    @depth += 1
    @depth < 3 ? yield : :deep
  ensure
    @depth -= 1
  end
end

class Described < Link
  def inspect
    @depth += 1
    text = @depth < 3 ? super.gsub("Described", "D").size : 0
    @depth -= 1
    "<#{text}>"
  end
end

class Bag < Array
  def to_s = "Bag#{map { |item| item.equal?(self) ? "self" : [item].inspect }}"
  def inspect = super.upcase
  def ==(other) = super && size < 9
end

class Holder < Link
  def inspect = deeper { "H#{@others.inspect}" }.to_s
  def ==(other) = deeper { @others == other.others }
end

def tie(kind)
  link = kind.new
  link.others << link
  link
end

5.times do
  p tie(Described), tie(Holder)
  p tie(Holder) == tie(Holder)
  bags = Array.new(2) { Bag.new(1) { Bag.new(2, 0) } }
  p bags[0], bags[0] == bags[1]
  puts bags[0].to_s
  next unless respond_to?(:__method_recursive?, true)

  lists = Array.new(2) { [].then { |list| list << list } }
  p lists[0].hash == lists[1].hash, [[1], [[1]]].hash == [[1], [[1]]].hash
end
