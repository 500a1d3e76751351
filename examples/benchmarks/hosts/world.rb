# A large heap, of which a little is replaced in each frame.

class Tile
  attr_reader :height

  def initialize(number, season)
    @name = "tile #{number}"
    @corner = [number % 256, number / 256]
    @height = (number * 7 + season) % 23
  end

  def draw = Host.draw(@corner[0], @corner[1], @height)
end

class World
  SIZE = 65_536

  def initialize
    @tiles = Array.new(SIZE) { |number| Tile.new(number, 0) }
    @season = @cursor = 0
  end

  def update(_dt)
    @season += 1
    200.times do
      @cursor = (@cursor + 4099) % SIZE
      @tiles[@cursor] = Tile.new(@cursor, @season)
    end
    first = @season * 256 % SIZE
    first.upto(first + 255) do |number|
      tile = @tiles[number]
      tile.draw if tile.height > 16
    end
  end
end

Host.start(World.new, 4000)
