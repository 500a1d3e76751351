# Before 3.4, Hash#[]= may add a key again that lies beyond a deleted bucket.
h = {}
20.times { |i| h[i] = :old }
h.delete(0)
(1...20).each { |i| h[i] = :new }
p h.size
