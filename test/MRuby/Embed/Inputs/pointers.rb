class Holder
  LIMIT = 3
  attr_reader :kept

  def keep(value) = @kept = value
end

def limit_of(scope) = scope::LIMIT

def carry(value, other)
  holder = Holder.new
  holder.keep(value)
  list = [other, value]
  GC.start
  [holder.kept.equal?(list[1]), value.equal?(other), value.class, value.nil?,
   Array === value, value ? :truthy : :falsy,
   (limit_of(value) rescue :no_module), limit_of(Holder)]
end
