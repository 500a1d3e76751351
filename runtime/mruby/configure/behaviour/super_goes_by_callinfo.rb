# `super` looks above the class that the method was found in, and not above the
# one that it was written in.
class Base
  def answer() true end
end
class Original < Base
  def answer() super end
end

begin
  Original.dup.new.answer
rescue TypeError
  false
end
