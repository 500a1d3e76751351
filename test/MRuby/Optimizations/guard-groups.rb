# The methods that a known class is sure to have are checked all at once.
#
# RUN: %{ir} | FileCheck %s
# RUN: mruby-aot %s -o %t
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

Box = Struct.new(:width, :height, :depth)

# CHECK-LABEL: define {{.*}}Object_volume.{{[0-9]+}}(
# CHECK:       @holdfast_check_method
# CHECK-NOT:   @holdfast_check_method
# CHECK:       {{^}$}}
# EXIT: in volume: {{.*}}a method is not the expected one
def volume(box)
  box.width * box.height * box.depth
end

box = Box.new(2, 3, 4)
p volume(box)
# It is not the first of the three.
Box.class_eval "def depth = 10"
p volume(box)
