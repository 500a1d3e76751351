# No guard keeps alive a class whose methods it has inlined, and a new class at
# the same address gets its own methods and constants.
class Counted; end
def make(number)
  Class.new(Counted) do
    const_set(:NUMBER, number)
    def twice = self.class::NUMBER * 2
    attr_reader(number.even? ? :twice_again : :other)
  end
end
def use(object) = object.twice + (object.respond_to?(:other) ? 1 : 0)
def alive
  GC.start
  count = 0
  ObjectSpace.each_object(Class) { |c| count += 1 if c.superclass == Counted }
  count
end
def churn = (1..3000).inject(0) { |sum, number| sum + use(make(number).new) }
p churn, alive

class Named < Counted
  SIZE = 7
  def size = [SIZE, self].first
end
def measure = (1..100).inject(0) { |sum, _| sum + Named.new.size }
p measure
Object.send(:remove_const, :Named)
p alive

# A plain subclass defines nothing, so nothing but the collection tells of it.
class Left; def side = 1; end
class Right; def side = 2; end
def side_of(object) = object.side
p((0...4000).inject(0) do |sum, i|
  GC.start if i % 100 == 0
  sum + side_of(Class.new(i % 300 < 100 ? Left : Right).new)
end)

# A method that is running stays whole after it has been replaced.
class Fickle
  LIMIT = 3
  def work
    Fickle.class_eval { def work = :replaced }
    kept = []
    5000.times { |i| kept = [i, "text #{i}"] }
    raise "after #{LIMIT} #{kept}"
  end
end
def try_fickle
  Fickle.new.work
rescue => error
  error.message
end
p try_fickle, try_fickle
