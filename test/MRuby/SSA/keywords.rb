# Keywords that are passed to an inlined method need no Hash.
# REQUIRES: mruby-3.1
# RUN: %{snapshot} --print-ssa > %t
# RUN: diff %S/keywords.ssa %t

def scale(size, by: 2) = size * by
def triple(size) = scale(size, by: 3)
triple(5)
