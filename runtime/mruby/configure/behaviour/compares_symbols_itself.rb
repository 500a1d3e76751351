# OP_EQ sends nothing to a Symbol.
class Symbol
  def ==(other) true end
end
def same?(a, b) a == b end

!same?(:a, :b)
