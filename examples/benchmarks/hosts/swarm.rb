# Each insect steers itself in Ruby, and then has the host draw it.

class Insect
  FIELD = 512.0
  PULL = 0.5
  FASTEST = 40.0

  def initialize(number)
    @x = (number * 37 % 512).to_f
    @y = (number * 91 % 512).to_f
    @dx = @dy = 0.0
    @age = number % 8
  end

  def update(dt, lamp_x, lamp_y)
    @dx = limit(@dx + (lamp_x - @x) * PULL * dt)
    @dy = limit(@dy + (lamp_y - @y) * PULL * dt)
    @x += @dx * dt
    @y += @dy * dt
    @age += 1
    Host.draw(@x, @y, sprite) if visible?
  end

  def limit(speed) = speed.abs > FASTEST ? speed / 2 : speed
  def visible? = @x >= 0 && @x < FIELD && @y >= 0 && @y < FIELD
  def sprite = (@age / 4) % 2
end

class Swarm
  def initialize
    @insects = Array.new(1000) { |number| Insect.new(number) }
    @time = 0.0
  end

  def update(dt)
    @time += dt
    lamp_x = 256 + 100 * Math.cos(@time)
    lamp_y = 256 + 100 * Math.sin(@time)
    @insects.each { |insect| insect.update(dt, lamp_x, lamp_y) }
  end
end

Host.start(Swarm.new, 1500)
