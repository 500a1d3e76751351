# A block is inlined at `yield`, where `return` and `break` are only jumps. The
# VM finishes them if the block exits first.
#
# RUN: %{ssa} | FileCheck %s --implicit-check-not=NewBlock
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

def twice
  yield 1
  yield 2
  :finished
end

# CHECK-LABEL: function search
# CHECK-NOT:   {{Send|Exit}}
# CHECK:       [[FOUND:v[0-9]+]] = MultiplyInt 2 {{.*}} [depth 2
# CHECK-NEXT:  Return [[FOUND]]
# EXIT-DAG: in search: {{.*}}does not fit in a word
def search(wanted)
  twice { |n| return n * wanted if n == 2 }
end

# CHECK-LABEL: function stop
# CHECK-NOT:   {{Send|Exit}}
# CHECK:       [[STOPPED:v[0-9]+]] = AddInt 1 {{.*}} [depth 2
# CHECK-NEXT:  Return [[STOPPED]]
# EXIT-DAG: in stop: {{.*}}does not fit in a word
def stop(at)
  twice { |n| break n + at }
end

p search(3), stop(3)
p search(4_000_000_000_000_000_000), stop(4_611_686_018_427_387_903)
# Without boxing, it takes more to overflow.
p eval("search(8_000_000_000_000_000_000) rescue :overflow")
p eval("stop(9_223_372_036_854_775_807) rescue :overflow")
