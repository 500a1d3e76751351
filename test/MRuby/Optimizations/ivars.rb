# An ivar is loaded from, and stored to, the slot where it was last found.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT

class Account
  def initialize
    @balance = 0
  end

  # CHECK-LABEL: function deposit
  # CHECK:       [[FROM:v[0-9]+]] = {{Ivar|Field}}Address '@balance'
  # CHECK-NEXT:  LoadVariable [[FROM]]
  # CHECK:       [[SUM:v[0-9]+]] = AddInt
  # CHECK-NOT:   SetIvar
  # CHECK:       IsFrozen
  # CHECK:       StoreIvar v{{[0-9]+}} [[SUM]]
  # EXIT: in deposit: {{.*}}a store is to a frozen object
  def deposit(amount)
    @balance += amount
  end
end

def pay(account)
  account.deposit(5)
rescue FrozenError
  :frozen
end

account = Account.new
p pay(account)
# The slot moves, and then differs between two objects.
20.times { |i| account.instance_variable_set("@note#{i}", i) }
p pay(account), pay(Account.new), pay(account)
p pay(account.freeze)

# REQUIRES: fast-paths
