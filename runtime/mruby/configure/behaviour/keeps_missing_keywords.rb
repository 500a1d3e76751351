# method_missing gets the keywords of a call that has no other argument.
class Ghost
  def method_missing(name, *arguments, **keywords) keywords end
end

Ghost.new.absent(key: 1) == {key: 1}
