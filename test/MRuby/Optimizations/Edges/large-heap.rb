# More gray objects than the collector's stack holds, in minor cycles and in
# major ones.
#
# RUN: %{compare} %s -m O2

class Tile
  attr_reader :name, :corner

  def initialize(number, season)
    @name = "tile #{number}"
    @corner = [number, [season]]
  end
end

def replace(tiles, season, stride)
  (season % stride).step(tiles.size - 1, stride) do |number|
    tiles[number] = Tile.new(number, season)
  end
end

def is_whole?(tile, number)
  tile.name == "tile #{number}" && tile.corner[0] == number
end

tiles = Array.new(12_000)
replace(tiles, 0, 1)
1.upto(24) do |season|
  replace(tiles, season, season % 3 + 1)
  p tiles.each_index.all? { |number| is_whole?(tiles[number], number) }
end
p tiles.inject(0) { |sum, tile| sum + tile.corner[1][0] }
