# A host's function may define things, search its callers, and read or write the
# variables of the one that called it.
# Needs the C host.
class Box
  LIMIT = 1
  def size = 1
  def busy? = check
  def check = Host.running?(:busy?, self)
end

def redefine(box)
  (1..3).map do |round|
    before = box.size + Box::LIMIT
    Host.define(Box, :size, 10 * round)
    Host.set(Box, :LIMIT, round)
    [before, box.size + Box::LIMIT]
  end
end
p redefine(Box.new)
p Box.new.busy?, Box.new.check

def variables
  unused = [1, 2.5]
  total = 0
  3.times do |round|
    Host.variable(:total, total + Host.variable(:round))
    total *= 2
  end
  [Host.variable(:unused), total]
end
p variables

# Nothing here tells the compiler that the method is the host's.
def variable(name) = name
def disguised(target)
  unused = [3, 4]
  2.times.map { |round| [target.variable(:unused), target.variable(:round)] }
end
p disguised(Host)

def through_c = (count = 0; 5.times { |i| count += Host.pass(i) { |n| n * 2 } }; count)
p through_c
