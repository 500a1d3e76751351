# `return` in a block finds its frame by environment, and not by proc.
def nest(outer = nil)
  return outer.call if outer
  nest(Proc.new { return true })
  false
end

nest
