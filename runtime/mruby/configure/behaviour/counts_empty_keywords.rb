# A method with only required parameters takes an empty Hash of keywords for an
# argument.
def one(argument) argument end

begin
  one(**{})
  true
rescue ArgumentError
  false
end
