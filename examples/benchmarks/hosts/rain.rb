# The vectors are the host's, so most of the work is the host's own.

class Drop
  GRAVITY = Vector[0, 9.8]
  GROUND = 480.0

  def initialize(column)
    @column = column
    restart
  end

  def restart
    @place = Vector[@column, @column % 97]
    @velocity = Vector[@column % 5 - 2, 30]
  end

  def update(dt)
    @velocity = @velocity.step(GRAVITY, dt)
    @place = @place.step(@velocity, dt)
    restart if @place.y > GROUND
  end

  def draw = Host.draw(@place.x, @place.y, 0)
end

class Rain
  def initialize = @drops = Array.new(1000) { |column| Drop.new(column) }

  def update(dt)
    @drops.each { |drop| drop.update(dt) }
    @drops.each(&:draw)
  end
end

Host.start(Rain.new, 1500)
