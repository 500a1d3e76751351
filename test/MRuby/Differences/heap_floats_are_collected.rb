# A loop that makes nothing but Floats on the heap drives the collector.
def gaussian_tail(out, n)
  i = 0
  while i < n
    out[i & 15] = Math.exp(-200.0 - (i & 7))
    i += 1
  end
end
gaussian_tail(Array.new(16, 0.0), 1_000_000)
p ObjectSpace.count_objects[:TOTAL] < 100_000
