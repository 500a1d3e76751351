# Which values are the same depends on boxing. Without it a NaN is not itself,
# the two zeros are one, nil has the type of false, and half of a Symbol's word
# is left as it was.
def values
  zero = 0.0
  [nil, false, true, 0, 1, zero, -zero, zero / zero, 1.0, :a, "a".to_sym, "a",
   1 == 1, 1 == 2, 1..2, Object]
end

def same(a, b) = a.equal?(b)
def itself_same(a) = a.equal?(a)
def float_same(x) = [(x * 1.5).equal?(x * 1.5), x.equal?(x), x == x]

def kind(value)
  case value
  when nil then :nil
  when false then :false
  when true then :true
  when :a then :symbol
  when 0 then :zero
  else value.class
  end
end

# The Symbol goes into a register that a wide Integer has just left.
def after_wide(list)
  held = list[0]
  held = :a if held
  [held == list[1], { a: 1 }[held], kind(held)]
end

all = values
all.each do |a|
  puts all.map { |b| same(a, b) ? "=" : a == b ? "~" : "." }.join
  p [itself_same(a), kind(a), a.nil?, !a, a.frozen?]
end
p float_same(0.0), float_same(-0.0), float_same(Float::NAN)
p after_wide([-1, :a]), after_wide([1 << 60, eval("x = -1; x = :a")])

def ends(range) = [range.first, range.last, range.exclude_end?]
p ends(1...3)
begin
  p ends(Range.allocate)
rescue StandardError => error
  p error.class
end
