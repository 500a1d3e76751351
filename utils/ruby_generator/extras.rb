class Rank
  include Comparable
  attr_reader :number, :tag
  def initialize(number, tag = nil)
    @number = number
    @tag = tag
  end
  def <=>(other) = number == other.number ? tag <=> other.tag : number <=> other.number
end

def peek(name, &block) = block.binding.local_variable_get(name)

def poke(name, value, &block) = block.binding.local_variable_set(name, value)

def within(code, &block) = eval(code, block.binding)

Object.send(:alias_method, :disguised, "EVAL".downcase.to_sym)
