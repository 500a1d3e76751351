# Some VMs round an Integer to compare it with a Float, and some do not.
def compare(a, b) = [a < b, a <= b, a == b, a >= b, a > b, a <=> b, a === b]
def above_limit?(a) = a > 9007199254740992.0
def below_limit?(a) = a < 9007199254740993
def order(a, b) = a <=> b
def within?(a, first, last) = (first..last).include?(a)

limit = 1 << 53
[limit - 1, limit, limit + 1, -limit - 1, (1 << 61) + 1, 0].each do |integer|
  [integer.to_f, Float::NAN, Float::INFINITY, 1e-300].each do |float|
    p compare(integer, float), compare(float, integer)
  end
  p above_limit?(integer), below_limit?(integer.to_f)
  p order(integer, integer), order(integer, integer - 1), within?(integer, integer, integer)
end
