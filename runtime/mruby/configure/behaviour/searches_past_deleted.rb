# Hash#[]= looks for its key beyond a bucket that has been deleted.
(20..80).all? do |size|
  keys = (1..size).map { |number| number * number * 7919 }
  hash = {}
  keys.each { |key| hash[key] = true }
  keys.first(size / 2).each { |key| hash.delete(key) }
  count = hash.size
  keys.last(count).each { |key| hash[key] = false }
  hash.size == count
end
