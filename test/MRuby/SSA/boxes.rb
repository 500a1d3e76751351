# Where some Floats are objects, choose-boxes marks those that are used as more
# than numbers.
# REQUIRES: heap-floats
# RUN: %{snapshot} --print-ssa | FileCheck %s

# CHECK: = MultiplyFloat {{.*}} : Float [
# CHECK: = AddFloat {{.*}} : Float, boxed [
def line(x) = x * 2.0 + 1.0
line(0.5)
