# Fibers switch without the VM. The resumer's native frames stay, and each of
# the fiber's goes on natively after the call under which it yielded.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT --implicit-check-not=consume

# CHECK-LABEL: resumption of greet
# CHECK:       LoadRegister
# CHECK:       Return
# EXIT-DAG: 20 x {{.*}}in greet: the fiber yields
def greet(name)
  answer = Fiber.yield name
  "#{name} #{answer}"
end

def consume(fiber)
  (0...21).map { |turn| fiber.resume(turn) }
end

p consume(Fiber.new { (0...20).map { |turn| greet(turn) } })

# The compiler cannot see this yield, so the interpreter goes on from it.
# EXIT-DAG: 1 x {{.*}}fibers.rb:[[#@LINE+3]]: the fiber yields
def interrupt(fiber) = [fiber.resume, fiber.resume]

p interrupt(Fiber.new { Fiber.send("yi" + "eld", 1) + [2].size rescue 3 })
