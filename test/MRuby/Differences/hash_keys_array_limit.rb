# Hash#keys keeps to the library's limit on the length of an Array.
def count(h) = (h.keys.size rescue :error)
h = {}
140_000.times { |i| h[i] = i }
GC.start
p count(h)
