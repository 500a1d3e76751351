# A return or a break runs the ensure clauses on its way, wherever native code,
# the interpreter and the VM take turns with it.
#
# RUN: %{compare} %s -m O2 -m gc+exits

$log = []

def show
  p yield
rescue StandardError => error
  p error, error.backtrace
ensure
  p $log
  $log = []
end

def guarded(name)
  yield
rescue ZeroDivisionError
  $log << :rescued
ensure
  $log << name
end

def early(n)
  begin
    return "small #{n}" if n < 2
  ensure
    $log << :inner
    GC.start
  end
  return [n] if n < 3
  raise "large"
ensure
  $log << :outer
end

def overruled
  return 1
ensure
  return 2
end

def interrupted
  return 1
ensure
  raise "instead"
end

def through_blocks(list)
  guarded(:a) { list.each { |item| guarded(:b) { return "found #{item}" if item > 1 } } }
  :none
end

def deep(n, &block) = n.zero? ? block.call : guarded(n) { deep(n - 1, &block) }

def through_function
  guarded(:around) { Array.new(2) { guarded(:within) { return :left } } }
end

def pausing
  return :done
ensure
  Fiber.yield :paused
  3.times { |turn| $log << turn }
end

def skipping(n)
  while (n -= 1) > 0
    begin
      next if n % 2 == 1
      $log << :even
    ensure
      $log << n
    end
  end
ensure
  $log << :end
end

(1..3).each { |n| show { early(n) } }
show { overruled }
show { interrupted }
show { [through_blocks([1, 2, 3]), through_blocks([1])] }
show { deep(4) { break :broken } }
show { [1, 2].map { |n| guarded(n) { next n * 2 } } }
show { -> { guarded(:lambda) { return :from_lambda } }.call }
show { through_function }
show { fiber = Fiber.new { pausing }; [fiber.resume, fiber.resume] }
show { Fiber.new { deep(2) { Fiber.yield 1; break } }.tap(&:resume).resume }
show { Fiber.new { through_blocks([5]) }.resume }
show { skipping(5) }

# So does a throw.
show { catch(:out) { deep(3) { throw :out, "thrown #{1}" } } }
show { catch(:a) { catch(:b) { [1].each { throw :a, 1 } }; 2 } }
show { catch(:out) { guarded(:around) { Array.new(2) { throw :out } } } }
show { catch(:out) { Fiber.new { throw :out }.resume } }
show { Fiber.new { catch(:out) { Fiber.yield; throw :out, 3 } }.tap(&:resume).resume }
show { (1..3).map { |n| catch { |tag| guarded(n) { throw tag, n } } } }

def nested(n)
  begin
    return [n, "first"] if n == 1
  ensure
    $log << (1..n).map { |turn| guarded(turn) { turn * 0.5 } }
  end
  [n].each do
    next
  ensure
    $log << :block
  end
  1 / (n - 2)
rescue ZeroDivisionError
  return :rescued
ensure
  $log << n
end

show { (1..3).map { |n| nested(n) } }
