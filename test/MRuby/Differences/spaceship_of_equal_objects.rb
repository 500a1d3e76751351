# Kernel#<=> searches its callers for the same comparison, and finds none here.
class Version
  include Comparable
  attr_reader :number, :tag
  def initialize(number, tag = nil)
    @number = number
    @tag = tag
  end
  def <=>(other) = number == other.number ? tag <=> other.tag : number <=> other.number
end
def check
  a = Version.new(1)
  b = Version.new(1)
  p a <=> b
  p a == b
  p a >= b
end
check
