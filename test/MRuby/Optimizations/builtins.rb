# The hot C methods of the core classes are done inline.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

# CHECK-LABEL: function mix
# CHECK:       ShiftLeft
# CHECK:       XorInt
# CHECK:       ModuloInt
# CHECK-NOT:   Send
# EXIT-DAG: {{[23]}} x {{.*}}in mix: {{.*}}a method is not the expected one{{.*}}does not fit in a word
def mix(n)
  (n << 3 ^ n) % 7
end

# CHECK-LABEL: function side
# CHECK:       FloatFunction sqrt
# CHECK:       FloatToInt
# CHECK-NOT:   Send
# EXIT-DAG: in side: {{.*}}the instruction raises
def side(area)
  Math.sqrt(area).floor
end

# CHECK-LABEL: function repeat_first
# CHECK:       ArrayGet
# CHECK:       ArrayPush
# CHECK:       ArrayLength
# CHECK-NOT:   Send
# EXIT-DAG: in repeat_first: {{.*}}a store is to a frozen object
def repeat_first(list)
  list << list.first
  list.size
end

# These two have a send beside them for what is rare, and so need no exit.
# CHECK-LABEL: function first_byte
# CHECK:       StringByte
def first_byte(text)
  text.getbyte(0)
end

# CHECK-LABEL: function price
# CHECK:       HashLookup v{{[0-9]+}} :tea
def price(table)
  table.size + table[:tea]
end

# CHECK-LABEL: function is_palindrome
# CHECK:       SameText
def is_palindrome(text)
  text.reverse == text
end

p is_palindrome("level"), is_palindrome("lever"), is_palindrome([1])
p mix(5), mix(1 << 59)
# Without boxing, it takes more to overflow.
p eval("mix(1 << 61) rescue :overflow")
p side(17.0), (side(-1.0) rescue :negative)
p repeat_first([1, 2]), (repeat_first([1].freeze) rescue :frozen)
p first_byte("a"), first_byte("")
p price({ tea: 3 }), price(Hash.new { 4 })
Integer.class_eval "def %(other) :modulo end"
p mix(5)
String.class_eval "def ==(other) = :equal"
p is_palindrome("level")
