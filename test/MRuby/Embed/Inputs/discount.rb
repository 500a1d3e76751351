# Uses and changes what shop.rb defines.
class Item
  def cost = price * 2
end

class Bargain < Item
  def cost = super - 1
end

def bargains(count) = (1..count).map { |price| Bargain.new(price).cost }

total(4)
