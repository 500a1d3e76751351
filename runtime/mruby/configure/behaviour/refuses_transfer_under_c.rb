# A fiber cannot transfer while C has called back in a fiber that resumed it.
Object.const_defined?(:Fiber) && begin
  inner = Fiber.new { Fiber.current.transfer(false) }
  Hash.new { inner.resume }.default(0)
rescue FiberError
  true
end
