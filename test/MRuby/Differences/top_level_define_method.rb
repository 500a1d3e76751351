# Running code notices a top-level define_method.
def rate = 1
[10, 20, 30].each do |n|
  define_method(:rate) { n }
  p rate
end
