# Control flow and backtraces through frames and blocks that are inlined.
#
# RUN: %{compare} %s --most-exits 40 -m O2 -m gc+exits

# Prints what a probe gives, or how and where it fails.
def show
  p yield
rescue StandardError => error
  p error, error.backtrace
end

def run; yield; end
def give(value); yield value; end
def guarded; yield; ensure puts "ensure"; end
def keep_or_call(keeps, &block); keeps ? $kept = block : block.call; end

# The block is inlined on one path and allocated on the other.
def count(keeps)
  n = 1
  keep_or_call(keeps) { n += 1 }
  $kept.call if keeps
  n
end

def leave(keeps)
  keep_or_call(keeps) { return :block }
  :method
end

def stop(keeps)
  value = keep_or_call(keeps) { break :broken }
  keeps ? $kept.call : value
end

[false, true].each do |keeps|
  show { count(keeps) }
  show { stop(keeps) }
  show { leave(keeps) }
end
show { $kept.call }

def through_ensure
  guarded { guarded { break }; return :returned }
ensure
  puts "outer"
end

def throws
  catch(:found) { guarded { 3.times { |i| throw :found, i if i == 1 } } }
end

def retries
  tries = 0
  begin
    3.times { |i| raise "again" if (tries += 1) < 5 && i == 1 }
  rescue RuntimeError
    retry
  end
  tries
end

def redoes
  seen = []
  [1, 2].each { |n| seen << n; redo if seen.size == 1 }
  seen
end

def own_variables
  counters = []
  3.times { |i| n = i * 2; counters << -> { n += i } }
  counters.map(&:call) + counters.map(&:call)
end

def shares_after_exit(step)
  n = 1
  add = -> { n += 1 }
  double = -> { n *= 2 }
  add.call
  4_611_686_018_427_387_903 + step
  double.call
  add.call
end

def switches
  fiber = Fiber.new { 2.times { |i| run { pair = [i]; Fiber.yield pair; pair << 0 } } }
  [fiber.resume, fiber.resume, fiber.resume]
end

show { through_ensure }
show { throws }
show { retries }
show { redoes }
show { own_variables }
show { shares_after_exit(1) }
show { switches }

def spreads(value)
  [give(value) { |a, b| [a, b] }, give(value) { |a, *rest| [a, rest] },
   give(value) { |a, b = 5| [a, b] }, give(value) { |*rest, z| [rest, z] },
   give(value) { |(a, b), c| [a, b, c] }, give(value) { |*all| all }]
end

[1, nil, [], [1], [[1, 2], 3, 4]].each { |value| show { spreads(value) } }

# Consecutive calls are made from different inlined frames.
def where; caller(0); end
def left; where; end
def right; where; end

def traces
  2.times { p left, right, run { left }, where }
  run { run { 1 / 0 } }
end

show { traces }
show { [1].each(&:missing) }
show { give([1, 2], &->(a, b) { a + b }) }

# A block cannot break once the call that it was written for has returned.
def hold(&block); block; end

class Holder
  attr_reader :block

  def initialize(&block); @block = block; end
end

def orphan(step)
  block = hold { break :broken }
  run { 4_611_686_018_427_387_903 + step; block.call }
  :finished
end

def orphan_of_new
  holder = Holder.new { break :broken }
  run { holder.block.call }
  :finished
end

def returning_lambda; -> { run { return :block }; :lambda }; end

show { orphan(0) }
show { orphan(1) }
show { orphan_of_new }
show { returning_lambda.call }

# A symbol's proc has a frame of its own.
show { [self].map(&:where) }
show { ["a"].each(&:+) }

# A callinfo counts at most fourteen arguments.
def fifteen(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, last = 0)
  [a, o, last].reverse
end

show { [fifteen(*1..15), fifteen(*1..16)] }
show { give([*1..15]) { |a, b, c, d, e, f, g, h, i, j, k, l, m, n, o| o.to_s } }

# mrbc gives `super(...)` in a block the block of the method's latest frame.
class Upper
  def pass(value) = block_given? ? yield(value) : :none
end

class Lower < Upper
  def pass(depth)
    p [1].map { |one| super(one) }
    p [2].map { |two| [3].map { |three| super(two + three) } }
    kept = proc { super(4) }
    p kept.call
    $outer = kept if depth == 1
    p $outer.call, depth == 1 ? pass(0) { |value| -value } : nil
    kept
  end
end

p Lower.new.pass(1) { |value| value * 10 }.call
