# Before 3.4, method_missing loses the keywords of a call with nothing else.
class Ghost
  def method_missing(name, *args, **options) = options
end
def ask(ghost) = ghost.find(id: 1)
p ask(Ghost.new), Ghost.new.find(id: 1)
