# Exceptions: jobs are validated, retried, rolled back and given up on.

class JobError < StandardError; end
class Busy < JobError; end
class InsufficientFunds < JobError; end

class Invalid < JobError
  attr_reader :field

  def initialize(field)
    super("#{field} is not valid")
    @field = field
  end
end

class Bank
  attr_reader :balances, :rollbacks

  def initialize(accounts)
    @balances = Array.new(accounts, 1000)
    @attempts = 0
    @rollbacks = 0
    @locked = false
  end

  def transfer(from, to, amount)
    transaction(from, to) do
      @balances[to] += amount
      @balances[from] -= amount
      raise InsufficientFunds, "account #{from} is short" if @balances[from] < 0
    end
  end

  private

  def transaction(*accounts)
    with_lock do
      saved = @balances.values_at(*accounts)
      begin
        yield
      rescue JobError => error
        accounts.each_with_index { |account, i| @balances[account] = saved[i] }
        @rollbacks += 1
        raise error
      end
    end
  end

  def with_lock
    @attempts += 1
    raise Busy, "try again" if @locked || @attempts * @attempts % 23 < 4

    begin
      @locked = true
      yield
    ensure
      @locked = false
    end
  end
end

class Worker
  attr_reader :outcomes

  def initialize(bank)
    @bank = bank
    @outcomes = Hash.new(0)
  end

  def perform(job)
    amount = parse_amount(job.fetch(:amount))
    raise Invalid.new(:to) if job[:from] == job[:to]

    with_retries(2) { @bank.transfer(job[:from], job[:to], amount) }
  rescue Invalid => error
    @outcomes["invalid #{error.field}"] += 1
  rescue JobError, KeyError => error
    @outcomes[error.class.to_s] += 1
  else
    @outcomes["done"] += 1
  ensure
    @outcomes["seen"] += 1
  end

  private

  def parse_amount(text)
    Integer(text)
  rescue ArgumentError
    raise Invalid.new(:amount)
  end

  def with_retries(limit)
    tries = 0
    begin
      yield
    rescue Busy => error
      retry if (tries += 1) < limit
      raise error
    end
  end
end

bank = Bank.new(50)
worker = Worker.new(bank)
150_000.times do |id|
  job = { from: id * 7 % 50, to: id * id % 47 }
  job[:amount] = id % 19 == 0 ? "many" : (id * 31 % 400).to_s unless id % 41 == 0
  worker.perform(job)
end
worker.outcomes.sort.each { |outcome, count| puts "#{outcome}: #{count}" }
puts bank.rollbacks, bank.balances.max
