# Without boxing an Integer has all 64 bits before it overflows. With it, those
# past 62 bits are objects, which some releases compare by address: so only
# small Integers are compared with them here.
LARGEST = 0x7fff_ffff_ffff_ffff
LEAST = -LARGEST - 1
EDGES = [LEAST, LEAST + 1, -(1 << 62) - 1, -(1 << 62), -(1 << 53) - 1, -2, -1, 0,
         1, 2, 3, (1 << 53) + 1, 1 << 62, LARGEST - 1, LARGEST]

def attempt
  yield
rescue StandardError => error
  error.class
end

def arithmetic(a, b)
  [attempt { a + b }, attempt { a - b }, attempt { a * b }, attempt { a / b },
   attempt { a % b }, a & b, a | b, a ^ b, a <=> b]
end

def with_constants(a)
  [attempt { a / -1 }, attempt { a % -1 }, a / 4, a % 4, a / 7, a % 7, a / -7,
   a % -7, attempt { a + 1 }, attempt { a - 1 }, attempt { -a }, ~a,
   attempt { a.abs }, a.to_f, a.to_s, "#{a}", a < 0, a == 1, attempt { a**2 }]
end

def shifts(a, count) = [attempt { a << count }, attempt { a >> count }]

def rounded(x)
  [attempt { x.to_i }, attempt { x.floor }, attempt { x.ceil }]
end

def as_index(list, a)
  [attempt { list[a] }, attempt { list[a, 1] }, attempt { list[1, a] },
   attempt { "abc"[a] }, attempt { "abc".getbyte(a) }]
end

def within(range, a) = range.include?(a)

EDGES.each do |a|
  EDGES.each { |b| p arithmetic(a, b) }
  p with_constants(a), [0, 1, 2, 62, 63, 64].map { |count| shifts(a, count) }
  p rounded(a.to_f), as_index([1, 2, 3], a)
  p [0...LEAST, LEAST..0, 0..LARGEST, 0...LARGEST].map { |range| within(range, a) }
  p (0...LEAST).send(:include?, a), { a => 1 }[a]
end
p rounded(9223372036854774784.0), rounded(-9223372036854774784.0)
