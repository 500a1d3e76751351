# Objects and Arrays are found in a Hash without a call of their `hash` or
# `eql?`, until one of the methods that those would run is redefined.
#
# RUN: %{compare} %s -m O2 -m gc+exits

class Token; end

class Named
  attr_reader :name

  def initialize(name) = @name = name
  def hash = name.hash
  def eql?(other) = other.is_a?(Named) && name == other.name
end

TOKENS = Array.new(40) { Token.new }

def key_for(number)
  case number % 8
  when 0 then TOKENS[number % 40]
  when 1 then [number, -number]
  when 2 then [:a, "text #{number}", TOKENS[number % 40]]
  when 3 then [number, [number]]
  when 4 then [number.to_f, nil]
  when 5 then Named.new("name #{number}")
  when 6 then Array.new(number % 20, 2**40)
  else number
  end
end

def fill(size)
  table = {}
  size.times { |number| table[key_for(number)] = number }
  table
end

def search(table) = (0..40).map { |number| table[key_for(number)] }

def survey(label)
  [7, 16, 17, 40].each do |size|
    table = fill(size)
    table[key_for(9)] = table[key_for(8)] = :again
    table.delete(key_for(1))
    table[key_for(1)] = :back if size % 2 == 1
    found = (0..40).count { |number| table.key?(key_for(number)) }
    p [label, table.size, found, search(table)]
  end
end

survey :plain

# A key that has changed lies where its old hash put it.
[3, 60].each do |size|
  grid = {}
  size.times { |number| grid[[number, 1]] = number }
  grid.keys.first[1] = 2
  p grid[[0, 1]], grid.rehash[[0, 2]]
end

p Hash.new(:none)[[1]], Hash.new { |_, key| key + key }[[1]], { [1] => 2 }[[1.0]]
p({ Class.new(Array)[1] => 2 }[[1]], { [Class.new(String).new("a")] => 2 }[["a"]])
p(({ [1] => 2 }.freeze[[1]] = 3)) rescue p :frozen

# Each method is replaced by one that counts its calls, and then put back.
def watching(owner, name)
  $calls = 0
  owner.alias_method :unwatched, name
  owner.define_method(name) do |*arguments, &block|
    $calls += 1
    unwatched(*arguments, &block)
  end
  yield
  owner.alias_method name, :unwatched
  p [owner, name, $calls]
end

# No search passes a key whose place depends on its address.
def probes(count)
  tuple = [3, :a, "b"]
  searches = [5, 30].flat_map do |size|
    tuples = {}
    tokens = { TOKENS[0] => :token }
    size.times { |number| tuples[[number, :a, "b"]] = number }
    (size - 1).times { |number| tokens[TOKENS[number + 1]] = number }
    [[tuples, tuple], [tokens, TOKENS[0]]]
  end
  searches << [{ TOKENS[0] => :token }, TOKENS[1]]
  p searches.map { |table, key| table[key] }
  yield -> { count.times { searches.each { |table, key| table[key] } } }
end

[[Token, :hash], [Token, :eql?], [Integer, :hash], [Integer, :eql?],
 [Symbol, :hash], [String, :hash], [String, :eql?], [Array, :eql?],
 [Array, :length], [Array, :each], [Array, :hash]].each do |owner, name|
  probes(3) { |look| watching(owner, name, &look) }
end
