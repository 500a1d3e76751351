# `super` looks above the class that its method was written in, or found in.
class Base
  def name = :base
end
class Original < Base
  def name = [:original, super]
end

[Original, Original.dup, Original].each do |kind|
  p((kind.new.name rescue :error))
end
