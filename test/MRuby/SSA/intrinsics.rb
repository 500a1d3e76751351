# C methods are done in nodes, once they have been checked.
# REQUIRES: mruby-3.1
# RUN: %{snapshot} --print-ssa > %t
# RUN: diff %S/intrinsics.ssa %t

def odd_size(list) = list.size & 1
odd_size([1])
