# Any number of singleton classes can pass through one call.
proto = Object.new
def proto.hp = 3
sum = i = 0
begin
  while i < 100_000
    sum += proto.clone.hp
    i += 1
  end
rescue ArgumentError => e
  puts "#{e.message} at #{i}"
end
p sum
puts GC.enable ? "collector was off" : "collector was on"
