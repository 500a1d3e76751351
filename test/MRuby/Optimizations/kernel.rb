# Kernel's iterators are inlined though nothing is known of their receiver.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

# CHECK-LABEL: function noted
# CHECK-NOT:   Send 'tap'
# CHECK-LABEL: function
# EXIT: in noted: a method is not the expected one
def noted(value, notes)
  value.tap { |each| notes << each }
end

notes = []
p eval("[1, 'a', nil]").map { |value| noted(value, notes) }, notes
p noted(eval("Class.new { def tap = :own }.new"), notes)
