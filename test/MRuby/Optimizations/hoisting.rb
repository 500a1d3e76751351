# What a guard asks is worked out once, ahead of the loop. It is acted on only
# where it stood, so a loop that never runs makes no demand of its operands.
#
# RUN: %{ir} | FileCheck %s --check-prefixes=CHECK,%{boxing}
# RUN: mruby-aot %s -o %t
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

class Spring
  attr_reader :force

  def initialize(force)
    @force = force
  end
end

# The loop's header is entered after both lookups, and its body has none.
# CHECK-LABEL: define {{.*}}Object_pull.{{[0-9]+}}(
# WORDS:       {{^}}[[LOOP:[0-9]+]]:
# WORDS-NEXT:  phi i64
# CHECK:       @holdfast_check_method
# CHECK:       @holdfast_find_{{variable|field}}
# WORDS:       br label %[[LOOP]]{{,|$}}
# PAIRS:       {{^}}[[LOOP:[0-9]+]]: {{.*}}preds = %holdfast_variable.exit,
# PAIRS-NEXT:  phi i64
# CHECK-NOT:   {{@holdfast_check_method|@holdfast_find_{{variable|field}}}}
# CHECK:       @llvm.sadd.with.overflow
# CHECK-NOT:   {{@holdfast_check_method|@holdfast_find_{{variable|field}}}}
# CHECK:       br label %[[LOOP]]{{,|$}}
# CHECK:       {{^}$}}
# EXIT: in pull: {{.*}}a method is not the expected one
def pull(spring, count)
  sum = 0
  while count > 0
    sum += spring.force
    count -= 1
  end
  sum
end

p pull(Spring.new(2), 5)
p eval("[nil, 1, :idle, 2.5].map { |other| pull(other, 0) }")
p eval("pull(Struct.new(:force).new(3), 5)")

# REQUIRES: fast-paths
