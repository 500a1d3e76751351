# Calls the C functions that functions.c defines.
def doubled(count) = (1..count).map { |n| twice(n) }

def through_block(limit)
  held = "held across" + " a collection in the host"
  sum = 0
  three_times { |n| n < limit ? sum += n + 1 : raise(IndexError) }
  [held, sum]
rescue IndexError
  [held, -sum]
end

def rescued(count)
  done = 0
  count.times { |n| done += n == 3 ? fail_in_c : 1 }
rescue RuntimeError => error
  [error.message, done]
end

STEP = 1
def step = STEP

# The host changes a constant and then a method in the middle of the loop.
def changed(count)
  (0...count).map do |n|
    interfere(n)
    step
  end
end

def reentered(depth) = depth == 0 ? 0 : 1 + reenter(depth - 1)

# A C function that takes the place of a core method.
def lengths(count) = (1..count).map { |n| ("x" * n).size }

def ticks(count)
  fiber = Fiber.new { count.times { |n| suspend(n * n) } }
  (1..count).map { fiber.resume }
end
