# HOLDFAST_STATS=1 lists where native code was left, why and how often, with the
# most frequent first. Without it a program says nothing of exits.
#
# RUN: mruby-aot %s -o %t
# RUN: %{twin} | FileCheck %s
# RUN: %t 2>&1 | diff %t.vm -

WIDTH = 64

# Only native code can exit. So a loop that exits again and again has gone back
# to native code each time, whether it left to switch fibers or at a guard.
def produce
  turn = 0
  while turn < 50
    # CHECK: holdfast: {{49|50}} x {{.*}}statistics.rb:[[#@LINE+1]]:in produce: the fiber yields
    Fiber.yield turn
    turn += 1
  end
end

def overflow
  turn = 0
  while turn < 1000
    # CHECK: holdfast: {{8|9}} x {{.*}}statistics.rb:[[#@LINE+1]]:in overflow: {{.*}}does not fit in a word
    p turn >> WIDTH if turn % 100 == 0 && turn > 0
    turn += 1
  end
end

overflow
fiber = Fiber.new { produce }
p fiber.resume while fiber.alive?
