class Ship
  SPEED = 1

  def initialize
    @position = 0
  end

  def fly(ticks)
    ticks.times { @position += SPEED }
    @position
  end

  def reporter = proc { "old" }
  def doubled(list) = list.map { |n| n * 2 }
  def relay = warp(2)
  def method_missing(name, *arguments) = name == :warp ? "missing #{arguments[0]}" : super
end

Ship.new.doubled([1, 2])
"old"
