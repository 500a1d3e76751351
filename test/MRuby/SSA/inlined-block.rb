# The library's iterator and the block are inlined, and the captured variable is
# a phi.
# REQUIRES: mruby-3.1
# RUN: %{snapshot} --print-ssa > %t
# RUN: diff %S/inlined-block.ssa %t

def triangle(count)
  sum = 0
  count.times { |step| sum += step }
  sum
end
triangle(4)
