# A NaN made from constants has the sign that the processor gives it.
def times(a, b) = a * b
def nan = (x = times(1e308, 1e308); [x - x].pack("G"))
p nan

def negated(x) = [(x - x) * -1.0, -0.0 - (x - x), (x - x) / -1.0].pack("G*")
p negated(Float::INFINITY)
