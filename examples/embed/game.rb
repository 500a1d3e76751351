# The host calls Game#update once for each frame, and provides Host.play.

class Ball
  GRAVITY = 9.8

  def initialize(name, height, bounciness)
    @name = name
    @height = height
    @bounciness = bounciness
    @speed = 0.0
  end

  def update(dt)
    @speed -= GRAVITY * dt
    @height += @speed * dt
    bounce if @height < 0
  end

  def resting? = @height == 0 && @speed < 1

  private

  def bounce
    @height = 0.0
    @speed *= -@bounciness
    Host.play(@name, @speed)
  end
end

class Game
  def initialize
    @balls = [Ball.new("rubber", 2.0, 0.6), Ball.new("clay", 5.0, 0.2)]
  end

  # Returns whether anything still moves.
  def update(dt)
    @balls.each { |ball| ball.update(dt) }
    @balls.reject!(&:resting?)
    !@balls.empty?
  end
end

Game.new
