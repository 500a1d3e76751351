# One check chooses among the methods that a call may reach.
# REQUIRES: mruby-3.1
# RUN: %{snapshot} --print-ssa > %t
# RUN: diff %S/polymorphism.ssa %t

class Cat; def legs = 4; end
class Hen; def legs = 2; end
def count(animal) = animal.legs
count(Cat.new) + count(Hen.new)
