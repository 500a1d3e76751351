# A constant is looked up once for a whole loop, and again after it changes.
#
# RUN: %{ir} | FileCheck %s --check-prefixes=CHECK,%{boxing}
# RUN: mruby-aot %s -o %t
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

module Limits
  STEP = 2

  # CHECK-LABEL: define {{.*}}Limits_climb.{{[0-9]+}}(
  # WORDS:       {{^}}[[LOOP:[0-9]+]]:
  # WORDS-NEXT:  phi i64
  # CHECK:       @holdfast_find_constant
  # WORDS:       br label %[[LOOP]]{{,|$}}
  # PAIRS:       {{^}}[[LOOP:[0-9]+]]: {{.*}}preds = %holdfast_constant.exit,
  # PAIRS-NEXT:  phi i64
  # CHECK-NOT:   @holdfast_find_constant
  # CHECK:       @llvm.sadd.with.overflow
  # CHECK-NOT:   @holdfast_find_constant
  # CHECK:       br label %[[LOOP]]{{,|$}}
  # CHECK:       {{^}$}}
  # EXIT: in climb: a constant is missing or changed
  def self.climb(count)
    height = 0
    while count > 0
      height += STEP
      count -= 1
    end
    height
  end
end

p Limits.climb(3)
Limits.const_set(:STEP, 5)
p Limits.climb(3)
Limits.send(:remove_const, :STEP)
p((Limits.climb(3) rescue :missing))
