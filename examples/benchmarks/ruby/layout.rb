# Keyword arguments: an immediate-mode interface, declared and laid out anew
# for each frame.

Rect = Struct.new(:x, :y, :width, :height) do
  def inset(across: 0, down: 0)
    Rect.new(x + across, y + down, width - 2 * across, height - 2 * down)
  end

  def contains?(x:, y:)
    x >= self.x && x < self.x + width && y >= self.y && y < self.y + height
  end
end

class Canvas
  attr_reader :ink, :hovered

  def initialize
    @ink = 0
    @hovered = Hash.new(0)
  end

  def fill(rect, color:, alpha: 255)
    @ink += rect.width * rect.height * alpha / 255 + color
  end

  def text(string, x:, y:, size: 12, bold: false)
    @ink += string.size * size * (bold ? 2 : 1) + x + y
  end
end

class Widget
  attr_reader :grow

  def initialize(grow: 1, padding: 0, background: nil)
    @grow = grow
    @padding = padding
    @background = background
  end

  def draw(canvas, rect, pointer:)
    canvas.fill(rect, color: @background) if @background
    draw_content(canvas, rect.inset(across: @padding, down: @padding), pointer: pointer)
  end
end

class Label < Widget
  def initialize(text, size: 12, bold: false, **options)
    super(**options)
    @text = text
    @style = { size: size, bold: bold }
  end

  def draw_content(canvas, rect, **)
    canvas.text(@text, x: rect.x, y: rect.y, **@style)
  end
end

class Button < Label
  def draw_content(canvas, rect, pointer:)
    hovered = rect.contains?(**pointer)
    canvas.hovered[@text] += 1 if hovered
    canvas.fill(rect, color: 0x3366, alpha: hovered ? 255 : 180)
    super(canvas, rect)
  end
end

class Stack < Widget
  def initialize(direction: :column, gap: 4, **options)
    super(**options)
    @direction = direction
    @gap = gap
    @children = []
    yield self
  end

  def label(text, **options) = @children << Label.new(text, **options)
  def button(text, **options) = @children << Button.new(text, **options)
  def stack(**options, &block) = @children << Stack.new(**options, &block)

  def draw_content(canvas, rect, pointer:)
    row = @direction == :row
    room = (row ? rect.width : rect.height) - @gap * (@children.size - 1)
    shares = @children.inject(0) { |sum, child| sum + child.grow }
    offset = 0
    @children.each do |child|
      extent = room * child.grow / shares
      slot = if row
               Rect.new(rect.x + offset, rect.y, extent, rect.height)
             else
               Rect.new(rect.x, rect.y + offset, rect.width, extent)
             end
      child.draw(canvas, slot, pointer: pointer)
      offset += extent + @gap
    end
  end
end

def shop_screen(gold:, wares:)
  Stack.new(padding: 8, background: 0x1111) do |screen|
    screen.label "Gold: #{gold}", size: 18, bold: true
    screen.stack(grow: 6, gap: 2) do |list|
      wares.each do |name, price|
        list.stack(direction: :row, padding: 2) do |row|
          row.label name, grow: 3
          row.label price.to_s, bold: price > gold
          row.button "Buy #{name}", padding: 3, grow: 2
        end
      end
    end
    screen.button "Leave", size: 14, background: 0x2222
  end
end

WARES = { "rope" => 12, "lamp" => 40, "map" => 75, "shield" => 220 }.freeze
canvas = Canvas.new
10_000.times do |frame|
  pointer = { x: frame * 7 % 640, y: frame * 3 % 480 }
  screen = shop_screen(gold: frame % 300, wares: WARES)
  screen.draw(canvas, Rect.new(0, 0, 640, 480), pointer: pointer)
end
puts canvas.ink
canvas.hovered.sort.each { |name, frames| puts "#{name}: #{frames}" }
