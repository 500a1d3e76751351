# What a module's hook gives a class is known, and so is a mixin that is sent.
#
# RUN: %{ssa} | FileCheck %s
# RUN: %{twin} | FileCheck %s --check-prefix=EXIT --implicit-check-not="in labels"

module Counted
  module ClassMethods
    def limit = 3
  end

  def self.included(base) = base.extend(ClassMethods)
end

module Doubled
  def twice = 2
end

# Following this hook must come to an end.
module Endless
  def self.extended(base) = $again && Class.new { extend Endless }
end

class Basket
  include Counted
  extend Endless
end
Basket.send(:include, Doubled)

# CHECK-LABEL: function room
# CHECK-NOT:   Send
# CHECK-LABEL: function
# EXIT: a method is not the expected one
def room(basket) = Basket.limit + basket.twice

# One method is inlined for two of the library's classes, and neither exits.
module Labelled
  def label = "#{size} long"
end
Array.include Labelled
Hash.include Labelled

def labels(list, table) = [list.label, table.label]

p labels([1], { a: 1 }), room(Basket.new)
eval "def Basket.limit = 5"
p room(Basket.new)
