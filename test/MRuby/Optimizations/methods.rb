# A small method is inlined behind a check of what its name means, and so is
# what it calls in turn.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

class Tax
  def rate
    7
  end

  # The exit makes a frame for this method, which had none.
  # EXIT: methods.rb:[[#@LINE+2]]:in on: {{.*}}a method is not the expected one
  def on(price)
    price * rate
  end
end

# CHECK-LABEL: function total
# CHECK:       CheckMethod 'on'
# CHECK-NOT:   {{Send|DirectCall}}
# CHECK:       CheckMethod 'rate'
# CHECK-NOT:   {{Send|DirectCall}}
# CHECK:       MultiplyInt v{{[0-9]+}} 7 : Integer [depth 1
# CHECK:       AddInt v{{[0-9]+}} 1 : Integer [depth 0
def total(tax, price)
  tax.on(price) + 1
end

tax = Tax.new
p total(tax, 2)
Tax.class_eval "def rate; 9 end"
p total(tax, 2)
