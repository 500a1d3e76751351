# Strings keep to the library's limit on their length, if it has one.
def try = (yield.size rescue :error)
s = "a" * 40_000
p try { s + s }, try { "#{s}#{s}" }, try { [s, s].join }, try { "a" * 1000 * 100 }, try { t = String.new; 70_000.times { t << "a" }; t }
