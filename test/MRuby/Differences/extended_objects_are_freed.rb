# No cache keeps an object alive through its singleton class.
module Role
  def size = @body.size
end
class Request
  def initialize = @body = "x" * 100_000
end
total = 0
20_000.times { total += Request.new.extend(Role).size }
GC.start
p total
puts "still alive: #{ObjectSpace.each_object(Request) {} > 100 ? 'thousands' : 'few'}"
