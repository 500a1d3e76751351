# Integers and Floats go round a loop unboxed.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT
# RUN: %{ir} | FileCheck %s --check-prefix=IR

# CHECK-LABEL: function power
# CHECK:       [[RESULT:v[0-9]+]] = Phi 1 [[NEXT:v[0-9]+]] : Integer
# CHECK:       [[NEXT]] = MultiplyInt [[RESULT]]
# IR-LABEL: define {{.*}}Object_power.{{[0-9]+}}(
# IR:       phi i64
# IR:       @llvm.smul.with.overflow.i64
# EXIT-DAG: in power: {{.*}}does not fit in a word
def power(base, count)
  result = 1
  while count > 0
    result *= base
    count -= 1
  end
  result
end

# CHECK-LABEL: function decay
# CHECK:       [[LEVEL:v[0-9]+]] = Phi {{.*}} [[NEXT:v[0-9]+]] : Float
# CHECK:       [[HALF:v[0-9]+]] = MultiplyFloat [[LEVEL]] 0.5
# CHECK:       [[NEXT]] = AddFloat [[HALF]] 1.0
# IR-LABEL: define {{.*}}Object_decay.{{[0-9]+}}(
# IR:       fmul double
# EXIT-DAG: in decay: an operand has an unexpected type
def decay(level, count)
  while count > 0
    level = level * 0.5 + 1.0
    count -= 1
  end
  level
end

p power(2, 10), decay(8.0, 3)
p power(2, 62), eval("decay(8, 3)")
# Without boxing, it takes more to overflow.
p eval("power(2, 63) rescue :overflow")
