# Who may call a protected method, and whether method_missing can be private.
class Account
  attr_reader :code
  def initialize(balance) = (@balance = @code = balance)
  def richer?(other) = balance > other.balance
  def same_code?(other) = code == other.code
  def each_balance(others) = others.map { |other| other.balance }
  def shown(other) = other.frozen?
  def miscalled(other) = other.frozen?(1)
  protected :code, :frozen?

  protected

  def balance = @balance
end

class Savings < Account; end

class Stranger
  def peek(account) = account.balance

  private

  def method_missing(name, *) = name
end

def attempt
  p yield
rescue NoMethodError, ArgumentError => error
  p error.message
end

kept = Account.new(5)
2.times do
  attempt { kept.richer?(Savings.new(3)) }
  # The caller is an object that compiled code need not make.
  attempt { Savings.new(7).richer?(kept) }
  attempt { Account.new(5).same_code?(kept) }
  attempt { Account.new(5).shown(kept) }
  attempt { Account.new(5).miscalled(kept) }
  attempt { kept.each_balance([kept, Savings.new(1)]) }
  attempt { Stranger.new.peek(kept) }
  attempt { kept.balance }
  attempt { kept.instance_eval { kept.balance } }
  attempt { Stranger.new.absent }
end
