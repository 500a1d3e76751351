# A* over a tile map, with a binary heap of Comparable nodes.

class Heap
  def initialize
    @items = []
  end

  def empty? = @items.empty?

  def push(item)
    index = @items.size
    @items << item
    while index > 0
      parent = (index - 1) / 2
      break if @items[parent] <= item

      swap(index, parent)
      index = parent
    end
  end

  def pop
    swap(0, -1)
    least = @items.pop
    index = 0
    loop do
      child = 2 * index + 1
      child += 1 if child + 1 < @items.size && @items[child + 1] < @items[child]
      break if child >= @items.size || @items[index] <= @items[child]

      swap(index, child)
      index = child
    end
    least
  end

  private

  def swap(a, b)
    @items[a], @items[b] = @items[b], @items[a]
  end
end

class Node
  include Comparable
  attr_reader :x, :y, :cost, :estimate, :parent

  def initialize(x, y, cost, estimate, parent)
    @x = x
    @y = y
    @cost = cost
    @estimate = estimate
    @parent = parent
  end

  def <=>(other) = estimate <=> other.estimate

  def path
    steps = []
    node = self
    while node
      steps.unshift([node.x, node.y])
      node = node.parent
    end
    steps
  end
end

class TileMap
  COSTS = { grass: 2, road: 1, forest: 4, swamp: 7, wall: nil }.freeze
  DIRECTIONS = [[1, 0], [0, 1], [-1, 0], [0, -1]].freeze

  def initialize(size)
    @size = size
    kinds = %i[grass grass road forest grass swamp wall road]
    @tiles = Array.new(size) do |y|
      Array.new(size) { |x| kinds[(x * x * 7 + y * y * 13 + x * y * 3) % 61 % 8] }
    end
  end

  def each_neighbour(x, y)
    DIRECTIONS.each do |dx, dy|
      nx = x + dx
      ny = y + dy
      next unless (0...@size).cover?(nx) && (0...@size).cover?(ny)

      cost = COSTS[@tiles[ny][nx]]
      yield nx, ny, cost if cost
    end
  end

  def route(from, to)
    goal_x, goal_y = to
    best = {}
    frontier = Heap.new
    frontier.push(Node.new(*from, 0, 0, nil))
    until frontier.empty?
      node = frontier.pop
      return node if node.x == goal_x && node.y == goal_y

      each_neighbour(node.x, node.y) do |x, y, step|
        cost = node.cost + step
        key = y * @size + x
        next if best[key] && best[key] <= cost

        best[key] = cost
        distance = (goal_x - x).abs + (goal_y - y).abs
        frontier.push(Node.new(x, y, cost, cost + distance, node))
      end
    end
    nil
  end
end

map = TileMap.new(48)
routes = Array.new(70) do |i|
  map.route([i * 5 % 48, i * 11 % 48], [47 - i * 7 % 48, 47 - i * 3 % 48])
end.compact
puts routes.size
puts routes.inject(0) { |sum, goal| sum + goal.cost }
puts routes.map { |goal| goal.path.size }.max
