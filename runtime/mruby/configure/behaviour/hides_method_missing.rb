# A private method_missing does not answer a call that names its receiver.
class Ghost
  def method_missing(name) false end
  private :method_missing
end

begin
  Ghost.new.absent
rescue NoMethodError
  true
end
