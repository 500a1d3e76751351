# The host enters Ruby once for each request.

class Bucket
  CAPACITY = 8

  def initialize = @tokens = CAPACITY
  def refill = @tokens = [@tokens + 3, CAPACITY].min

  def take?
    return false if @tokens == 0

    @tokens -= 1
    true
  end
end

class Gate
  OK = 200
  FORBIDDEN = 403
  TOO_MANY = 429

  def initialize = @buckets = Array.new(256) { Bucket.new }
  def banned?(client) = client % 53 == 0
  def bucket_of(client) = @buckets[client * 31 % @buckets.size]

  def status(client)
    return FORBIDDEN if banned?(client)

    bucket_of(client).take? ? OK : TOO_MANY
  end

  def update(_dt)
    @buckets.each(&:refill)
    Host.serve(self, 1000)
  end
end

Host.start(Gate.new, 2500)
