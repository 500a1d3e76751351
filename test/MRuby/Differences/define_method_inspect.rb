# Array#inspect finds no cycle under an inspect that define_method made.
class Box
  def initialize(items) = @items = items
  define_method(:inspect) { "<#{@items.inspect}>" }
end
def show(items)
  box = Box.new(items)
  items.inspect
  box.inspect
end
puts show([1])
