# What is known while building is folded: the comparison, the branch and the
# element.
# REQUIRES: mruby-3.1
# RUN: %{snapshot} --print-ssa > %t
# RUN: diff %S/folding.ssa %t

def pick(fallback) = 1 < 2 ? [10, 20][1] : fallback
