# Keywords reach an inlined method without a Hash. One is made only if the VM
# has to take over while some are still in it.
#
# RUN: %{ssa} | FileCheck %s --implicit-check-not=NewHash
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

# EXIT: in area: the instruction raises
def area(width:, height: 3)
  width * height
end

# CHECK-LABEL: function rooms
# CHECK-NOT:   {{Send|Operate|Keyword}}
# CHECK:       MultiplyInt [[SIZE:v[0-9]+]] 2
# CHECK-NOT:   {{Send|Operate|Keyword}}
# CHECK:       MultiplyInt [[SIZE]] 3
def rooms(size)
  area(height: 2, width: size) + area(width: size)
end

# CHECK-LABEL: function door
# CHECK:       Exit [depth 1, {{.*}}=virtual
def door(size)
  area(width: size, depth: 1)
end

p rooms(3)
begin
  door(1)
rescue ArgumentError => error
  puts error.message
end

# REQUIRES: fast-paths
