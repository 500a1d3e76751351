# `when` compares literals, ranges and classes without sending ===.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

# CHECK-LABEL: function by_symbol
# CHECK-NOT:   Send
# CHECK:       Same :plus
# CHECK-NOT:   Send
# CHECK:       Same nil
# EXIT-DAG: in by_symbol: a method is not the expected one
def by_symbol(token)
  case token
  when :plus then 1
  when nil then 2
  end
end

# CHECK-LABEL: function by_number
# CHECK-NOT:   {{Send|NewRange}}
# CHECK:       CompareInt == 200
# CHECK-NOT:   {{Send|NewRange}}
# CHECK:       CompareInt {{.*}} 499
# EXIT-DAG: in by_number: an operand has an unexpected type
def by_number(code)
  case code
  when 200 then :ok
  when 400..499 then :refused
  end
end

# CHECK-LABEL: function by_text
# CHECK-NOT:   {{Send|NewString}}
# CHECK:       StringEquals
# CHECK-NOT:   Send
# CHECK:       HasType
# CHECK-NOT:   Send
# CHECK:       Return
# EXIT-DAG: in by_text: {{.*}}a method is not the expected one
def by_text(word)
  case word
  when "yes" then true
  when String then false
  end
end

p by_symbol(:plus), by_symbol(nil), by_number(200), by_number(404)
p by_text("yes"), by_text("no")
p eval("by_number(200.0)")
String.instance_eval "def ===(other) false end"
p by_text("no")
Symbol.class_eval "def ===(other) true end"
p by_symbol(nil)
