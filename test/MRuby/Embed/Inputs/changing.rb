module Heavy
  def weight = 5
end

class Base
  UNIT = 10
  def weight = 1
  def spare = 2
end

class Part < Base
  def total = weight * UNIT
end

def last_weights(turns)
  part = Part.new
  weights = Array.new(turns) do |turn|
    Host.tick(turns - turn)
    part.total
  end
  weights.last(3)
end
