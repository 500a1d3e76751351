# A parameter after the rest takes the register that held the block. The VM
# then allocates the rest with no root for the block, so stress must not
# collect there, and native code must keep it.
#
# RUN: %{compare} %s -m O2 -m gc -m gc+exits

def native(first, second = 1, *rest, last) = yield(first + second + last)
eval "def interpreted(first, second = 1, *rest, last) = yield(first + last)"

20.times do |n|
  p native(1, 2, 3) { |sum| [sum, n] }
  p interpreted(1, 2, 3) { |sum| [sum, n] }
  p Fiber.new { interpreted(1, 2, 3) { |sum| [sum, n] } }.resume
end
