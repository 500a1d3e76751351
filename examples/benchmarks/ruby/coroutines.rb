# Fibers: scripted actors wait, walk and trade through channels, tick by tick.

class Scheduler
  attr_reader :now

  def initialize
    @now = 0
    @sleepers = {}
  end

  def spawn(&script)
    wake(Fiber.new(&script), 1)
  end

  def run(ticks)
    ticks.times do
      @now += 1
      @sleepers.delete(@now)&.each do |fiber|
        delay = fiber.resume
        wake(fiber, delay) if fiber.alive?
      end
    end
  end

  private

  def wake(fiber, delay)
    (@sleepers[@now + delay] ||= []) << fiber
  end
end

module Waiting
  def wait(ticks = 1)
    Fiber.yield(ticks)
  end

  def wait_until
    wait(2) until yield
  end
end

class Channel
  include Waiting

  def initialize(capacity)
    @capacity = capacity
    @items = []
  end

  def put(item)
    wait_until { @items.size < @capacity }
    @items.push(item)
  end

  def take
    wait_until { !@items.empty? }
    @items.shift
  end
end

class Villager
  include Waiting
  attr_reader :steps

  def initialize(x, y)
    @x = x
    @y = y
    @steps = 0
  end

  def walk_to(x, y)
    until @x == x && @y == y
      @x += x <=> @x
      @y += y <=> @y
      @steps += 1
      wait
    end
  end
end

harvests = Enumerator.new do |yields|
  size = 1
  loop { yields << (size = size * 17 % 101) }
end

scheduler = Scheduler.new
mill = Channel.new(8)
villagers = Array.new(40) { |i| Villager.new(i % 7, i % 11) }
flour = festivals = 0

villagers.each_with_index do |villager, i|
  scheduler.spawn do
    loop do
      villager.walk_to(5 + i % 13, 20 - i % 9)
      3.times { villager.wait(1 + i % 3) }
      villager.walk_to(0, 0)
      mill.put(harvests.next)
    end
  end
end

4.times do |miller|
  scheduler.spawn do
    loop do
      grain = mill.take
      mill.wait(2 + miller)
      flour += grain * 3 / 4
      next unless grain == 1

      scheduler.spawn do
        5.times { mill.wait(10) }
        festivals += 1
      end
    end
  end
end

scheduler.run(32_000)
puts flour, festivals, villagers.map(&:steps).inject(:+)
