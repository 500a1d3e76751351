# Objects, a constant, a global and blocks, all worth inlining.
class Item
  attr_reader :price

  def initialize(price)
    @price = price
  end

  def cost = price + FEE
end

FEE = 1
$sales = 0

def total(count)
  sum = 0
  count.times { |i| sum += Item.new(i).cost }
  $sales += 1
  sum
end

def receipt(number)
  @last = [Item.new(number), "receipt number #{number}, with thanks", { id: number }]
end

def each_cost(count)
  count.times { |i| yield Item.new(i).cost }
end

def refuse(number) = raise(ArgumentError, "refused #{number}")

def item(price)
  @item = Item.new(price)
end

"open"
