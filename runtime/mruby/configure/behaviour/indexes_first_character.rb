# string[0] is no send, even if String#[] has been redefined.
class String
  def [](index) nil end
end
def first(string) string[0] end

first("a") == "a"
