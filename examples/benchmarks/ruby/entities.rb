# A game's update loop: entities of several classes steer, collide and expire.

class Vec2
  attr_reader :x, :y

  def initialize(x, y)
    @x = x
    @y = y
  end

  def +(other) = Vec2.new(x + other.x, y + other.y)
  def -(other) = Vec2.new(x - other.x, y - other.y)
  def *(factor) = Vec2.new(x * factor, y * factor)
  def length = Math.sqrt(x * x + y * y)

  def unit
    size = length
    size.zero? ? self : self * (1.0 / size)
  end
end

class Entity
  attr_reader :position

  def initialize(position, velocity)
    @position = position
    @velocity = velocity
    @alive = true
  end

  def alive? = @alive
  def radius = 1.0

  def destroy
    @alive = false
  end

  def update(_world, dt)
    @position += @velocity * dt
  end

  def touches?(other)
    (position - other.position).length < radius + other.radius
  end
end

class Drone < Entity
  SPEED = 9.0

  def initialize(position)
    super(position, Vec2.new(0.0, 0.0))
    @health = 3
  end

  def radius = 2.5

  def update(world, dt)
    wanted = (world.base - position).unit * SPEED
    @velocity += (wanted - @velocity) * (2.0 * dt)
    super
    return if (world.base - position).length > 3.0

    world.record(:breaches)
    destroy
  end

  def hit(world)
    @health -= 1
    return if @health > 0

    world.record(:kills)
    6.times { |i| world.spawn(Spark.new(position, i * Math::PI / 3)) }
    destroy
  end
end

class Bullet < Entity
  def update(world, dt)
    super
    target = world.drones.find { |drone| touches?(drone) }
    target&.hit(world)
    destroy if target || (position - world.base).length > 70.0
  end
end

class Spark < Entity
  def initialize(position, angle)
    super(position, Vec2.new(Math.cos(angle), Math.sin(angle)) * 12.0)
    @life = 0.73
  end

  def update(world, dt)
    super
    @velocity *= 0.95
    @life -= dt
    destroy if @life <= 0
  end
end

class Turret < Entity
  def initialize(position, reload)
    super(position, Vec2.new(0.0, 0.0))
    @reload = reload
    @cooldown = 0
  end

  def update(world, _dt)
    return if (@cooldown -= 1) > 0

    target = world.drones.min_by { |drone| (drone.position - position).length }
    return unless target

    world.spawn(Bullet.new(position, (target.position - position).unit * 40.0))
    world.record(:shots)
    @cooldown = @reload
  end
end

class World
  attr_reader :base, :drones, :tally

  def initialize
    @base = Vec2.new(0.0, 0.0)
    @entities = [Turret.new(Vec2.new(-8.0, 1.0), 11),
                 Turret.new(Vec2.new(7.0, -3.0), 14)]
    @arrivals = []
    @tally = Hash.new(0)
  end

  def spawn(entity)
    @arrivals << entity
  end

  def record(event)
    @tally[event] += 1
  end

  def step(frame, dt)
    if frame % 16 == 0
      angle = frame * 0.37
      spawn(Drone.new(Vec2.new(Math.cos(angle), Math.sin(angle)) * 60.0))
    end
    @drones = @entities.select { |entity| entity.is_a?(Drone) }
    @entities.each { |entity| entity.update(self, dt) }
    @entities.select!(&:alive?)
    @entities.concat(@arrivals)
    @arrivals.clear
  end
end

world = World.new
4000.times { |frame| world.step(frame, 1.0 / 60) }
world.tally.each { |event, count| puts "#{event}: #{count}" }
