# An object is allocated only on the path where it escapes. Until then, frame
# states say how to make it.
# REQUIRES: mruby-3.1
# RUN: %{snapshot} --print-ssa > %t
# RUN: diff %S/virtual-object.ssa %t

def span(low, high)
  pair = [low, high]
  return pair if low > high
  pair[1] - pair[0]
end
span(1, 2)
