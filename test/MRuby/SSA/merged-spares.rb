# merge-spares counts all of a block's virtual objects in one node.
# REQUIRES: mruby-3.1
# RUN: %{snapshot} -Bload --print-ssa > %t
# RUN: diff %S/merged-spares.ssa %t

def first(one) = [[one], [one], [one]][0][0]
