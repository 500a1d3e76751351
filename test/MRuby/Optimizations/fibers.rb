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

# The compiler cannot see this yield, so the VM goes on from it.
# EXIT-DAG: in interrupt: the fiber resumed goes on in the VM
def interrupt(fiber) = [fiber.resume, fiber.resume]

p interrupt(Fiber.new { Fiber.send("yi" + "eld", 1) + [2].size rescue 3 })
