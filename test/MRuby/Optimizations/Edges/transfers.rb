# The ways out of a fiber that native code has transferred to.
#
# RUN: %{compare} %s --most-exits 100 -m O2 -m O0 -m gc -m exits --seeds 1..4

def report
  p yield
rescue => error
  puts "#{error.class}: #{error.message}"
end

ROOT = Fiber.current

def go_home(*values) = ROOT.transfer(*values)

# Values go both ways, singly and packed, and locals last.
report do
  worker = Fiber.new do |first|
    kept = "kept #{first}"
    3.times { |turn| kept += go_home(turn, kept).inspect }
    go_home
  end
  [worker.transfer(:a), worker.transfer, worker.transfer(1, 2), worker.transfer("b")]
end

# Control goes round a ring, and comes back from another fiber than it went to.
report do
  ring = []
  4.times do |index|
    ring << Fiber.new do |trail|
      loop { trail = (ring[index + 1] || ROOT).transfer("#{trail}#{index}") }
    end
  end
  3.times.map { |lap| GC.start; ring[0].transfer("lap #{lap}: ") }
end

# A fiber transfers to itself, ends, raises, or finds its target dead.
report { [ROOT.transfer(:same), Fiber.new { go_home Fiber.current.transfer(:own) }.transfer] }
report { [:before, Fiber.new { |value| [value, :ended] }.transfer(1), :after] }
report { [:before, Fiber.new { raise IndexError, "inside" }.transfer] }
report do
  dead = Fiber.new { :over }
  dead.resume
  Fiber.new { report { dead.transfer }; go_home :alive }.transfer
end

# The root runs for a fiber that nothing refers to any more.
report do
  Fiber.new do
    3.times { |turn| go_home "turn #{turn}" }
  end.transfer + 3.times.map { GC.start; [0] }.inspect
end

# The fiber resumes others, which yield to it or transfer past it.
report do
  counter = Fiber.new { 2.times { |turn| Fiber.yield turn }; go_home :past }
  worker = Fiber.new { 3.times { go_home counter.resume } }
  3.times.map { worker.transfer }
end

# A `return`, a `break` and an `ensure` wait for it.
def search(worker)
  [1, 2, 3].each { |value| return value if worker.transfer(value) > 15 }
ensure
  puts "searched"
end

report do
  search(Fiber.new do |value|
    [10, 10, 10].each { |factor| value = go_home(value * factor); break if value > 5 }
  end)
end

# It sees the state of the fiber that waits, and defines what that goes on to use.
class Dial
  def read = 1
end

report do
  dial = Dial.new
  worker = Fiber.new do
    go_home [ROOT.alive?, Fiber.current == ROOT]
    Dial.send(:define_method, :read) { 0.5 }
    go_home
  end
  2.times.map { [dial.read, worker.transfer, dial.read] }
end
