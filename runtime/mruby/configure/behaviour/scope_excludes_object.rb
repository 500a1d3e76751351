# A::B does not find Object's constants.
OUTSIDE = 1
class Scope; end

begin
  Scope::OUTSIDE
  false
rescue NameError
  true
end
