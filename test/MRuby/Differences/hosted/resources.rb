# Objects that were optimised away still drive the collector, so what a host's
# objects hold does not pile up. The VM has some hundreds at once.
# Needs the C host.
class Vector
  attr_reader :x

  def initialize(x) = @x = x
  def +(other) = Vector.new(x + other.x)
end

class Game
  def initialize = @world = Array.new(500) { |i| Vector.new(i) }
  def sum = @world.inject(0) { |total, item| total + (item + item).x }

  def update
    @label = Host.resource
    sum
  end
end

game = Game.new
3000.times { game.update }
p Host.most_resources < 600
