# The verifier catches a malformed graph of each kind, and says where.
# RUN: ssa-faults %{lib}/holdfast/mruby %s | FileCheck %s

def victim(count)
  index = 0
  index += 1 while index < count
  puts @name
  { index: index }
end
victim(3)

# CHECK:      none: accepted
# CHECK-NEXT: empty block: {{.*}}: it is empty
# CHECK-NEXT: half an edge: {{.*}}: one of its edges is known at only one end
# CHECK-NEXT: edge to the entry: {{.*}}: the entry has a predecessor
# CHECK-NEXT: unreachable block: {{.*}}: no block before it leads to it
# CHECK-NEXT: missing terminator: {{.*}}: it cannot end a block
# CHECK-NEXT: early terminator: {{.*}}: it must end its block
# CHECK-NEXT: extra successor: {{.*}}: its block has the wrong number of successors
# CHECK-NEXT: late phi: {{.*}}: the phis, and nothing else, must come first
# CHECK-NEXT: short phi: {{.*}}: it must have one operand for each predecessor
# CHECK-NEXT: placed constant: {{.*}}: it belongs in no block
# CHECK-NEXT: repeated node: {{.*}}: it is in two places
# CHECK-NEXT: payload: {{.*}}: its payload must be Comparison
# CHECK-NEXT: result: {{.*}}: it must give a value
# CHECK-NEXT: operand count: function victim {{.*}}faults.rb:4, b{{[0-9]+}}: v{{[0-9]+}} = AddInt {{.*}}: it has the wrong number of operands
# CHECK-NEXT: operand type: {{.*}}: operand 0 must be an Integer
# CHECK-NEXT: value for an address: {{.*}}: operand 0 must be a variable
# CHECK-NEXT: virtual operand: {{.*}}: operand 0 has not been materialised
# CHECK-NEXT: missing frame state: {{.*}}: it needs a frame state
# CHECK-NEXT: needless frame state: {{.*}}: it cannot exit
# CHECK-NEXT: phi type: {{.*}}: an operand is not of its type
# CHECK-NEXT: widening: {{.*}}: it widens the type of its operand
# CHECK-NEXT: box: {{.*}}: only a Float needs a box
# CHECK-NEXT: unnamed field: {{.*}}: each field must have one name
# CHECK-NEXT: no room: {{.*}}: the function makes no room for the callee's frame
# CHECK-NEXT: use before definition: {{.*}}: operand 0 does not dominate it
# CHECK-NEXT: use round a loop: {{.*}}: operand 0 does not dominate it
# CHECK-NEXT: exit for no reason: {{.*}}: its frame state gives no reason for the exit
# CHECK-NEXT: slot out of range: {{.*}}: r1000 of its frame state is in no frame
# CHECK-NEXT: late value in a state: {{.*}}: r0 of its frame state has no value here
# CHECK-NEXT: undescribed object: {{.*}}: r0 of its frame state has no value here
# CHECK-NEXT: late field: {{.*}}: a field of a virtual object has no value here

# REQUIRES: fast-paths
