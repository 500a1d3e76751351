# Two Floats on the heap are two objects, and one is one.
def times(a, b) = a * b
def same = times(1e200, 1e50).equal?(times(1e200, 1e50))
p same

def twice(a)
  x = a * a
  list = []
  3.times { list << x << a * a << 1e-300 }
  list.map { |item| list.count { |other| other.equal?(item) } }
end
p twice(1e100)
