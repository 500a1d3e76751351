# Some VMs do not count keywords as an argument of a method with only required
# parameters, unless the arguments are packed, as `new` and a splat pack them.
class Pair
  def initialize(a, b) = @both = [a, b]
  attr_reader :both
end
def pair(a, b) = [a, b, block_given?]

def attempt
  p yield
rescue ArgumentError => error
  p error.message
end

def make(kind) = kind.new(1, key: 2).both

attempt { pair(1, key: 2) }
attempt { pair(1, 2, key: 3) }
attempt { pair(1, 2, **{}) }
attempt { pair(*[1], key: 2) }
attempt { __send__(:pair, 1, key: 2) }
attempt { Pair.new(1, key: 2).both }
attempt { make(Object.const_get(:Pair)) }
attempt { ->(a) { a }.call(key: 1) }
