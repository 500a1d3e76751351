class Node
  def initialize(link) = @link = link
  def mark(value) = @mark = value
end

# Each way of taking memory, until there is none. The handler then has its
# variables, and the collector is on.
def exhaust(way)
  witness = [way, "witness", :too_long, :to_embed]
  kept = []
  table = {}
  i = 0
  begin
    while (i += 1) > 0
      case way
      when 0 then kept = [kept, i, i, i, i]
      when 1 then kept = Node.new(kept)
      when 2 then table[i] = i
      when 3 then kept << Node.new(nil).tap { |node| node.mark(i) }
      when 4 then kept << "a literal that is too long to be embedded"
      when 5 then kept << 1e200 * i << "#{i}"
      end
    end
  rescue NoMemoryError
    kept = table = nil
    GC.start
    witness == [way, "witness", :too_long, :to_embed] && i > 1 && !GC.enable
  end
end

# What is dropped makes room for what comes next.
def churn
  20_000.times { |i| Node.new([i] * 9).mark({ i => i }) }
  true
end
