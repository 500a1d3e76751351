# Shortcuts on containers that are embedded, shared, frozen or subclassed.
#
# RUN: %{compare} %s --most-exits 180 -m O2 -m gc+exits

def show
  p yield
rescue StandardError => error
  p error
end

class List < Array
  def size; :own; end
  def <<(_) :own; end
end

class Text < String
  def ==(_) :own; end
end

class Table < Hash
  def default(_ = nil) :own; end
end

def arrays
  $owner = (1..30).to_a
  [[], [1, 2, 3], [1, 2, 3, 4], $owner[2, 20], [1].freeze, List.new(2, 0)]
end

def probe_array(array, index)
  show { [array.size, array.empty?, array.first, array.last, array[index]] }
  show { array[index] = :stored; array }
  show { array << :pushed }
  show { [array.pop, array.shift, array, $owner] }
end

[0, 3, -1, -5, 25, 1.9, nil].each do |index|
  arrays.each { |array| probe_array(array, index) }
end

def strings
  $owner = "x" * 60
  ["", "a", "y" * 23, "y" * 24, $owner[1, 40], "f".freeze, Text.new("a")]
end

def probe_string(string, part)
  show { [string.size, string.getbyte(-1), string[0], string[1, 2]] }
  show { [string == "a", string * 2, "<#{string}#{part}>", [string].join] }
  show { [string << part, $owner] }
  show { string << string }
end

["b", "z" * 30, 65, -1, :symbol, nil].each do |part|
  strings.each { |string| probe_string(string, part) }
end

def probe_hash(hash, key)
  show { [hash[key], hash.key?(key), hash.size] }
  show { hash[key] = 0; hash }
end

[1, 1.0, "a", :a, nil, 1 << 62].each do |key|
  [{ 1 => 2 }, { 1.0 => 2 }, { "a" => 1 }, { a: 1 }.freeze, Hash.new(5),
   Hash.new { |_, missing| [missing] }, Table.new].each do |hash|
    probe_hash(hash, key)
  end
end

def with_deletions
  hash = {}
  40.times { |i| hash[-i] = hash["s#{i}"] = hash[:"k#{i}"] = i }
  40.times { |i| hash.delete(i.odd? ? "s#{i}" : -i) }
  10.times { hash.shift }
  hash[0] = :again
  found = (0..40).map { |i| [hash[-i], hash["s#{i}"], hash.key?(:"k#{i}")] }
  [found, hash.keys, hash.values]
end

show { with_deletions }

Pair = Struct.new(:left, :right)
show { pair = Pair.new(1); pair.right = 2; [pair.left, pair[-1], *pair] }
show { Pair.new(1, 2, 3) }
show { Pair.new(1, 2).is_a?(Array) }
show { [1].size(1) }

def classify(value)
  case value
  when nil, true, :a, 1, "a" then :literal
  when Integer, Float then :number
  when String, Array, Hash then :container
  when Comparable then :comparable
  end
end

p [nil, false, :b, 1.0, 1 << 62, Text.new("a"), List.new, Table.new,
   Pair.new].map { |value| classify(value) }

def rearrange(array, start, length, other)
  show { array[start, length] }
  show { [array[start, length] = other, array] }
  show { [array.rotate!, array.rotate!(start)] }
end

[[0, 0], [0, 3], [1, 2], [2, 2], [3, 0], [4, 0], [-1, 1], [1, -1], [10, 10],
 [11, 2], [1.0, 2], [nil, 1]].each do |start, length|
  [[], ["a", "b"], :one, (1..10).map(&:to_s)].each do |other|
    # Rotating a shared Array corrupts the heap of mruby 3.1.
    [[], [1, 2, 3], (1..20).to_a, [1, 2].freeze, List.new(4, 0)].each do |array|
      rearrange(array, start, length, other)
    end
  end
end
show { array = [1, 2, 3]; array[0, 3] = array; array }
show { part = $owner[2, 20]; part[1, 2] = [:x, :y]; [part, part[0, 2], $owner] }
show { [[1].join(nil), [1, 2].join, [1, 2].join("-")] }

def copies(values) = values.map { |value| [value.dup, value.dup.frozen?] }

lone = [1]
def lone.own; end
values = [*arrays, lone, "", "a".freeze, "b" * 64, "c" * 65, Text.new("d"), 1, nil]
2.times do
  show { copies(values).map { |copy, frozen| [copy, copy.class, frozen] } }
  show { copy = values[1].dup; copy[0] = :changed; [copy, values[1]] }
  show { lone.dup.respond_to?(:own) }
  String.class_eval "def initialize_copy(_) replace('own') end"
  Array.class_eval "def initialize_copy(_) self[0] = :own end"
end

# The library loops over short literals that are never allocated.
def extremes(a, b) = [[a, b].max, [a, 2, b].min, [a].max, [a, b].include?(2)]
def grows(a) = [a, 2].tap { |list| list.each { |n| list << 9 if list.size < 4 } }
[[1, 2], [3, 2], [1.5, 0.5], [1, 2.5], [nil, 1]].each do |a, b|
  p((extremes(a, b) rescue :failed), grows(a))
end

# Sorting leaves equal elements in the library's order, and a shared Array alone.
words = (0...60).map { |n| "word #{n * 7 % 5}" }
p words.sort.map { |word| words.index { |other| other.equal?(word) } }
numbers = (0...100).map { |n| n * 37 % 101 }
p numbers.sort.first(3), numbers.first(3), numbers.sort_by { |n| n % 7 }
p words.sort_by { |word| word }.first(2), numbers.sort_by { |n| n * -0.5 }.first(2)
class Array
  def <=>(other) = other[0] <=> self[0]
end
p [[1], [3], [2]].sort
