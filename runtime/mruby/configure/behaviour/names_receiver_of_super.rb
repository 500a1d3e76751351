# The error for a missing superclass method names the class of the receiver.
class Orphan
  def lonely() super end
end

begin
  Orphan.new.lonely
rescue NoMethodError => error
  error.message.include?("Orphan")
end
