# The ways into and out of a fiber that native code has resumed.
#
# RUN: %{compare} %s --most-exits 100 -m O2 -m O0 -m gc -m exits --seeds 1..4

def report
  p yield
rescue => error
  puts "#{error.class}: #{error.message}"
end

def drain(fiber)
  seen = []
  seen << fiber.resume(seen.size) while fiber.alive?
  seen
end

def pause(*values) = Fiber.yield(*values)

def nested(depth)
  return pause(:bottom) if depth == 0
  kept = "level #{depth}"
  [pause(depth), nested(depth - 1), kept]
end

def each_pair_of(list)
  list.each { |left| list.each { |right| yield left, right } }
  :done
end

# Values go both ways, singly and packed.
report { drain(Fiber.new { |first| [first, pause, pause(1), pause(1, 2)] }) }
report { drain(Fiber.new { nested(4) }) }
report do
  fiber = Fiber.new { |a, b, c = 3| pause(a + b + c) }
  [fiber.resume(1, 2), fiber.resume(4, 5), fiber.alive?]
end

# Blocks break, skip and return across a suspension.
def first_above(limit)
  each_pair_of([1, 2, 3]) { |a, b| return [a, b] if pause(a * b) > limit }
end

report { drain(Fiber.new { first_above(3) }) }
report { drain(Fiber.new { first_above(30) }) }
report { drain(Fiber.new { each_pair_of([1, 2]) { |a| break a if pause(a) > 2 } }) }
report { drain(Fiber.new { [1, 2, 3].map { |a| next 0 if pause(a).zero?; a * 0.5 } }) }

# A block outlives the call that it was given to.
def keep(&block)
  pause :keeping
  block
end

report { drain(Fiber.new { keep { break :late }.call }) }

# Exceptions stay in the fiber, or end it and reach the resumer.
def guarded
  pause :before
  raise ArgumentError, "inside"
rescue ArgumentError => error
  pause error.message
  :rescued
ensure
  pause :ensuring
end

report { drain(Fiber.new { guarded }) }
report do
  fiber = Fiber.new { 3.times { |turn| pause 6.divmod(2 - turn) } }
  report { drain(fiber) }
  report { fiber.alive? }
  fiber.resume
end

# Misuse is the same error.
report { pause 1 }
report { (fiber = Fiber.new { fiber.resume }).resume }
report do
  outer = Fiber.new { Fiber.new { outer.resume }.resume }
  outer.resume
end

# Fibers resume one another, more deeply than the C stack could.
def chain(depth)
  return Fiber.new { 3.times { |turn| pause turn } } if depth == 0
  inner = chain(depth - 1)
  Fiber.new { 3.times { pause inner.resume + 1 } }
end

report { drain(chain(3)) }
def tower(depth) = depth == 0 ? 0 : Fiber.new { tower(depth - 1) + 1 }.resume
report { tower(600) }

# Control passes sideways.
report do
  log = []
  home = Fiber.current
  second = Fiber.new { |value| log << value; home.transfer(:home) }
  first = Fiber.new { log << pause(:first); second.transfer(:second) }
  [first.resume, first.resume(:again), log]
end

# What is defined while a fiber is suspended counts when it goes on.
class Dial
  STEP = 1
  def read = STEP
end

report do
  dial = Dial.new
  fiber = Fiber.new { 4.times { pause dial.read + Dial::STEP } }
  seen = [fiber.resume, fiber.resume]
  Dial.send(:define_method, :read) { 0.5 }
  seen << fiber.resume << fiber.resume
end

# Locals are shared with blocks, and survive collections.
report do
  total = 0
  fiber = Fiber.new do
    words = []
    3.times { |turn| words << "word #{total += turn}" << pause(words.size) }
    words
  end
  Array.new(4) { |turn| GC.start; total += 10; fiber.resume("turn #{turn}") }
end

# Enumerators are fibers too.
report do
  squares = Enumerator.new { |out| 4.times { |n| out << n * n }; :end }
  seen = []
  loop { seen << squares.peek << squares.next }
  seen << squares.rewind.next << [5, 6].each_with_index.next
end
