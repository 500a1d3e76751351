proc do |limit = 10|
  sum = i = 0
  sum += i while (i += 1) < limit
  [1, 2, 3].map { |n| n * 10 } << sum
end
