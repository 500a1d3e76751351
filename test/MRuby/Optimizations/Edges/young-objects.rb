# Minor cycles free each kind of object, and nothing that is in use. A class or a
# method that dies among them is not taken for the next at its address.
#
# RUN: %{compare} %s -m O2

Pair = Struct.new(:left, :right)

def litter(number)
  text = "text #{number}" * (number % 5)
  list = Array.new(number % 30, text)
  [text[2..], list[1..], Pair.new(text, list), { number => text }, (0..number),
   -> { list }, number * 1e300, 2**62 - 1 - number]
end

def weigh(all)
  rest, tail, pair, table, range, block, float, integer = all
  [rest&.size, tail&.size, pair.left, table.keys, range.last, block.call.size, float > 0, integer]
end

kept = []
30_000.times do |number|
  made = litter(number)
  kept << made if number % 997 == 0
end
kept.each { |all| p weigh(all) }

def ask(object) = object.answer

answers = Array.new(300) do |number|
  kind = Class.new
  number.even? ? kind.define_method(:answer) { number } : kind.attr_reader(:answer)
  object = kind.new
  40.times { |more| litter(more) }
  ask(object)
end
p answers
