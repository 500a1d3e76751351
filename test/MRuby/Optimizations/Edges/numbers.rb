# Inline arithmetic agrees with the VM at the ends of each range.
#
# RUN: %{compare} %s --most-exits 600 -m O2 -m gc+exits

INTEGERS = [0, 1, -1, -3, 7, 62, 63, 64, -64, (1 << 53) + 1, (1 << 62) - 1,
            -(1 << 62), 3_037_000_500]
FLOATS = [0.0, -0.0, -1.5, 0.1, 1e308, 2.0**53, 2.0**62, -(2.0**62),
          Float::INFINITY, Float::NAN]

# Each operation gets its own inlined copy, so that one's exit hides no other.
def attempt
  yield
rescue StandardError => error
  error.class
end

def two_integers(a, b)
  p [attempt { a + b }, attempt { a - b }, attempt { a * b }]
  p [attempt { a / b }, attempt { a % b }, attempt { a**b }]
  p [attempt { a << b }, attempt { a >> b }]
  p [a & b, a | b, a ^ b, a <=> b, a < b, a == b, (a..7).include?(b)]
end

def one_integer(a)
  p [attempt { a / -1 }, attempt { a * -1 }, attempt { a % 0 }]
  p [a / 4, a % 4, a / -4, a % 3, ~a, a.to_f, a + 0.0, a.abs]
  p attempt { Math.sqrt(a) }
end

def two_floats(a, b)
  p [a + b, a - b, a * b, a / b, a**b, a < b, a >= b, a == b, a <=> b]
end

def mixed(integer, float)
  p [integer + float, float - integer, integer / float, float / integer]
  p [integer == float, float <= integer, integer <=> float]
end

def one_float(a)
  p [a.abs, -a, a == a, a != a, (a * 1.0).equal?(a * 1.0), Math.exp(a)]
  p [attempt { a.to_i }, attempt { a.floor }, attempt { a.ceil }]
  p attempt { Math.sqrt(a) }
end

def changes_type
  x = 0
  y = 0.5
  5.times do |i|
    x = i == 2 ? x + 0.5 : x + 1
    y = i == 3 ? 1 : y * 2
  end
  [x, y]
end

INTEGERS.each do |a|
  one_integer(a)
  INTEGERS.each { |b| two_integers(a, b) }
  FLOATS.each { |b| mixed(a, b) }
end
FLOATS.each do |a|
  one_float(a)
  FLOATS.each { |b| two_floats(a, b) }
end
p changes_type
