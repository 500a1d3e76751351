# A method that compiled code has inlined is replaced from source, as a designer
# would replace it while the game runs.

class Turret
  RANGE = 90

  def initialize(number)
    @x = number * 13 % 400
    @y = number * 29 % 400
    @heat = 0
  end

  def update(x, y)
    cool
    return unless ready? && sees?(x, y)

    @heat += 20
    Host.draw(@x, @y, damage)
  end

  def cool = @heat = [@heat - 1, 0].max
  def ready? = @heat < 10
  def sees?(x, y) = (x - @x).abs + (y - @y).abs < RANGE
  def damage = 5
end

class Siege
  def initialize
    @turrets = Array.new(1000) { |number| Turret.new(number) }
    @frame = 0
  end

  def update(_dt)
    @frame += 1
    x = @frame % 400
    y = @frame * 3 % 400
    @turrets.each { |turret| turret.update(x, y) }
  end
end

Host.start(Siege.new, 2000, <<~RUBY)
  class Turret
    def ready? = @heat < 15
  end
RUBY
