# OP_GETIDX and OP_SETIDX do the work for the core classes, and only those.
class Derived < Array
  def [](index) true end
end
def element(array, index) array[index] end

element(Derived.new(2, false), 1)
