# A method takes its keywords out of the caller's own Hash.
class Taker
  def take(key: nil) end
end
class Giver < Taker
  def take(**keywords)
    super
    keywords.empty?
  end
end

Giver.new.take(key: 1)
