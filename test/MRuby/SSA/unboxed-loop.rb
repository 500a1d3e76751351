# The loop's numbers are checked once, before it, and stay unboxed.
# REQUIRES: mruby-3.1
# RUN: %{snapshot} --print-ssa > %t
# RUN: diff %S/unboxed-loop.ssa %t

def halve(level, times)
  while times > 0
    level *= 0.5
    times -= 1
  end
  level
end
halve(8.0, 3)
